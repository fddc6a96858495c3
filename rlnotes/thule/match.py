"""One game, round by round. It runs as plain Python, so it never waits for the compiler."""

from dataclasses import dataclass
from typing import Annotated, Any, cast

import numpy as np
import pandas as pd

from rlnotes._util.results import reference
from rlnotes._util.rows import Rows
from rlnotes._util.validation import Flag, InputError, Seed, check, unknown, whole
from rlnotes.learning.policy import Policy, learned_by
from rlnotes.template import AI, Period
from rlnotes.template.ai import choice_of, fitting, opinion_of, stakes_of
from rlnotes.thule import story
from rlnotes.thule.board import board
from rlnotes.thule.chronicle import Round, recorded
from rlnotes.thule.game import KingOfThule
from rlnotes.thule.position import copy_of, store
from rlnotes.thule.rules import basics
from rlnotes.thule.rules.basics import NONE, SURRENDER, VOTE_NO, VOTE_YES
from rlnotes.thule.rules.realm import Realm
from rlnotes.thule.rules.rounds import mark_commands, set_up
from rlnotes.thule.rules.rows import KINDS, NO_ACTION, World
from rlnotes.thule.rules.scripts import Script, command, vote
from rlnotes.thule.rules.senses import coarse_state
from rlnotes.thule.settings import ACTIONS, LEADERS, ORDER_NAMES, check_player
from rlnotes.thule.setup import new_realm
from rlnotes.thule.story import SIDES
from rlnotes.thule.thoughts import Thought, script_sees, table_sees, template_sees


@dataclass(frozen=True)
class Scene:
    """The position between two rounds, and what led to it."""

    hexes: pd.DataFrame
    villages: pd.DataFrame
    leaders: pd.DataFrame
    castle: int
    facts: str
    proposal: int  # the next law, as a change in the tax
    lines: list[str]


