"""Writes and reads a template AI as XML. docs/template.md gives the format."""

import codecs
import contextlib
import hashlib
import io
import reprlib
from array import array
from collections.abc import Collection, Iterable, Iterator, Mapping
from pathlib import Path
from typing import Annotated, Literal
from xml.etree import ElementTree as Xml

import numpy as np
from defusedxml import DefusedXmlException
from defusedxml.ElementTree import iterparse
from numpy.typing import NDArray
from pydantic import BaseModel, Field, FiniteFloat, ValidationError

from rlnotes._util.rows import Ints, Row, Rows
from rlnotes._util.validation import InputError
from rlnotes._util.versions import check_version
from rlnotes.template.graph import NONE, StateGraph, Terminal, new_graph, rehash
from rlnotes.template.multiplayer import MultiplayerGame

FORMAT_VERSION = 2
ROOT = "rlnotes-ai"
MAX_BYTES = 500_000_000

# Writing


def _linked_list(first: int, following: list[int]) -> list[int]:
    """A linked list's members, oldest first."""
    members = []
    while first != NONE:
        members.append(first)
        first = following[first]
    return members[::-1]


def _add(parent: Xml.Element, tag: str, **attributes: object) -> Xml.Element:
    return Xml.SubElement(parent, tag, {name: str(value) for name, value in attributes.items()})


def write(
    graph: StateGraph, game: MultiplayerGame, options: Mapping[str, object], games: int
) -> bytes:
    root = Xml.Element(ROOT, format_version=str(FORMAT_VERSION), game=game.full_name)
    root.attrib |= {"players": str(game.players), "games": str(games)}
    _add(root, "options", **options)
    for tag, names in (("substate", game.substate_names), ("action", game.action_names)):
        for name in names:
            _add(root, tag, name=name)
    Xml.indent(root, " ")
    # Plain ASCII reads the same in whichever code page an editor saves it again.
    head = Xml.tostring(root, "us-ascii").decode().removesuffix(f"\n</{ROOT}>")
    states = _state_lines(graph, len(game.substate_names))
    lines = ['<?xml version="1.0" encoding="utf-8"?>', head, *states, f"</{ROOT}>\n"]
    content = "\n".join(lines).encode()
    if len(content) > MAX_BYTES:
        raise InputError(f"This AI needs more than the {MAX_BYTES:,} bytes that a file may have.")
    return content


def _state_lines(graph: StateGraph, width: int) -> Iterator[str]:
    """The <state> elements, as text. They hold only numbers, so they need no escaping, and
    building a tree of them would be slow."""
    header = graph.header[0]
    pairs, edges, links = (
        {name: rows[name].tolist() for name in rows.dtype.names}
        for rows in (graph.pairs[: header.n_pairs], graph.edges, graph.links)
    )
    used = slice(header.n_states)
    states = zip(graph.keys[used].tolist(), graph.states[used].tolist(), strict=True)
    for state, (key, (visits, first, count, _)) in enumerate(states):
        actions = " ".join(map(str, pairs["action"][first : first + count]))
        kind = f'end="{Terminal(key[-1]).name.lower()}"' if key[-1] else f'possible="{actions}"'
        values = " ".join(map(str, key[:width]))
        yield f' <state id="{state}" visits="{visits}" substates="{values}" {kind}>'
        for pair in range(first, first + count):
            if uses := pairs["uses"][pair]:
                action, q = pairs["action"][pair], pairs["q"][pair]
                yield f'  <used action="{action}" uses="{uses}" q="{q}">'
                for edge in _linked_list(pairs["first_edge"][pair], edges["next_edge"]):
                    after, times = edges["state"][edge], edges["times"][edge]
                    yield f'   <then state="{after}" times="{times}" />'
                for link in _linked_list(pairs["first_link"][pair], links["next_link"]):
                    before = edges["pair"][links["edge"][link]]
                    source, action = pairs["state"][before], pairs["action"][before]
                    yield f'   <after state="{source}" action="{action}" />'
                yield "  </used>"
        yield " </state>"


# Reading

