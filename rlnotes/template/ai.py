"""The template's learner."""

import os
import time
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Any, Literal, Self, cast

import numpy as np
import pandas as pd

from rlnotes._compile.jit import is_compiled
from rlnotes._compile.rng import Rng, native_rng
from rlnotes._util.files import write_own
from rlnotes._util.progress import Progress
from rlnotes._util.rows import Flags, Ints, rows
from rlnotes._util.validation import (
    Amount,
    Flag,
    InputError,
    Seed,
    Settings,
    Share,
    check,
    number,
    settings_of,
    whole,
)
from rlnotes.learning.links import Linked
from rlnotes.learning.loop import testing_rng
from rlnotes.learning.policy import Contestant
from rlnotes.template import xml_files
from rlnotes.template.memory import Consulted, grown, new_mind
from rlnotes.template.mind import NONE, End, Markdown, Mind
from rlnotes.template.period import Period
from rlnotes.template.port import Port, PortCore
from rlnotes.template.seats import Seating, SeatsLink, seating_of
from rlnotes.template.self_play import Book, Choice, Result, has_room, play_games

_STRETCH = 2000  # moves, after which compiled code hands back so that it can be interrupted
Weight = Annotated[float, number(0, 1_000_000)]


@dataclass(frozen=True, kw_only=True, repr=False)
class Options(Settings):
    """What the thesis leaves open about its learner. The defaults are ours."""

    alpha: Share = 0.5
    gamma: Share = 0.9
    win: Amount = 1.0
    loss: Amount = -1.0
    draw: Amount = 0.0
    curiosity: Weight = 0.5
    markdown: Weight = 0.3
    markdown_form: Literal["log", "root", "linear"] = "log"
    target: Literal["max", "successor"] = "max"
    interpolate: Flag = False
    persist: Flag = False


