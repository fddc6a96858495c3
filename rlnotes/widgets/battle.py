"""A battle as a scene: fight it by hand, hand it over, or watch one that has been fought."""

import numbers
from collections.abc import Mapping

from rlnotes._util.validation import InputError
from rlnotes.envs import spec_of
from rlnotes.learning.game import Outcome
from rlnotes.rpg import Battle, Fight
from rlnotes.rpg.fight import play_rest, rewound
from rlnotes.rpg.players import move_chooser
from rlnotes.rpg.rules.scripts import SCRIPTS
from rlnotes.rpg.timeline import Timeline
from rlnotes.widgets.battle_actions import action_panel, script_in_words
from rlnotes.widgets.battle_stage import fit, stage
from rlnotes.widgets.markup import render, svg_as_png
from rlnotes.widgets.panel import Panel, Playback, error_message

_LOG_LINES = 60  # that the page holds
_ENDINGS = {
    Outcome.WON: ("Victory", "green", "The party wins in round {}"),
    Outcome.LOST: ("Defeat", "red", "The party is beaten in round {}"),
    Outcome.CUT: ("Stalemate", "grey", "Time runs out after round {}"),
}


def fight(battle: Battle, *, seed: int = 0, players: Mapping[str, object] | None = None) -> Panel:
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
        move_chooser(spec_of(battle), policy, battle.setup.start())  # refuses what cannot play it
    return _InteractiveBattle(
        begun, {name: name for name in (*SCRIPTS, "random")} | dict(players or {})
    )


def step_through(fight: Fight, *, line: int = 8) -> Panel:
    """Play, pause and scrub through a battle, as `replay` gives, from `line` of its log."""
    if not isinstance(fight, Fight):
        raise TypeError(f"step_through needs a Fight, as replay gives; not {fight!r}.")
    if not isinstance(line, numbers.Real):
        raise TypeError(f"line must be the number of a line of the log, not {line!r}.")
    return _BattleScene(rewound(fight), int(line))


def watching(battle: Battle, policy: object, *, seed: int, name: str) -> Playback:
    """A player's battle from its start, for another panel to hold."""
    played = Fight(battle, seed=seed)
    for _ in play_rest(played, policy, name):
        pass
    return _BattleScene(played, 0)


class _BattleScene(Playback):
    """A battle to watch. The playback has one position for each line of the log."""

    _SPEEDS = (1, 3, 10, 40)

    def __init__(self, fight: Fight, line: int) -> None:
        super().__init__()
        self._timeline = Timeline(fight)
        self._players: dict[str, object] = {}  # those that the user can hand over to
        self._player = ""  # which of them has command, if the user has not
        self._go(line)

    @property
    def _last(self) -> int:
        return len(self._timeline.fight.entries)

    @property
    def _is_over(self) -> bool:
        return bool(self._timeline.fight.outcome) and self._at == self._last

    def _go(self, moment: int) -> None:
        super()._go(moment)
        self._since = max(self._at - 1, 0)  # the first of the lines that are animated

    def _facts(self) -> dict[str, object]:
        timeline, fight, at, ending = self._timeline, self._timeline.fight, self._at, None
        actions = action_panel(timeline, at, by_hand=bool(self._players) and not self._player)
        scene = stage(timeline, self._since, at, actions.hero)
        if self._is_over:
            word, colour, why = _ENDINGS[fight.outcome]
            ending = {"word": word, "colour": colour, "why": why.format(scene.round)}
        first = max(at - _LOG_LINES, 0)
        return {
            "stage": scene,
            "actions": actions,
            "ending": ending,
            "log": list(enumerate(fight.entries[first:at], first)),
            "since": self._since,
            "total": sum(line.reward for line in fight.entries[:at]),
            "seed": fight.seed,
            "now": self._transport(),
            "played_by": list(dict.fromkeys(each.player or "hand" for each in fight.decisions)),
        }

    def _html(self) -> str:
        tips = {
            n: script_in_words(p) if isinstance(p, str) else "" for n, p in self._players.items()
        }
        facts = {"players": tips, "player": self._player, "busy": self._busy}
        return render("battle.html", **self._facts(), **facts)

    def _alt_text(self) -> str:
        return "a battle, with the heroes and the boss, their HP, and the log"

    def _picture(self) -> bytes:
        return svg_as_png(render("battle_still.html", **self._facts(), fit=fit))


class _InteractiveBattle(_BattleScene):
    """A battle that the user commands, and can hand over to other players."""

    def __init__(self, fight: Fight, players: dict[str, object]) -> None:
        super().__init__(fight, 0)
        self._players = players
        self._begin(fight, "")

    def _on_move(self, action: int, line: int) -> None:
        if self._player or line != self._at:  # a click can arrive late
            return
        number = self._timeline.decisions_before(line)
        if number < len(self._timeline.fight.decisions):
            self._timeline = Timeline(rewound(self._timeline.fight, number))
        self._timeline.fight.act(list(self._timeline.fight.moves)[action])
        self._at, self._since, self._playing = self._last, line, False

    def _on_player(self, name: str) -> None:
        number = 0 if self._is_over else self._timeline.decisions_before(self._at)
        self._begin(rewound(self._timeline.fight, number), name)

    def _on_again(self) -> None:
        self._begin(
            Fight(self._timeline.fight.battle, seed=self._timeline.fight.seed + 1), self._player
        )

    def _begin(self, fight: Fight, player: str) -> None:
        """Show where a fight stands, and give a player the rest of it."""
        self._timeline = timeline = Timeline(fight)
        self._player, self._playing, self._busy = player, False, False
        self._go(self._last)
        if player:
            copy = rewound(fight)
            self._start(lambda: self._play_out(timeline, copy, player))

    def _play_out(self, shown: Timeline, fight: Fight, player: str) -> None:
        failure = ""
        try:
            for _ in play_rest(fight, self._players[player], player):
                if self._timeline is not shown:
                    break
        except Exception as error:  # in a user's own function
            failure = f"{player} cannot go on. {error_message(error)}"
        with self._lock:
            if self._timeline is shown:  # or else the user has moved on
                if failure:
                    self._player, self._action_error = "", failure
                else:
                    self._timeline = Timeline(fight)
                    self._playing = self._at < self._last
                self._report_result()
