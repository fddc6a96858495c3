"""A mind as XML. docs/template.md gives the format."""

import codecs
import contextlib
import hashlib
import io
import math
from array import array
from collections.abc import Collection, Iterator
from pathlib import Path
from typing import Any
from xml.etree import ElementTree as Xml

import numpy as np
from defusedxml import DefusedXmlException
from defusedxml.ElementTree import iterparse

from rlnotes._util.validation import InputError
from rlnotes._util.versions import check_version
from rlnotes.template.memory import new_mind
from rlnotes.template.mind import NONE, End, Mind, rehash
from rlnotes.template.seats import Seating

FORMAT_VERSION = 2
ROOT = "rlnotes-ai"
MAX_BYTES = 500_000_000
_ENDS = {end.name.lower(): end for end in End if end != End.OPEN}


def _linked(first: int, following: list[int]) -> list[int]:
    """A linked list's members, oldest first."""
    members = []
    while first != NONE:
        members.append(first)
        first = following[first]
    return members[::-1]


def _add(parent: Xml.Element, tag: str, **attributes: Any) -> Xml.Element:
    return Xml.SubElement(parent, tag, {name: str(value) for name, value in attributes.items()})


def write(mind: Mind, seating: Seating, options: dict[str, Any], games: int) -> bytes:
    root = Xml.Element(ROOT, format_version=str(FORMAT_VERSION), game=seating.name)
    root.attrib |= {"players": str(seating.players), "games": str(games)}
    _add(root, "options", **options)
    for tag, names in (("substate", seating.substates), ("action", seating.actions)):
        for name in names:
            _add(root, tag, name=name)
    Xml.indent(root, " ")
    # Plain ASCII reads the same in whichever code page an editor saves it again.
    head = Xml.tostring(root, "us-ascii").decode().removesuffix(f"\n</{ROOT}>")
    states = _state_lines(mind, len(seating.substates))
    lines = ['<?xml version="1.0" encoding="utf-8"?>', head, *states, f"</{ROOT}>\n"]
    content = "\n".join(lines).encode()
    if len(content) > MAX_BYTES:
        raise InputError(f"This AI needs more than the {MAX_BYTES:,} bytes that a file may have.")
    return content


def _state_lines(mind: Mind, width: int) -> Iterator[str]:
    """These hold only numbers, so they need no escaping, and a tree of them would be slow."""
    pairs, edges, links = (
        {name: rows[name].tolist() for name in rows.dtype.names}
        for rows in (mind.pairs[: mind.now[0].n_pairs], mind.edges, mind.links)
    )
    used = slice(mind.now[0].n_states)
    states = zip(mind.keys[used].tolist(), mind.states[used].tolist(), strict=True)
    for state, (key, (visits, first, count, _)) in enumerate(states):
        actions = " ".join(map(str, pairs["action"][first : first + count]))
        kind = f'end="{End(key[-1]).name.lower()}"' if key[-1] else f'possible="{actions}"'
        values = " ".join(map(str, key[:width]))
        yield f' <state id="{state}" visits="{visits}" substates="{values}" {kind}>'
        for pair in range(first, first + count):
            if uses := pairs["uses"][pair]:
                action, q = pairs["action"][pair], pairs["q"][pair]
                yield f'  <used action="{action}" uses="{uses}" q="{q}">'
                for edge in _linked(pairs["first_edge"][pair], edges["next_edge"]):
                    after, times = edges["state"][edge], edges["times"][edge]
                    yield f'   <then state="{after}" times="{times}" />'
                for link in _linked(pairs["first_link"][pair], links["next_link"]):
                    before = edges["pair"][links["edge"][link]]
                    source, action = pairs["state"][before], pairs["action"][before]
                    yield f'   <after state="{source}" action="{action}" />'
                yield "  </used>"
        yield " </state>"


class _Text:
    """A file as the parser reads it, piece by piece, with the checksum of what has been read."""

    def __init__(self, file: io.BufferedReader) -> None:
        self.file, self.hash, self.begun = file, hashlib.sha256(), False
        mark = file.peek(3)
        # An editor that saves as UTF-16 leaves the declaration saying UTF-8: trust the mark.
        wide = mark.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE))
        self.decoder = codecs.getincrementaldecoder("utf-16")() if wide else None
        if mark.startswith(codecs.BOM_UTF8):
            self.hash.update(file.read(3))

    def read(self, size: int) -> str | bytes:
        while True:
            self.hash.update(raw := self.file.read(size))
            piece = self.decoder.decode(raw, final=not raw) if self.decoder else raw
            if not self.begun:
                piece = piece.lstrip()
            if piece or not raw:
                self.begun = True
                return piece