class AI(Contestant):
    """The thesis's learner, for a `Port` or for `KingOfThule`. It keeps what it has learned.

    Test it with `rlnotes.evaluate(game, ai)`. docs/template.md explains the options: alpha,
    gamma, win, loss, draw, curiosity, markdown, markdown_form, target, interpolate and persist.
    """

    def __init__(self, game: Any, **options: Any) -> None:
        self.game, self._seating = game, seating_of(game)
        self._options = Options(**options)
        self._mind = new_mind(self._seating)
        self._games = 0
        self._saved: dict[Path, str] = {}
        now = self._mind.now
        for name in ("alpha", "gamma", "win", "loss", "draw", "curiosity", "markdown"):
            now[name] = getattr(self._options, name)
        now["markdown_form"] = Markdown[self._options.markdown_form.upper()]
        now["use_max"] = self._options.target == "max"
        now["interpolates"], now["persists"] = self._options.interpolate, self._options.persist

    def train(
        self, games: int, *, seed: int = 0, against: Any = None, progress: bool = True
    ) -> Period:
        """Self-play in learning mode, which seeks out what it has not tried.

        against: a game whose `opponent` takes the other seats. Only the AI's moves are recorded.
        """
        return self._period(games, seed, True, True, progress, against)

    def play(
        self, games: int, *, seed: int = 0, learn: bool = True, progress: bool = True
    ) -> Period:
        """Self-play in play mode, which takes the best action that it knows."""
        return self._period(games, seed, False, check("learn", learn, Flag), progress)

    def values(self, position: Any) -> dict[str, float]:
        """The expected value of each action that the mover can take in a game of a `Port`.

        Play mode takes the best of them. An action never tried in this state counts as 0.
        `position` is read as the start of a turn, with no action unfinished, and is not changed.
        """
        if not isinstance(self.game, Port):
            raise TypeError(f"values reads a game of a Port, and this AI plays {self.game!r}.")
        core = PortCore(self.game)
        core.take_up(position)
        if core.player == NONE:
            raise InputError("This game is over, so there is no action to value.")
        core.sense(core.player)
        core.offer()
        opinion = opinion_of(self, core.senses, core.options)
        return {core.names[action]: float(opinion.get(action, 0)) for action in core.possible}

    def last_sweep(self) -> pd.DataFrame:
        """A row for each update of the latest sweep, from `giver` to `taker`, in order.

        Those are numbers of action-states, and `value` is the taker's once the sweep was over.
        The terminal state is layer 0. Of a game's sweeps, the last player's comes last.
        """
        mind, updates = self._mind, []
        for giver in mind.queue[: mind.now[0].reached]:
            link = mind.pairs[giver].first_link
            while link != NONE:
                number = mind.edges[mind.links[link].edge].pair
                taker = mind.pairs[number]
                action = self._seating.actions[taker.action]
                if taker.swept == mind.now[0].sweeps:  # or else an aborted game linked it since
                    layer = mind.pairs[giver].layer
                    updates.append((giver, layer, number, taker.layer, action, taker.q))
                link = mind.links[link].next_link
        columns = ["giver", "giver_layer", "taker", "taker_layer", "action", "value"]
        return pd.DataFrame(updates, columns=columns)

    def save(self, path: str | os.PathLike[str], *, overwrite: bool = False) -> None:
        """Write everything learned as XML. Without `overwrite`, a file is replaced only if this
        AI last saved or loaded it, and it has not changed since."""
        content = xml_files.write(self._mind, self._seating, vars(self._options), self._games)
        write_own(Path(path), content, self._saved, overwrite)

    @classmethod
    def load(cls, path: str | os.PathLike[str], game: Any) -> Self:
        """The AI that `save` wrote, for a game with the same sub-states and actions."""
        saved = xml_files.Saved(Path(path), seating_of(game))
        with saved.blamed():
            ai = cls(game, **saved.options(settings_of(Options)))
            ai._mind, ai._games = saved.mind(ai._mind), saved.games()
        ai._saved[saved.path] = saved.checksum
        return ai

    def __repr__(self) -> str:
        states = self._mind.now[0].n_states
        return f"<AI for {self._seating.name}: {self._games:,} games, {states:,} states>"

    def _period(
        self, games: int, seed: int, explore: bool, learn: bool, progress: bool, against: Any = None
    ) -> Period:
        games = check("games", games, Annotated[int, whole(1, 1_000_000)])
        # With the games so far in it, calling twice with one seed does not repeat the same games.
        stream = np.random.SeedSequence(check("seed", seed, Seed), spawn_key=[3, self._games])
        began, alone = time.perf_counter(), against is None
        seating = self._seating if alone else fitting(self, against)
        with Progress(games, "games", progress) as bar:
            rng = np.random.default_rng(stream)
            book = self._run(seating, games, rng, bar, alone=alone, explore=explore, learn=learn)
        played = pd.DataFrame(np.asarray(book.games)).rename_axis("game")
        own = book.moves["player"] == book.moves["game"] % seating.players
        moves = pd.DataFrame(book.moves[own | alone])
        moves["action"] = pd.Categorical.from_codes(moves.action, pd.Index(seating.actions))
        index = pd.MultiIndex.from_product(
            [range(games), range(seating.players)], names=["game", "player"]
        )
        endings = pd.DataFrame(book.endings.reshape(len(index), -1), index, list(seating.substates))
        winners = np.repeat(book.games["winner"], seating.players)
        endings["result"] = _results(winners, index.get_level_values("player").to_numpy())
        finished = ~np.repeat(book.games["aborted"], seating.players)
        return Period(played, moves, endings[finished], time.perf_counter() - began)

    def _tested(self, game: Any, episodes: int, seed: int, bar: Progress) -> pd.DataFrame:
        """For `evaluate`: play mode with no learning, one seat against the game's opponent."""
        seating = fitting(self, game)
        games = self._run(seating, episodes, testing_rng(seed), bar).games
        results = _results(games["winner"], np.arange(episodes) % seating.players)
        columns = {"won": results > 0, "reward": 1.0 * results, "length": games["length"]}
        return pd.DataFrame(columns).rename_axis("episode")

    def _run(
        self,
        seating: Seating,
        games: int,
        rng: Rng,
        bar: Progress,
        *,
        alone: bool = False,
        explore: bool = False,
        learn: bool = False,
    ) -> Book:
        core, most = seating.start(), seating.most_moves
        endings = np.zeros((games, seating.players, len(seating.substates)), np.int8)
        book = Book(rows(Result, games), endings, rows(Choice, most + _STRETCH))
        linked = Linked(core) if is_compiled(core) else None
        done, moves = 0, list[Any]()
        while done < games:
            if learn and not has_room(self._mind, most + seating.players):
                self._mind = grown(self._mind, seating, most + seating.players)
            mind = self._mind if learn else self._reader()
            mind.now["exploring"], mind.now["learning"] = explore, learn
            before, rest = done, (alone, book, done, most)
            if linked:
                seats = SeatsLink(linked.link, core.senses, core.options)
                done, made = play_games(seats, mind, *rest, native_rng(rng))
            else:
                done, made = play_games.plain(core, Consulted(mind), *rest, rng)
            if alone or learn:
                moves.append(book.moves[:made].copy())
            self._games += (done - before) * learn
            bar.advance(done - before)
        return book._replace(moves=cast(Any, np.concatenate([book.moves[:0], *moves])))

    def _reader(self) -> Mind:
        """The mind with scratch of its own, so that several threads can test one AI."""
        scratch = {
            name: getattr(self._mind, name).copy() for name in ("now", "last", "key", "blend")
        }
        return self._mind._replace(**scratch)


def _results(winners: Ints, players: Ints) -> Ints:
    return np.where(winners == NONE, 0, np.where(winners == players, 1, -1))


def fitting(ai: AI, game: Any) -> Seating:
    ours, theirs = ai._seating, seating_of(game)
    for part in ("name", "players", "substates", "actions"):
        if getattr(ours, part) != getattr(theirs, part):
            raise InputError(
                f"This AI is from another game: it learned {ours.name}, and this game differs "
                f"in its {part}. Train one on this game."
            )
    return theirs


def stakes_of(ai: AI) -> tuple[float, float]:
    """What a loss and a win are worth to it."""
    return ai._options.loss, ai._options.win


def opinion_of(ai: AI, senses: Ints, options: Flags) -> dict[int, float]:
    """The expected value of each action tried in a state."""
    mind = ai._reader()
    mind.spell(senses, options, End.OPEN)
    state = mind.slots[mind.locate(mind.key)]
    if state == NONE:
        return {}
    first = mind.states[state].first_pair
    pairs = range(first, first + mind.states[state].n_pairs)
    return {mind.pairs[p].action: mind.expected(p, 0.0) for p in pairs if mind.pairs[p].uses}


def choice_of(ai: AI, senses: Ints, options: Flags, ongoing: int, rng: Rng) -> int:
    mind = ai._reader()
    mind.now["exploring"] = mind.now["learning"] = False
    return mind.consult(0, senses, options, ongoing, End.OPEN, rng)