_MAX_INT32 = 2**31 - 1
_Count = Annotated[int, Field(ge=1, le=_MAX_INT32)]
# A state or an action, which can be looked up only when the whole file has been read.
_Reference = Annotated[int, Field(ge=-_MAX_INT32 - 1, le=_MAX_INT32)]


class _XmlElement(BaseModel, defer_build=True):
    """An element's attributes, and its children by their tags."""


class _AnyRoot(_XmlElement):
    """All that the root is sure to have in a later format."""

    format_version: _Count


class _Root(_XmlElement):
    game: str
    players: _Count
    games: Annotated[int, Field(ge=0, le=2**62)]


class _Then(_XmlElement):
    state: _Reference
    times: _Count


class _After(_XmlElement):
    state: _Reference
    action: _Reference


class _Used(_XmlElement):
    action: _Reference
    uses: _Count
    q: FiniteFloat
    then: list[_Then]
    after: list[_After]


class _SavedState(_XmlElement):
    id: int
    visits: _Count
    substates: list[Annotated[int, Field(ge=0, le=10)]]
    possible: set[Annotated[int, Field(ge=0)]] | None = None
    end: Literal["win", "loss", "draw"] | None = None
    used: list[_Used]


def _parse_state(node: Xml.Element) -> _SavedState:
    fields: dict[str, object] = dict(node.attrib)
    for name in ("substates", "possible"):
        if name in node.attrib:
            fields[name] = node.attrib[name].split()
    fields["used"] = [
        {
            **used.attrib,
            "then": [then.attrib for then in used.findall("then")],
            "after": [after.attrib for after in used.findall("after")],
        }
        for used in node
    ]
    return _SavedState.model_validate(fields)


def _first_fault(error: ValidationError) -> str:
    fault = error.errors()[0]
    name = [part for part in fault["loc"] if isinstance(part, str)][-1]
    if fault["type"] == "missing":
        return f"it lacks {name!r}."
    return f"{name} is {reprlib.repr(fault['input'])}. {fault['msg']}."


def _parse_option(text: str) -> bool | str | float:
    if text in ("True", "False"):
        return text == "True"
    return text if text.isalpha() else float(text)


class _HashingReader:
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
        """The next piece. White space before the XML declaration, an error to the parser, is
        dropped."""
        while True:
            self.hash.update(raw := self.file.read(size))
            piece = self.decoder.decode(raw, final=not raw) if self.decoder else raw
            if not self.begun:
                piece = piece.lstrip()
            if piece or not raw:
                self.begun = True
                return piece


class _IntTable:
    """Rows of whole numbers, at four bytes a number."""

    def __init__(self, width: int) -> None:
        self.width, self.numbers = width, array("i")

    def __len__(self) -> int:
        return len(self.numbers) // self.width

    def add(self, *row: int) -> None:
        self.numbers.extend(row)

    def columns(self) -> NDArray[np.intc]:
        return np.frombuffer(self.numbers, np.intc).reshape(-1, self.width).T


