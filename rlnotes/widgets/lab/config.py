"""Everything that the lab can set, for any game. A game with settings of its own subclasses it."""

import dataclasses
import functools
import math
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Annotated, Any, ClassVar, NamedTuple, Self

from rlnotes._util.progress import Progress, watched
from rlnotes._util.validation import InputError, Share, check, unknown, whole
from rlnotes.envs import spec_of
from rlnotes.envs.custom import Customised, with_score
from rlnotes.envs.terms import BASE, own_reward
from rlnotes.experiment import Experiment, Means
from rlnotes.learning.learners import Learner
from rlnotes.learning.policy import Policy
from rlnotes.learning.training import MAX_BYTES, bytes_for
from rlnotes.widgets.lab.controls import Control, controls_in, in_words
from rlnotes.widgets.lab.learner_settings import changed_learner, check_learner, learner_values

SEEDS, TEST_EPISODES = 20, 200
OTHER_SEED = 1000  # from here on, seeds serve to choose and never to report
MAX_EPISODES = 20_000
LEARNER_CONTROLS = controls_in("lab-controls.toml")
Changes = dict[str, Any]  # new values, by their controls' names
Stop = Callable[..., None]  # is called now and then, and raises `Stopped` to end the work


class Measure(NamedTuple):
    """What the lab judges a player by."""

    column: str
    verb: str
    noun: str
    best: str  # the player who plays only for it

    @property
    def is_win(self) -> bool:
        return self.column == "won"

    def figure(self, value: float) -> str:
        if self.is_win:
            return f"{value:.0%}"
        decimals = min(max(0, 2 - math.floor(math.log10(abs(value) or 100))), 6)
        return f"{value:z,.{decimals}f}"

    def of(self, value: float) -> str:
        """Such as "wins 97%"."""
        return f"{self.verb} {self.figure(value)}"


WINS = Measure("won", "wins", "win rate", "best winner")
SCORE = Measure("score", "scores", "score", "best scorer")


