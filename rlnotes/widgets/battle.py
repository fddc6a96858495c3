"""A battle as a scene: fight it by hand, hand it over, or watch one that has been fought."""

import numbers
from collections.abc import Mapping
from typing import Any

from rlnotes._util.validation import InputError
from rlnotes.learning.adapters import spec_of
from rlnotes.learning.game import Outcome
from rlnotes.learning.seats import seat
from rlnotes.rpg import Battle, Fight
from rlnotes.rpg.battle import setup_of
from rlnotes.rpg.fight import handed_over, rewound
from rlnotes.rpg.rules.scripts import SCRIPTS
from rlnotes.rpg.story import Story
from rlnotes.widgets.battle_deck import deck, script_in_words
from rlnotes.widgets.battle_stage import fit, stage
from rlnotes.widgets.markup import render, still
from rlnotes.widgets.panel import Panel, Playback, explained

_LOG = 60  # lines that the page holds
_ENDINGS = {
    Outcome.WON: ("Victory", "green", "The party wins in round {}"),
    Outcome.LOST: ("Defeat", "red", "The party is beaten in round {}"),
    Outcome.CUT: ("Stalemate", "grey", "Time runs out after round {}"),
}


def fight(battle: Battle, *, seed: int = 0, players: Mapping[str, Any] | None = None) -> Panel:
    """Command the party, or hand over to a script at any point. A new battle takes the next seed.

    players: others to hand over to, by name, as in {"my agent": run.policy}. Each can be anything
        that `evaluate` takes.
    """
    if not isinstance(players, Mapping | None):
        raise TypeError(
            f'players must be a dict like {{"my agent": run.policy}}, not {type(players).__name__}.'
        )
    begun = Fight(battle, seed=seed)
    for name, policy in (players or {}).items():
        if not isinstance(name, str) or not name.strip():
            raise InputError(f"Each of the players needs a name for its button, not {name!r}.")
        seat(spec_of(battle), policy, setup_of(battle).start())  # refuses what cannot play it
    return _ByHand(begun, {name: name for name in (*SCRIPTS, "random")} | dict(players or {}))


def step_through(fight: Fight, *, line: int = 8) -> Panel:
    """Play, pause and scrub through a battle, as `replay` gives, from `line` of its log."""
    if not isinstance(fight, Fight):
        raise TypeError(f"step_through needs a Fight, as replay gives; not {fight!r}.")
    if not isinstance(line, numbers.Real):
        raise TypeError(f"line must be the number of a line of the log, not {line!r}.")
    return _Scene(rewound(fight), int(line))


def watching(battle: Battle, policy: Any, *, seed: int, name: str) -> Playback:
    """A player's battle from its start, for another panel to hold."""
    played = Fight(battle, seed=seed)
    for _ in handed_over(played, policy, name):
        pass
    return _Scene(played, 0)


class _Scene(Playback):
    """Its moments are the lines of the log."""

    _SPEEDS = (1, 3, 10, 40)

    def __init__(self, fight: Fight, line: int) -> None:
        super().__init__()
        self._story = Story(fight)
        self._players: dict[str, Any] = {}  # those that the reader can hand over to
        self._player = ""  # which of them has command, if the reader has not
        self._go(line)

    @property
    def _last(self) -> int:
        return len(self._story.lines)

    @property
    def _is_over(self) -> bool:
        return bool(self._story.outcome) and self._at == self._last

    def _go(self, moment: int) -> None:
        super()._go(moment)
        self._since = max(self._at - 1, 0)  # the first of the lines that are acted out

    def _facts(self) -> dict[str, Any]:
        story, at, ending = self._story, self._at, None
        choice = deck(story, at, by_hand=bool(self._players) and not self._player)
        scene = stage(story, self._since, at, choice.hero)
        if self._is_over:
            word, colour, why = _ENDINGS[story.outcome]
            ending = {"word": word, "colour": colour, "why": why.format(scene["round"])}
        first = max(at - _LOG, 0)
        return {
            "stage": scene,
            "deck": choice,
            "ending": ending,
            "log": list(enumerate(story.lines[first:at], first)),
            "since": self._since,
            "total": sum(line.reward for line in story.lines[:at]),
            "seed": story.seed,
            "now": self._transport(),
            "played_by": list(dict.fromkeys(each.player or "hand" for each in story.choices)),
        }

    def _html(self) -> str:
        tips = {
            n: script_in_words(p) if isinstance(p, str) else "" for n, p in self._players.items()
        }
        facts = {"players": tips, "player": self._player, "busy": self._busy}
        return render("battle.html", **self._facts(), **facts)

    def _described(self) -> str:
        return "a battle, with the heroes and the boss, their HP, and the log"

    def _picture(self) -> bytes:
        return still(render("battle_still.html", **self._facts(), fit=fit))


class _ByHand(_Scene):
    def __init__(self, fight: Fight, players: dict[str, Any]) -> None:
        super().__init__(fight, 0)
        self._players = players
        self._begin(fight, "")

    def _on_move(self, action: int, line: int) -> None:
        if self._player or line != self._at:  # a click can arrive late
            return
        number = self._story.made_before(line)
        if number < len(self._story.choices):
            self._story = Story(rewound(self._story.fight, number))
        self._story.fight.act(list(self._story.fight.moves)[action])
        self._at, self._since, self._playing = self._last, line, False

    def _on_player(self, name: str) -> None:
        number = 0 if self._is_over else self._story.made_before(self._at)
        self._begin(rewound(self._story.fight, number), name)

    def _on_again(self) -> None:
        self._begin(Fight(self._story.battle, seed=self._story.seed + 1), self._player)

    def _begin(self, fight: Fight, player: str) -> None:
        """Show where a fight stands, and give a player the rest of it."""
        self._story = story = Story(fight)
        self._player, self._playing, self._busy = player, False, False
        self._go(self._last)
        if player:
            copy = rewound(fight)
            self._start(lambda: self._play_out(story, copy, player))

    def _play_out(self, shown: Story, fight: Fight, player: str) -> None:
        failure = ""
        try:
            for _ in handed_over(fight, self._players[player], player):
                if self._story is not shown:
                    break
        except Exception as error:  # in a reader's own function
            failure = f"{player} cannot go on. {explained(error)}"
        with self._lock:
            if self._story is shown:
                if failure:
                    self._player, self._refusal = "", failure
                else:
                    self._story = Story(fight)
                    self._playing = self._at < self._last
                self._arrived()
