"""The template's learner."""

import os
import time
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Any, Literal, Self, cast

import numpy as np
import pandas as pd

from rlnotes._compile.jit import is_compiled
from rlnotes._compile.native import native_multiplayer_game
from rlnotes._compile.rng import Rng, native_rng, testing_rng
from rlnotes._util.files import write_unless_edited
from rlnotes._util.progress import Progress
from rlnotes._util.rows import Flags, Ints, Rows, rows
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
from rlnotes.learning.game import Core, Spec
from rlnotes.learning.policy import Player
from rlnotes.template import xml_files
from rlnotes.template.graph import NONE, PenaltyForm, StateGraph, Terminal, grown, new_graph
from rlnotes.template.multiplayer import (
    MultiplayerGame,
    check_multiplayer,
    check_same_game,
)
from rlnotes.template.period import Period
from rlnotes.template.port import Port, PortCore
from rlnotes.template.self_play import (
    CompiledGraph,
    GameRow,
    MoveRow,
    SelfPlayLog,
    has_room,
    play_games,
)

_MOVES_PER_CALL = 2000  # after which compiled code returns, so that it can be interrupted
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


class AI(Player):
    """The thesis's learner, for a `Port` or for `KingOfThule`. It keeps what it has learned.

    Test it with `rlnotes.evaluate(game, ai)`. docs/template.md explains the options: alpha,
    gamma, win, loss, draw, curiosity, markdown, markdown_form, target, interpolate and persist.
    """

    def __init__(self, game: MultiplayerGame, **options: Any) -> None:
        self._game = check_multiplayer(game)
        self.options = Options(**options)
        self._graph = new_graph(game)
        self._games = 0
        self._checksums: dict[Path, str] = {}  # of the files that it has saved or loaded
        header = self._graph.header
        for name in ("alpha", "gamma", "win", "loss", "draw", "curiosity", "markdown"):
            header[name] = getattr(self.options, name)
        header["markdown_form"] = PenaltyForm[self.options.markdown_form.upper()]
        header["use_max"] = self.options.target == "max"
        header["interpolates"], header["persists"] = self.options.interpolate, self.options.persist

    @property
    def game(self) -> MultiplayerGame:
        """The game that it was made for, which fixes the shape of what it learns."""
        return self._game

    def train(
        self,
        games: int,
        *,
        seed: int = 0,
        against: MultiplayerGame | None = None,
        progress: bool = True,
    ) -> Period:
        """Self-play in learning mode, which seeks out what it has not tried.

        against: a game whose `opponent` takes the other seats. Only the AI's moves are recorded.
        """
        return self._period(games, seed, progress, explore=True, learn=True, against=against)

    def play(
        self, games: int, *, seed: int = 0, learn: bool = True, progress: bool = True
    ) -> Period:
        """Self-play in play mode, which takes the best action that it knows."""
        learn = check("learn", learn, Flag)
        return self._period(games, seed, progress, explore=False, learn=learn)

    def values(self, position: object) -> dict[str, float]:
        """The expected value of each action that the mover can take in a game of a `Port`.

        Play mode takes the best of them. An action never tried in this state counts as 0.
        `position` is read as the start of a turn, with no action unfinished, and is not changed.
        """
        if not isinstance(self.game, Port):
            raise TypeError(f"values reads a game of a Port, and this AI plays {self.game!r}.")
        core = PortCore(self.game)
        core.resume_from(position)
        if core.player == NONE:
            raise InputError("This game is over, so there is no action to value.")
        core.read_substates(core.player)
        core.update_mask()
        tried = self.tried_values(core.substates, core.action_mask)
        return {core.names[action]: float(tried.get(action, 0)) for action in core.possible}

    def tried_values(self, substates: Ints, action_mask: Flags) -> dict[int, float]:
        """The expected value of each action that it has tried in a state, by action number."""
        graph = self._read_only_graph()
        graph.write_key(substates, action_mask, Terminal.OPEN)
        state = graph.slots[graph.find_slot(graph.key)]
        if state == NONE:
            return {}
        node = graph.states[state]
        return {
            graph.pairs[pair].action: graph.expected_value(pair, 0.0)
            for pair in range(node.first_pair, node.first_pair + node.n_pairs)
            if graph.pairs[pair].uses
        }

    def act(self, substates: Ints, action_mask: Flags, unfinished: int, rng: Rng) -> int:
        """The number of the action that play mode takes in a state. Nothing is learned."""
        graph = self._read_only_graph()
        graph.header["exploring"] = graph.header["learning"] = False
        return graph.act_for(0, substates, action_mask, unfinished, Terminal.OPEN, rng)

    def last_sweep(self) -> pd.DataFrame:
        """A row for each update of the latest sweep, in order.

        `taker` is the number of the action-state that was updated, and `giver` that of its
        successor. `value` is the taker's once the sweep was over.
        The terminal state is layer 0. Of a game's sweeps, the last player's comes last.
        """
        graph, actions, updates = self._graph, self.game.action_names, []
        for successor in graph.queue[: graph.header[0].reached]:
            link = graph.pairs[successor].first_link
            while link != NONE:
                number = graph.edges[graph.links[link].edge].pair
                predecessor = graph.pairs[number]
                action = actions[predecessor.action]
                # An aborted game may have added links since the sweep.
                if predecessor.swept == graph.header[0].sweeps:
                    layer = graph.pairs[successor].layer
                    updates.append(
                        (successor, layer, number, predecessor.layer, action, predecessor.q)
                    )
                link = graph.links[link].next_link
        columns = ["giver", "giver_layer", "taker", "taker_layer", "action", "value"]
        return pd.DataFrame(updates, columns=columns)

    def save(self, path: str | os.PathLike[str], *, overwrite: bool = False) -> None:
        """Write everything learned as XML. Without `overwrite`, a file is replaced only if this
        AI last saved or loaded it, and it has not changed since."""
        content = xml_files.write(self._graph, self.game, vars(self.options), self._games)
        write_unless_edited(Path(path), content, self._checksums, overwrite)

    @classmethod
    def load(cls, path: str | os.PathLike[str], game: MultiplayerGame) -> Self:
        """The AI that `save` wrote, for a game with the same sub-states and actions."""
        saved = xml_files.SavedAI(Path(path), check_multiplayer(game))
        with saved.reporting_damage():
            ai = cls(game, **saved.options(settings_of(Options)))
            ai._graph, ai._games = saved.graph(ai._graph), saved.games
        ai._checksums[saved.path] = saved.checksum
        return ai

    def __repr__(self) -> str:
        states = self._graph.header[0].n_states
        return f"<AI for {self.game.full_name}: {self._games:,} games, {states:,} states>"

    def _period(
        self,
        games: int,
        seed: int,
        progress: bool,
        *,
        explore: bool,
        learn: bool,
        against: MultiplayerGame | None = None,
    ) -> Period:
        games = check("games", games, Annotated[int, whole(1, 1_000_000)])
        # With the games so far in it, calling twice with one seed does not repeat the same games.
        stream = np.random.SeedSequence(check("seed", seed, Seed), spawn_key=[3, self._games])
        began, self_play = time.perf_counter(), against is None
        game = self.game if self_play else check_same_game(self.game, against)
        with Progress(games, "games", progress) as bar:
            rng = np.random.default_rng(stream)
            log = self._run(
                game, games, rng, bar, self_play=self_play, explore=explore, learn=learn
            )
        played = pd.DataFrame(np.asarray(log.games)).rename_axis("game")
        moves = _moves_frame(log, game, self_play)
        return Period(played, moves, _endings_frame(log, game), time.perf_counter() - began)

    def attach(self, spec: Spec, core: Core | None) -> tuple[Core, int]:
        """It plays through the template's own loop, and so cannot be one of a game's scripts."""
        raise TypeError(f"A template AI cannot play {spec.name} move by move. Give it to evaluate.")

    def _evaluate(
        self, game: object, episodes: int, seed: int, bar: Progress, has_options: bool
    ) -> pd.DataFrame:
        """For `evaluate`: play mode with no learning, one seat against the game's opponent."""
        if has_options:
            raise InputError("epsilon, max_steps and details do not apply to a template AI.")
        game = check_same_game(self.game, game)
        games = self._run(game, episodes, testing_rng(seed), bar).games
        results = _results(games["winner"], np.arange(episodes) % game.players)
        columns = {"won": results > 0, "reward": results.astype(float), "length": games["length"]}
        return pd.DataFrame(columns).rename_axis("episode")

    def _run(
        self,
        game: MultiplayerGame,
        games: int,
        rng: Rng,
        bar: Progress,
        *,
        self_play: bool = False,
        explore: bool = False,
        learn: bool = False,
    ) -> SelfPlayLog:
        """Call the loop until all games are played, and grow the graph between the calls."""
        core, max_moves = native_multiplayer_game(game.new_core()), game.max_moves
        max_steps = max_moves + game.players  # each player also enters a terminal state
        endings = np.zeros((games, game.players, len(game.substate_names)), np.int8)
        log = SelfPlayLog(rows(GameRow, games), endings, rows(MoveRow, max_moves + _MOVES_PER_CALL))
        done, moves = 0, [np.array(log.moves[:0])]
        while done < games:
            if learn and not has_room(self._graph, max_steps):
                self._graph = grown(self._graph, game, max_steps)
            graph = self._graph if learn else self._read_only_graph()
            graph.header["exploring"], graph.header["learning"] = explore, learn
            before, arguments = done, (self_play, log, done, max_moves)
            if is_compiled(core):
                done, made = play_games(core, graph, *arguments, native_rng(rng))
            else:
                done, made = play_games.plain(core, CompiledGraph(graph), *arguments, rng)
            if self_play or learn:
                moves.append(np.array(log.moves[:made]))
            if learn:
                self._games += done - before
            bar.advance(done - before)
        return log._replace(moves=cast(Rows[MoveRow], np.concatenate(moves)))

    def _read_only_graph(self) -> StateGraph:
        """The graph with scratch arrays of its own, so that several threads can test one AI."""
        graph = self._graph
        return graph._replace(
            header=graph.header.copy(),
            last_pair=graph.last_pair.copy(),
            key=graph.key.copy(),
            weighted=graph.weighted.copy(),
        )


def _results(winners: Ints, players: Ints) -> Ints:
    """1 where the player won, -1 where it lost, and 0 where nobody won."""
    return np.where(winners == NONE, 0, np.where(winners == players, 1, -1))


def _moves_frame(log: SelfPlayLog, game: MultiplayerGame, self_play: bool) -> pd.DataFrame:
    """The moves that the AI made."""
    moves = np.asarray(log.moves)
    if not self_play:
        moves = moves[moves["player"] == moves["game"] % game.players]
    frame = pd.DataFrame(moves)
    frame["action"] = pd.Categorical.from_codes(frame.action, pd.Index(game.action_names))
    return frame


def _endings_frame(log: SelfPlayLog, game: MultiplayerGame) -> pd.DataFrame:
    """Each player's final sub-states and result, in the games that were not aborted."""
    index = pd.MultiIndex.from_product(
        [range(len(log.games)), range(game.players)], names=["game", "player"]
    )
    frame = pd.DataFrame(log.endings.reshape(len(index), -1), index, list(game.substate_names))
    winners = np.repeat(log.games["winner"], game.players)
    frame["result"] = _results(winners, index.get_level_values("player").to_numpy())
    return frame[~np.repeat(log.games["aborted"], game.players)]