class SavedAI:
    """A file that has been checked to be a saved AI for this game."""

    def __init__(self, path: Path, game: MultiplayerGame) -> None:
        self.path = path.expanduser().resolve()
        if self.path.stat().st_size > MAX_BYTES:
            raise InputError(f"{path.name} is larger than the limit of {MAX_BYTES:,} bytes.")
        self._builder = _GraphBuilder(game)
        self._fault: Exception | None = None
        with self.path.open("rb") as file:
            reader = _HashingReader(file)
            self.root = root = self._read(path.name, reader)
        self.checksum = reader.hash.hexdigest()
        if root.tag != ROOT:
            raise InputError(f"{path.name} is not a saved AI: it holds <{root.tag}>, not <{ROOT}>.")
        with self.reporting_damage():
            self.version = _AnyRoot.model_validate(root.attrib).format_version
        check_version(path.name, self.version, FORMAT_VERSION)
        with self.reporting_damage():
            saved = _Root.model_validate(root.attrib)
        self.games = saved.games
        if (
            saved.game != game.full_name
            or saved.players != game.players
            or self._names("substate") != game.substate_names
            or self._names("action") != game.action_names
        ):
            raise InputError(
                f"{path.name} is from another game: it was saved for {saved.game}. Load it with a "
                "game that has that name, and the same players, sub-states and actions."
            )

    def _names(self, tag: str) -> tuple[str | None, ...]:
        return tuple(node.get("name") for node in self.root.findall(tag))

    def _read(self, name: str, reader: _HashingReader) -> Xml.Element:
        """The file's tree without its states, which go to the builder and are dropped one by one.

        A fault in a state is raised only by `graph`, since the file may turn out to be cut off,
        or newer, or from another game.
        """
        ancestors: list[Xml.Element] = []
        node: Xml.Element
        try:
            for event, node in iterparse(reader, ("start", "end"), forbid_dtd=True):
                if event == "start":
                    ancestors.append(node)
                    continue
                ancestors.pop()
                if len(ancestors) == 1 and node.tag not in ("options", "substate", "action"):
                    ancestors[0].remove(node)
                    if node.tag == "state" and self._fault is None:
                        try:
                            self._builder.add(_parse_state(node))
                        except (KeyError, ValueError, OverflowError) as fault:
                            self._fault = fault
        except DefusedXmlException:
            message = f"{name} declares a DOCTYPE or entities. A saved AI never does."
            raise InputError(message) from None
        except (Xml.ParseError, LookupError, ValueError) as error:
            raise InputError(f"{name} is cut off or is not XML: {error}.") from None
        return node  # the last element to end is the root

    @contextlib.contextmanager
    def reporting_damage(self) -> Iterator[None]:
        """Turn an error about the file's content into an `InputError` that names the file."""
        try:
            yield
        except ValidationError as error:
            raise InputError(f"{self.path.name} is damaged: {_first_fault(error)}") from None
        except KeyError as error:
            raise InputError(f"{self.path.name} is damaged: it lacks {error}.") from None
        except (ValueError, TypeError, OverflowError) as error:
            raise InputError(f"{self.path.name} is damaged: {error}") from None

    def options(self, required: Collection[str]) -> dict[str, bool | str | float]:
        if (node := self.root.find("options")) is None:
            raise KeyError("options")
        saved = dict(node.attrib)
        if self.version == 1:
            saved.setdefault("persist", "False")
        for name in required:
            if name not in saved:
                raise KeyError(name)
        return {name: _parse_option(text) for name, text in saved.items()}

    def graph(self, empty: StateGraph) -> StateGraph:
        """The saved graph, with the settings of `empty`. Every index in it is checked."""
        if self._fault is not None:
            raise self._fault
        graph = self._builder.build(empty)
        rehash(graph)
        if (graph.slots != NONE).sum() != graph.header[0].n_states:
            raise InputError("a state is there twice.")
        return graph