class _Rows:
    """Rows of whole numbers, at four bytes a number."""

    def __init__(self, width: int) -> None:
        self.width, self.numbers = width, array("i")

    def __len__(self) -> int:
        return len(self.numbers) // self.width

    def add(self, *row: int) -> None:
        self.numbers.extend(row)

    def columns(self) -> Any:
        return np.frombuffer(self.numbers, np.intc).reshape(-1, self.width).T


class Saved:
    """A file that has been checked to be a saved AI for this game."""

    def __init__(self, path: Path, seating: Seating) -> None:
        self.path, self.seating = path.expanduser().resolve(), seating
        if self.path.stat().st_size > MAX_BYTES:
            raise InputError(f"{path.name} is larger than the limit of {MAX_BYTES:,} bytes.")
        self._graph = _Graph(seating)
        self._fault: Exception | None = None
        with self.path.open("rb") as file:
            self.root = root = self._read(path.name, text := _Text(file))
        self.checksum = text.hash.hexdigest()
        if root.tag != ROOT:
            raise InputError(f"{path.name} is not a saved AI: it holds <{root.tag}>, not <{ROOT}>.")
        with self.blamed():
            self.version = _whole(root.attrib["format_version"])
        check_version(path.name, self.version, FORMAT_VERSION)
        with self.blamed():
            game = root.attrib["game"], _whole(root.attrib["players"])
        names = [tuple(n.get("name") for n in root.findall(tag)) for tag in ("substate", "action")]
        if [*game, *names] != [seating.name, seating.players, seating.substates, seating.actions]:
            raise InputError(
                f"{path.name} is from another game: it was saved for {game[0]}. Load it with a "
                "game that has that name, and the same players, sub-states and actions."
            )

    def _read(self, name: str, text: _Text) -> Any:
        """The file's tree without its states, which go into the graph and are dropped one by one.

        A fault in a state waits for `mind`, since the file may turn out to be cut off, or newer,
        or from another game.
        """
        inside: list[Any] = []
        try:
            for event, node in iterparse(text, ("start", "end"), forbid_dtd=True):
                if event == "start":
                    inside.append(node)
                    continue
                inside.pop()
                if len(inside) == 1 and node.tag not in ("options", "substate", "action"):
                    inside[0].remove(node)
                    if node.tag == "state" and self._fault is None:
                        try:
                            self._graph.add(node)
                        except (KeyError, ValueError, OverflowError) as fault:
                            self._fault = fault
        except DefusedXmlException:
            message = f"{name} declares a DOCTYPE or entities. A saved AI never does."
            raise InputError(message) from None
        except (Xml.ParseError, LookupError, ValueError) as error:
            raise InputError(f"{name} is cut off or is not XML: {error}.") from None
        return node

    @contextlib.contextmanager
    def blamed(self) -> Iterator[None]:
        try:
            yield
        except KeyError as error:
            raise InputError(f"{self.path.name} is damaged: it lacks {error}.") from None
        except (ValueError, TypeError, OverflowError) as error:
            raise InputError(f"{self.path.name} is damaged: {error}") from None

    def options(self, names: Collection[str]) -> dict[str, Any]:
        if (node := self.root.find("options")) is None:
            raise KeyError("options")
        saved = ({"persist": "False"} if self.version == 1 else {}) | node.attrib
        given = {name: saved[name] for name in [*names, *saved]}
        flags = {"True": True, "False": False}
        return {n: flags.get(t, t) if t.isalpha() else float(t) for n, t in given.items()}

    def games(self) -> int:
        return _whole(self.root.attrib["games"], 0, 2**62)

    def mind(self, blank: Mind) -> Mind:
        """The saved graph, with the settings of `blank`. Every index in it is checked."""
        if self._fault is not None:
            raise self._fault
        mind = self._graph.mind(blank)
        rehash(mind)
        if (mind.slots != NONE).sum() != mind.now[0].n_states:
            raise InputError("a state is there twice.")
        return mind


