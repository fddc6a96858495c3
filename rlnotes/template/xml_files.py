"""A mind as XML. docs/template.md gives the format."""

import codecs
import contextlib
import math
from collections.abc import Collection, Iterator
from pathlib import Path
from typing import Any
from xml.etree import ElementTree as Xml

import numpy as np
from defusedxml import DefusedXmlException
from defusedxml.ElementTree import fromstring

from rlnotes._support.files import checksum
from rlnotes.template.memory import new_mind
from rlnotes.template.mind import NONE, End, Mind, rehash
from rlnotes.template.seats import Seating

FORMAT_VERSION = 1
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
        raise ValueError(f"This AI needs more than the {MAX_BYTES:,} bytes that a file may have.")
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


def _parsed(name: str, content: bytes) -> Any:
    try:
        # An editor that saves as UTF-16 leaves the declaration saying UTF-8: trust the mark.
        if content.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)):
            return fromstring(content.decode("utf-16").strip(), forbid_dtd=True)
        return fromstring(content.removeprefix(codecs.BOM_UTF8).strip(), forbid_dtd=True)
    except DefusedXmlException:
        raise ValueError(f"{name} declares a DOCTYPE or entities. A saved AI never does.") from None
    except (Xml.ParseError, LookupError, ValueError) as error:
        raise ValueError(f"{name} is cut off or is not XML: {error}.") from None


class Saved:
    """A file that has been checked to be a saved AI for this game."""

    def __init__(self, path: Path, seating: Seating) -> None:
        self.path, self.seating = path.expanduser().resolve(), seating
        if self.path.stat().st_size > MAX_BYTES:
            raise ValueError(f"{path.name} is larger than the limit of {MAX_BYTES:,} bytes.")
        content = self.path.read_bytes()
        self.checksum = checksum(content)
        self.root = root = _parsed(path.name, content)
        if root.tag != ROOT:
            raise ValueError(f"{path.name} is not a saved AI: it holds <{root.tag}>, not <{ROOT}>.")
        with self.blamed():
            version = _whole(root.attrib["format_version"])
        if version != FORMAT_VERSION:
            raise ValueError(
                f"{path.name} has format {version}, and this rlnotes reads {FORMAT_VERSION}. "
                "Upgrade rlnotes."
            )
        with self.blamed():
            game = root.attrib["game"], _whole(root.attrib["players"])
        names = [tuple(n.get("name") for n in root.findall(tag)) for tag in ("substate", "action")]
        if [*game, *names] != [seating.name, seating.players, seating.substates, seating.actions]:
            raise ValueError(
                f"{path.name} is from another game: it was saved for {game[0]}. Load it with a "
                "game that has that name, and the same players, sub-states and actions."
            )

    @contextlib.contextmanager
    def blamed(self) -> Iterator[None]:
        try:
            yield
        except KeyError as error:
            raise ValueError(f"{self.path.name} is damaged: it lacks {error}.") from None
        except (ValueError, TypeError, OverflowError) as error:
            raise ValueError(f"{self.path.name} is damaged: {error}") from None

    def options(self, names: Collection[str]) -> dict[str, Any]:
        if (node := self.root.find("options")) is None:
            raise KeyError("options")
        given = {name: node.attrib[name] for name in [*names, *node.attrib]}
        flags = {"True": True, "False": False}
        return {n: flags.get(t, t) if t.isalpha() else float(t) for n, t in given.items()}

    def games(self) -> int:
        return _whole(self.root.attrib["games"], 0, 2**62)

    def mind(self, blank: Mind) -> Mind:
        """The saved graph, with the settings of `blank`. Every index in it is checked."""
        nodes, width = self.root.findall("state"), len(self.seating.substates)
        keys = np.zeros((len(nodes), len(blank.key)), np.int8)
        states: list[tuple[int, ...]] = []
        pairs: dict[tuple[int, int], dict[str, Any]] = {}
        for state, node in enumerate(nodes):
            _whole(node.attrib["id"], state, state)
            values = [_whole(value, 0, 10) for value in node.attrib["substates"].split()]
            if len(values) != width:
                raise ValueError(f"state {state} needs {width} sub-states.")
            keys[state, :width] = values
            if "end" in node.attrib:
                if node.attrib["end"] not in _ENDS:
                    raise ValueError(f"state {state} must end in a win, a loss or a draw.")
                keys[state, -1], actions = _ENDS[node.attrib["end"]], [NONE]
            else:
                last = len(self.seating.actions) - 1
                actions = sorted({_whole(a, 0, last) for a in node.attrib["possible"].split()})
                keys[state, np.add(actions, width, dtype=int)] = 1
            used = {int(child.attrib["action"]): child for child in node}
            if not used or len(used) != len(node) or not used.keys() <= set(actions):
                raise ValueError(f"state {state} must list its used actions, once each.")
            visits = _whole(node.attrib["visits"])
            if visits != sum(_whole(child.attrib["uses"]) for child in node):
                raise ValueError(f"in state {state}, the uses do not add up to the visits.")
            states.append((visits, len(pairs), len(actions), len(used)))
            for action in actions:
                pairs[state, action] = {"id": len(pairs), "node": used.get(action)}

        rows = max(len(nodes), *(sum(1 for _ in self.root.iter(tag)) for tag in ("then", "after")))
        mind = new_mind(self.seating, rows, len(pairs))
        mind.now[:], mind.keys[: len(nodes)], mind.states[: len(nodes)] = blank.now, keys, states
        _fill(mind, pairs, len(nodes))
        rehash(mind)
        if (mind.slots != NONE).sum() != len(nodes):
            raise ValueError("a state is there twice.")
        return mind