class _GraphBuilder:
    """Collects the states that have been read so far, in little memory."""

    def __init__(self, game: MultiplayerGame) -> None:
        self.game = game
        self.n_substates, self.n_actions = len(game.substate_names), len(game.action_names)
        self.keys = bytearray()
        self.states, self.edges = _IntTable(4), _IntTable(4)  # as a `StateNode` and an `Edge`
        self.actions = array("i")  # of every pair
        self.tried = _IntTable(5)  # pair, uses, followed, first edge, first link
        self.q = array("d")  # of each pair in `tried`
        self.links = _IntTable(4)  # the state and action before, the state after, the next link

    def add(self, saved: _SavedState) -> None:
        state = len(self.states)
        _check_range(saved.id, state, state)
        if len(saved.substates) != self.n_substates:
            raise InputError(f"state {state} needs {self.n_substates} sub-states.")
        key = bytearray(saved.substates) + bytes(self.n_actions + 1)
        if saved.end is not None:
            key[-1], actions = Terminal[saved.end.upper()], [NONE]
        elif saved.possible is None:
            raise KeyError("possible")
        else:
            actions = sorted(saved.possible)
            _check_range(max(actions, default=0), 0, self.n_actions - 1)
            for action in actions:
                key[self.n_substates + action] = 1
        used = {pair.action: pair for pair in saved.used}
        if not used or len(used) != len(saved.used) or not used.keys() <= set(actions):
            raise InputError(f"state {state} must list its used actions, once each.")
        if saved.visits != sum(pair.uses for pair in saved.used):
            raise InputError(f"in state {state}, the uses do not add up to the visits.")
        for action in sorted(used):
            self._add_used(state, len(self.actions) + actions.index(action), used[action])
        self.states.add(saved.visits, len(self.actions), len(actions), len(used))
        self.actions.extend(actions)
        self.keys += key

    def _add_used(self, state: int, pair: int, used: _Used) -> None:
        followed, edge, link = 0, NONE, NONE
        for then in used.then:
            _check_range(then.times, 1, used.uses - followed)
            self.edges.add(pair, then.state, then.times, edge)
            followed, edge = followed + then.times, len(self.edges) - 1
        for after in used.after:
            self.links.add(after.state, after.action, state, link)
            link = len(self.links) - 1
        self.tried.add(pair, used.uses, followed, edge, link)
        self.q.append(used.q)

    def build(self, empty: StateGraph) -> StateGraph:
        n_states, n_pairs = len(self.states), len(self.actions)
        n_edges, n_links = len(self.edges), len(self.links)
        _, _, pairs_of_state, _ = self.states.columns()
        state_of_pair = np.repeat(np.arange(n_states, dtype=np.intc), pairs_of_state)
        *_, next_links = self.links.columns()
        edges_of_links = self._edges_of_links(state_of_pair)

        graph = new_graph(self.game, max(n_states, n_edges, n_links), n_pairs)
        graph.keys[:n_states] = np.frombuffer(self.keys, np.int8).reshape(-1, len(empty.key))
        _fill(graph.states, self.states.columns())
        _fill(graph.edges, self.edges.columns())
        _fill(graph.links, [edges_of_links, next_links])
        pairs = graph.pairs
        pairs["state"], pairs["action"] = state_of_pair, self.actions
        pairs["first_edge"] = pairs["first_link"] = NONE
        tried, *columns = self.tried.columns()
        pairs["q"][tried] = self.q
        names = "uses", "followed", "first_edge", "first_link"
        for name, column in zip(names, columns, strict=True):
            pairs[name][tried] = column
        graph.header[:] = empty.header
        header = graph.header[0]
        header.n_states, header.n_pairs = n_states, n_pairs
        header.n_edges, header.n_links = n_edges, n_links
        header.n_tried, header.n_ends = len(tried), (pairs["action"] == NONE).sum()
        return graph

    def _edges_of_links(self, state_of_pair: NDArray[np.intc]) -> Ints:
        """The number of the <then> that each <after> matches.

        Both name a step as (state, action, next state), so the match is a binary search.
        """
        pair, after, *_ = self.edges.columns()
        if (beyond := after[(after < 0) | (after >= len(self.states))]).size:
            _check_range(beyond[0], 0, len(self.states) - 1)
        steps = np.rec.fromarrays([state_of_pair[pair], np.asarray(self.actions)[pair], after])
        wanted = np.rec.fromarrays(list(self.links.columns()[:3]))
        order = np.lexsort((after, pair))
        first, last = (np.searchsorted(steps[order], wanted, side) for side in ("left", "right"))
        if (strays := wanted[first == last]).size:
            raise InputError(f"state {strays[0][2]} comes after an action that never led to it.")
        if len(np.unique(first)) != len(steps):
            raise InputError("a <then> has no <after> to match it.")
        return order[first]


def _fill(rows: Rows[Row], columns: Iterable[NDArray[np.intc] | Ints]) -> None:
    """Write a column into the start of each field."""
    for name, column in zip(rows.dtype.names, columns, strict=True):
        rows[name][: len(column)] = column


def _check_range(number: int, low: int, high: int) -> None:
    if not low <= number <= high:
        raise InputError(f"{number} stands where a number from {low} to {high} belongs.")