class Match:
    """One game of King of Thule, in which you are Blue, player 0.

    opponent: a template `AI`, a trained policy or a script's name. By default, the game's.
    """

    def __init__(self, game: KingOfThule, opponent: Any = None, *, seed: int = 0) -> None:
        if not isinstance(game, KingOfThule):
            raise TypeError(f"A Match needs a KingOfThule(...), not {game!r}.")
        self.game, self._rng = game, np.random.default_rng(check("seed", seed, Seed))
        rivals = game._rivals if opponent is None else (self._checked(opponent),)
        self._rivals = [rivals[self._rng.integers(len(rivals))] for _ in range(game.players)]
        self._realm = new_realm(game)
        self._start(int(self._rng.integers(2**40)))

    @property
    def _g(self) -> World:
        return self._realm.world[0]

    @property
    def round(self) -> int:
        return int(self._g.now.round_number)

    @property
    def over(self) -> bool:
        return self._realm.mover() == NONE

    @property
    def winner(self) -> int | None:
        return None if self._g.now.winner == NONE else int(self._g.now.winner)

    @property
    def commands(self) -> list[str]:
        """What you can command now."""
        if self.over:
            return []
        mark_commands(copy_of(self._g), 0)
        return [ACTIONS[number] for number in np.flatnonzero(self._realm.legal)]

    @property
    def castle(self) -> int:
        """The castle's strength."""
        return basics.castle_strength(self._g)

    @property
    def coins(self) -> int:
        return int(self._g.players[0].coins)

    @property
    def leaders(self) -> pd.DataFrame:
        """Your living leaders."""
        leaders = self._scenes[-1].leaders.query("player == 0").set_index("leader")
        return leaders[["strength", "level", "minions", "wounds", "order"]]

    @property
    def log(self) -> list[str]:
        """Each round's commands, with the other players' reasons, and its events."""
        return [line for scene in self._scenes for line in scene.lines]

    def play(self, command: str, *, vote: bool = False) -> None:
        """Vote on the law and give one of `commands`. The others answer, and the round runs."""
        self._need_open()
        if command not in self.commands:
            raise InputError(unknown("or impossible command", command, self.commands))
        if check("vote", vote, Flag) and self._g.now.voted:
            raise InputError("In this game the votes are drawn by lot. Leave vote out.")
        if not self._g.now.voted:
            self._take(Thought(0, VOTE_YES if vote else VOTE_NO))
        self._take(Thought(0, ACTIONS.index(command)))
        self._others()

    def surrender(self) -> None:
        self._need_open()
        self._take(Thought(0, SURRENDER))
        self._others()

    def finish(self, player: Any = "balanced") -> "Match":
        """Let a script, a policy or an AI play the rest of the game for you."""
        self._rivals[0] = self._checked(player)
        while not self.over:
            self._take(self._choice())
        return self

    def __repr__(self) -> str:
        return "\n".join([*self._scenes[-1].lines, self._scenes[-1].facts])

    def _checked(self, player: Any) -> Any:
        if isinstance(player, AI):
            fitting(player, self.game)
        else:
            check_player(player)
        return player

    def _need_open(self) -> None:
        if self.over:
            raise InputError("This game is over. Start a new Match.")

    def _start(self, seed: int) -> None:
        set_up(self._g, seed)
        self._thoughts: list[Thought] = []
        self._rounds = [Round(copy_of(self._g))]
        self._scenes = [self._scene(["The king is dying. Take his castle, or outlast the others."])]

    def _others(self) -> None:
        while self._realm.mover() > 0:
            self._take(self._choice())

    def _choice(self) -> Thought:
        """The mover's action, and how it came to it."""
        g, rng = copy_of(self._g), self._rng
        realm, turn = _asking(self._realm, g), g.now.turn
        player = self._rivals[turn]
        if isinstance(player, AI):
            realm.sense(turn)
            ongoing = realm.offer()
            action = choice_of(player, realm.senses, realm.options, ongoing, rng)
            opinion = opinion_of(player, realm.senses, realm.options)
            values = {a: opinion.get(a, 0.0) for a in np.flatnonzero(realm.options).tolist()}
            reason, saw = story.value_reason(opinion, action), template_sees(g, self.game)
            scale = stakes_of(player)
            return Thought(turn, action, "template", reason, saw, values, frozenset(opinion), scale)
        is_table = isinstance(player, Policy)
        script = Script.TABLE if is_table else Script[player.upper()]
        if not g.now.voted:
            return Thought(turn, vote(g, script, rng), "script")
        action = command(g, learned_by(player).q[None] if is_table else realm.tables, script, rng)
        if action == NO_ACTION:
            return Thought(turn, action, "script", "no leader can take a command")
        if is_table:
            state, (q, visits, *_) = coarse_state(g, turn), learned_by(player)
            values = {a: float(q[state, a]) for a in np.flatnonzero(realm.legal).tolist()}
            tried = {a: value for a, value in values.items() if visits[state, a] > 0}
            reason = story.value_reason(tried, action)
            return Thought(turn, action, "table", reason, table_sees(g), values, frozenset(tried))
        if player == "random":
            return Thought(turn, action, "random", "it plays at random")
        saw = script_sees(g) if script in (Script.BALANCED, Script.LATE_BUYER) else {}
        return Thought(turn, action, "script", story.script_reason(g), saw)

    def _take(self, thought: Thought) -> None:
        g = self._g
        self._thoughts.append(thought)
        record = recorded(copy_of(g), copy_of(g), thought.action)
        store(record.position, g)
        if self.over or self.round != record.number:
            said = [_said(one) for one in self._thoughts if one.action not in (VOTE_YES, VOTE_NO)]
            last = [story.ending(g)] if self.over else []
            lines = [f"Round {record.number}", *said, *story.events(g), *last]
            self._scenes.append(self._scene(lines))
            record.thoughts, self._thoughts = self._thoughts, []
            self._rounds.append(record)

    def _scene(self, lines: list[str]) -> Scene:
        g, players = self._g, self.game.players
        hexes = pd.DataFrame(board().xy, columns=["x", "y"]).assign(
            lake=g.hexes["lake"] > 0, forest=g.hexes["forest"] > 0, known=g.known[0] > 0
        )
        owners = g.villages["owner"][g.hexes["land"]]
        hexes["owner"] = np.where(g.hexes["land"] == NONE, NONE, owners)
        villages = pd.DataFrame(np.array(g.villages[:players]))
        villages["strength"] = [basics.village_strength(row) for row in g.villages[:players]]
        numbers = np.arange(players * KINDS)
        leaders = pd.DataFrame(np.array(g.leaders[: len(numbers)])).assign(
            player=numbers // KINDS,
            leader=LEADERS * players,
            strength=[basics.strength(g, who) for who in numbers.tolist()],
        )
        orders = [ORDER_NAMES[order] for order in leaders.order]
        leaders["order"] = np.where(leaders.shaken > 0, "shaken", orders)
        moods = ", ".join(f"{SIDES[p]} {g.diplomacy[0, p]}" for p in range(1, players))
        facts = f"Blue's coins: {self.coins}. Tax: {g.now.tax}. Diplomacy: {moods}."
        if not self.over:
            facts += f" Round {self.round}'s law: tax {g.now.proposal:+d}."
        return Scene(
            hexes, villages, leaders[leaders.alive], self.castle, facts, int(g.now.proposal), lines
        )


def _asking(realm: Realm, position: World) -> Realm:
    """The realm, answering from a copy of its position."""
    return realm._replace(world=cast(Rows[World], [position]))


def _said(thought: Thought) -> str:
    name = "surrender" if thought.action == SURRENDER else ACTIONS[thought.action]
    why = f", because {thought.reason}" if thought.reason else ""
    return f'{SIDES[thought.player]} commands "{name}"{why}.'


def rounds_of(match: Match) -> list[Round]:
    return list(match._rounds)


def scenes_of(match: Match) -> list[Scene]:
    return list(match._scenes)


def replay(number: int, period: Period | None = None, game: KingOfThule | None = None) -> Match:
    """A recorded game: one of our 192, or one of a `period` that an AI played on `game`."""
    if not isinstance(period, Period | None):
        raise TypeError(f"period must be what AI.train or AI.play returns, not {period!r}.")
    games = reference("thule-games") if period is None else period.games
    moves = reference("thule-moves") if period is None else period.moves
    number = check("number", number, Annotated[int, whole(0, len(games) - 1)])
    match = Match(KingOfThule() if game is None else game)
    match._start(int(games.seed.iloc[number]))
    misfit = InputError("These moves were recorded on other rules. Pass the game that they are of.")
    for move in moves[moves.game == number].itertuples():
        if match._realm.mover() != move.player or move.action not in ACTIONS:
            raise misfit
        g = copy_of(match._g)
        _asking(match._realm, g).offer()
        if not match._realm.options[action := ACTIONS.index(move.action)]:
            raise misfit
        reason = "" if move.known else story.value_reason({}, action)
        match._take(Thought(g.now.turn, action, "record", reason, template_sees(g, match.game)))
    if not match.over or match._g.now.winner != games.winner.iloc[number]:
        raise misfit
    return match