def _fill(mind: Mind, pairs: dict[tuple[int, int], dict[str, Any]], n_states: int) -> None:
    edges: list[tuple[int, ...]] = []
    links: list[tuple[int, int]] = []
    edge_of: dict[tuple[int, int, int], int] = {}
    for (state, action), pair in pairs.items():
        pair |= {"state": state, "action": action, "q": 0.0, "uses": 0, "followed": 0}
        pair |= {"first_edge": NONE, "first_link": NONE}
        if (node := pair["node"]) is None:
            continue
        pair["q"], pair["uses"] = float(node.attrib["q"]), _whole(node.attrib["uses"])
        if not math.isfinite(pair["q"]):
            raise ValueError(f"a value in state {state} is {pair['q']}.")
        for then in node.findall("then"):
            after = _whole(then.attrib["state"], 0, n_states - 1)
            times = _whole(then.attrib["times"], 1, pair["uses"] - pair["followed"])
            edges.append((pair["id"], after, times, pair["first_edge"]))
            pair["first_edge"] = edge_of[state, action, after] = len(edges) - 1
            pair["followed"] += times
    for pair in pairs.values():
        for link in [] if pair["node"] is None else pair["node"].findall("after"):
            step = int(link.attrib["state"]), int(link.attrib["action"]), pair["state"]
            if step not in edge_of:
                raise ValueError(f"state {step[2]} comes after an action that never led to it.")
            links.append((edge_of[step], pair["first_link"]))
            pair["first_link"] = len(links) - 1
    if len({edge for edge, _ in links}) != len(edges):
        raise ValueError("a <then> has no <after> to match it.")
    for name in ("q", "state", "action", "uses", "followed", "first_edge", "first_link"):
        mind.pairs[name] = [pair[name] for pair in pairs.values()]
    mind.edges[: len(edges)], mind.links[: len(links)] = edges, links
    now = mind.now[0]
    now.n_states, now.n_pairs = n_states, len(pairs)
    now.n_edges, now.n_links = len(edges), len(links)
    now.n_tried, now.n_ends = (mind.pairs["uses"] > 0).sum(), (mind.pairs["action"] == NONE).sum()


def _whole(text: str, low: int = 1, high: int = 2**31 - 1) -> int:
    if not low <= int(text) <= high:
        raise ValueError(f"{text} stands where a number from {low} to {high} belongs.")
    return int(text)