@dataclass(frozen=True)
class Config:
    """All the settings of one try."""

    game: Customised
    learner: Learner
    episodes: int = 1000
    test_epsilon: float = 0.0
    added: str = ""  # the term that the lab's own argument `reward` added to the game, if any

    # What code can set as a whole, though no one control does.
    WHOLE: ClassVar[tuple[str, ...]] = "learner", "epsilon", "rewards"
    GOALS: ClassVar[tuple[str, ...]] = (BASE,)  # the terms that pay for the task itself
    # How `strong_player` finds a player, for the sentence under the verdict.
    METHOD: ClassVar = "the best of the players at hand"
    SEARCHES: ClassVar = False  # whether those players are far stronger than the learner

    def __post_init__(self) -> None:
        object.__setattr__(self, "learner", check_learner(self.learner))
        kinds = {"episodes": Annotated[int, whole(1, MAX_EPISODES)], "test_epsilon": Share}
        for name, kind in kinds.items():
            object.__setattr__(self, name, check(name, getattr(self, name), kind))
        if (size := bytes_for(spec_of(self.game), self.episodes, SEEDS)) > MAX_BYTES:
            raise InputError(
                f"The tables of {SEEDS} agents would take {size / 1e9:,.0f} GB, and the limit is "
                f"{MAX_BYTES / 1e9:.0f} GB. Let the agent see less, or give it fewer actions."
            )

    def __hash__(self) -> int:
        return hash(tuple(self.values.values()))

    @functools.cached_property
    def measure(self) -> Measure:
        return SCORE if "score" in dict(spec_of(self.game).columns) else WINS

    @functools.cached_property
    def weights(self) -> dict[str, float]:
        return self.game.weights

    @functools.cached_property
    def values(self) -> dict[str, Any]:
        """What each control shows, by its name."""
        rest = {"episodes": self.episodes, "test_epsilon": self.test_epsilon}
        return self.weights | self.game_values() | learner_values(self.learner) | rest

    def game_values(self) -> dict[str, Any]:
        return {}

    @functools.cached_property
    def controls(self) -> dict[str, Control]:
        own, controls, table = self.game_controls(), {}, spec_of(self.game).table
        for term in (term for term in self.weights if term not in own):
            means = "the game's own reward" if term == BASE else "what your function returns"
            idle = "always 0" if table and not table.terms[term].any() else ""
            slider = -10, 10, 0.1
            controls[term] = Control(
                term, "Rewards", term, f"Multiplies {means}.", slider, idle=idle
            )
        return controls | own | LEARNER_CONTROLS

    def game_controls(self) -> dict[str, Control]:
        return {}

    @property
    def live_terms(self) -> list[str]:
        """The terms that something in this game may earn."""
        return [term for term in self.weights if not self.controls[term].idle]

    def paid(self, means: Means) -> dict[str, float]:
        """What each term paid a player, from the columns of its results."""
        return {term: means[f"reward_{term}"] for term in self.weights}

    def changed(self, changes: Mapping[str, Any]) -> Self:
        """The settings with these changes. Every one that is not named stays exactly as it is."""
        known = [*self.values, *self.WHOLE]
        for name in changes:
            if name not in known:
                raise TypeError(unknown("setting of the lab", name, known))
        learner = changed_learner(self.learner, changes)
        rest = {name: changes[name] for name in ("episodes", "test_epsilon") if name in changes}
        game = self.changed_game(changes, learner)
        return dataclasses.replace(self, game=game, learner=learner, **rest)

    def changed_game(self, changes: Mapping[str, Any], learner: Learner) -> Customised:
        named = {term: changes[term] for term in self.game.weights if term in changes}
        return self.game.with_rewards(numbers_in(changes, "rewards") | named)

    def difference(self, old: Self) -> list[str]:
        """What differs from older settings, such as ["buff 50 to 0", "priest moved first"]."""
        was, now = old.values, self.values
        names = (name for name in now if name in was and now[name] != was[name])
        return [words for name in names for words in self.in_words(name, was[name], now[name])]

    def in_words(self, name: str, before: Any, after: Any) -> list[str]:
        return [f"{name} {in_words(before)} to {in_words(after)}"]

    def remedies(self, is_too_hard: bool) -> list[Changes]:
        """Changes to the game that are worth a try, apart from its weights."""
        return []

    # Strong players, where the game cannot be solved

    @property
    def steps_by_round(self) -> bool:
        """Whether the learner's step is a round, though a script's may be shorter."""
        return False

    @property
    def player_key(self) -> object:
        """Strong players can be used again under all settings that have the same key."""
        return None

    def strong_player(
        self,
        stop: Stop,
        known: Sequence[object] = (),
        learned: Sequence[Policy] = (),
        brief: bool = False,
    ) -> object:
        """A player who earns much of this reward. It may start from `known` or `learned` ones."""
        episodes = self.episodes if brief else min(5 * self.episodes, MAX_EPISODES)
        with watched(stop), Progress() as bar:
            return Experiment(self.game, self.learner, bar=bar).train(episodes, OTHER_SEED).policy

    def strong_winner(self, stop: Stop) -> object:
        """A player who plays only for the score. Without one, that is the game's own reward."""
        if self.measure.is_win:
            return self.paying_only(
                {t: 1.0 for t in self.GOALS if t in self.weights}
            ).strong_player(stop)
        unpaid = self.paying_only({})
        return dataclasses.replace(unpaid, game=with_score(unpaid.game, None, 1.0)).strong_player(
            stop
        )

    def paying_only(self, weights: Mapping[str, float]) -> Self:
        return self.changed(dict.fromkeys(self.weights, 0.0) | dict(weights))

    # As a file and as a program. files.py does the rest

    def game_entries(self) -> dict[str, object]:
        """What a file holds of the game."""
        return {"game": spec_of(self.game).name, "weights": self.weights}

    def game_from(self, entries: dict[str, Any]) -> Customised:
        """The game with a file's settings. It takes the entries that it uses."""
        name = spec_of(self.game).name
        if (saved := "a battle" if "battle" in entries else entries.pop("game", name)) != name:
            raise InputError(f"these settings are for {saved}, but this lab is on {name}.")
        return self.game

    def game_as_python(self) -> tuple[str, list[str]]:
        """The name of the variable that holds the game, and the lines that make it."""
        score = ", score=lambda step: step.reward" if self.game.score is own_reward else ""
        comment = "# `game` is the one that the lab was opened on."
        return "tuned", [comment, *self.weighted("tuned", f"game{score}", self.weights)]

    def weighted(self, variable: str, arguments: str, weights: object) -> list[str]:
        """The lines that give a game its weights, and the term that `reward` added."""
        lines = (
            [f"# `{self.added}` is the function that was given as `reward`."] if self.added else []
        )
        arguments += f", terms={{{self.added!r}: {self.added}}}" if self.added else ""
        return [*lines, f"{variable} = customise({arguments}).with_rewards({weights!r})"]


def numbers_in(changes: Mapping[str, Any], name: str) -> dict[str, Any]:
    """The dict of weights that was given under a name, which may be a dataclass of them."""
    given = changes.get(name) or {}
    given = vars(given) if dataclasses.is_dataclass(given) else given
    if not isinstance(given, Mapping):
        raise TypeError(f"{name} must be a dict of names and numbers, not {given!r}.")
    return dict(given)