class _Graph:
    """The states that have been read so far, in little memory."""

    def __init__(self, seating: Seating) -> None:
        self.seating, self.keys, self.q = seating, bytearray(), array("d")
        self.states, self.edges = _Rows(4), _Rows(4)  # as in a `Mind`
        self.actions = array("i")  # of every pair
        self.tried = _Rows(5)  # pair, uses, followed, first edge, first link
        self.links = _Rows(4)  # the state and action before, the state after, the next link

    def add(self, node: Xml.Element) -> None:
        state, width = len(self.states), len(self.seating.substates)
        _whole(node.attrib["id"], state, state)
        key = bytearray(_whole(value, 0, 10) for value in node.attrib["substates"].split())
        if len(key) != width:
            raise InputError(f"state {state} needs {width} sub-states.")
        key += bytes(len(self.seating.actions) + 1)
        if "end" in node.attrib:
            if node.attrib["end"] not in _ENDS:
                raise InputError(f"state {state} must end in a win, a loss or a draw.")
            key[-1], actions = _ENDS[node.attrib["end"]], [NONE]
        else:
            last = len(self.seating.actions) - 1
            actions = sorted({_whole(a, 0, last) for a in node.attrib["possible"].split()})
            for action in actions:
                key[width + action] = 1
        used = {int(child.attrib["action"]): child for child in node}
        if not used or len(used) != len(node) or not used.keys() <= set(actions):
            raise InputError(f"state {state} must list its used actions, once each.")
        visits = _whole(node.attrib["visits"])
        if visits != sum(_whole(child.attrib["uses"]) for child in node):
            raise InputError(f"in state {state}, the uses do not add up to the visits.")
        for action in sorted(used):
            self._add_used(state, len(self.actions) + actions.index(action), used[action])
        self.states.add(visits, len(self.actions), len(actions), len(used))
        self.actions.extend(actions)
        self.keys += key

    def _add_used(self, state: int, pair: int, node: Xml.Element) -> None:
        q, uses = float(node.attrib["q"]), _whole(node.attrib["uses"])
        if not math.isfinite(q):
            raise InputError(f"a value in state {state} is {q}.")
        followed, edge, link = 0, NONE, NONE
        for then in node.findall("then"):
            times = _whole(then.attrib["times"], 1, uses - followed)
            self.edges.add(pair, _number(then.attrib["state"]), times, edge)
            followed, edge = followed + times, len(self.edges) - 1
        for after in node.findall("after"):
            before = _number(after.attrib["state"]), _number(after.attrib["action"])
            self.links.add(*before, state, link)
            link = len(self.links) - 1
        self.tried.add(pair, uses, followed, edge, link)
        self.q.append(q)

    def mind(self, blank: Mind) -> Mind:
        n_states, n_pairs = len(self.states), len(self.actions)
        n_edges, n_links = len(self.edges), len(self.links)
        state = np.repeat(np.arange(n_states, dtype=np.intc), self.states.columns()[2])
        links = self._edges_of_links(state), self.links.columns()[3]

        mind = new_mind(self.seating, max(n_states, n_edges, n_links), n_pairs)
        mind.now[:], pairs = blank.now, mind.pairs
        mind.keys[:n_states] = np.frombuffer(self.keys, np.int8).reshape(-1, len(blank.key))
        _fill(mind.states, self.states.columns())
        _fill(mind.edges, self.edges.columns())
        _fill(mind.links, links)
        pairs["state"], pairs["action"] = state, self.actions
        pairs["first_edge"] = pairs["first_link"] = NONE
        tried, *columns = self.tried.columns()
        names = "q", "uses", "followed", "first_edge", "first_link"
        for name, column in zip(names, [self.q, *columns], strict=True):
            pairs[name][tried] = column
        now = mind.now[0]
        now.n_states, now.n_pairs, now.n_edges, now.n_links = n_states, n_pairs, n_edges, n_links
        now.n_tried, now.n_ends = len(tried), (pairs["action"] == NONE).sum()
        return mind

    def _edges_of_links(self, state_of_pair: Any) -> Any:
        """The number of the <then> that each <after> matches."""
        pair, after, *_ = self.edges.columns()
        if (beyond := after[(after < 0) | (after >= len(self.states))]).size:
            _whole(str(beyond[0]), 0, len(self.states) - 1)
        steps = np.rec.fromarrays([state_of_pair[pair], np.asarray(self.actions)[pair], after])
        wanted = np.rec.fromarrays(self.links.columns()[:3])
        order = np.lexsort((after, pair))
        first, last = (np.searchsorted(steps[order], wanted, side) for side in ("left", "right"))
        if (strays := wanted[first == last]).size:
            raise InputError(f"state {strays[0][2]} comes after an action that never led to it.")
        if len(np.unique(first)) != len(steps):
            raise InputError("a <then> has no <after> to match it.")
        return order[first]


def _fill(rows: Any, columns: Any) -> None:
    for name, column in zip(rows.dtype.names, columns, strict=True):
        rows[name][: len(column)] = column


def _number(text: str) -> int:
    """A state or an action, which can be checked only when the whole file has been read."""
    return _whole(text, -(2**31))


def _whole(text: str, low: int = 1, high: int = 2**31 - 1) -> int:
    if not low <= int(text) <= high:
        raise InputError(f"{text} stands where a number from {low} to {high} belongs.")
    return int(text)
