"""The study's three experiments, as it ran them and on many seeds."""

from typing import Annotated, Any, Literal, Self

import pandas as pd

from rlnotes import stats
from rlnotes._util.validation import check, whole
from rlnotes.rpg.battle import Battle
from rlnotes.rpg.roster import ATTACK
from rlnotes.studies.kikuma.ablation import ablation
from rlnotes.studies.kikuma.measures import chances_of_trials, measure
from rlnotes.studies.kikuma.readings import arguments_for, preset_readings
from rlnotes.studies.kikuma.trials import Trials, reported
from rlnotes.studies.verdicts import judge


class Study(Trials):
    """Re-runs the RPG study. Each part is run when first asked for, and then kept.

    battle, learner: the study's, unless given.
    seeds: the first three are the study's three trials; all serve `by_seed` and `claims`.
    episodes: the training battles of a trial.
    best_of: in experiment 3 the author kept runs that looked good. Each of its trials is the
        best of this many trainings.
    kept_by: what makes one the best: a "test" on other battles than those reported, or the
        reward at the end of its "training".
    test_state: "frozen" tests each table as a loop would that never updates its state.
    test_epsilon: exploration left on in the test battles.
    priest: where the priest stands in experiment 3's parties: "last", "middle" or "first".
    """

    @classmethod
    def preset(cls, name: str, **settings: Any) -> Self:
        """The study under one of its two readings, with any other `settings` of a `Study`.

        name: "text", the default, which follows the study's text; or "fitted", a guess that its
            test loop never updated the state, with rules fitted to its results after the fact.
        """
        return cls(**arguments_for(preset_readings(name)) | settings)

    def table(self, number: int) -> pd.DataFrame:
        """Table 4, 5 or 6: each reported win rate beside ours, with its 95% interval.

        Tables 1, 2 and 3 are the stats, who has which skills, and what they do, as played here.
        """
        if check("number", number, Literal[1, 2, 3, 4, 5, 6]) < 4:
            return _fighter_table(self.battle, number)
        rows = []
        for entry in reported(number):
            battle, seed, played = self._entry(entry, entry.player)
            value, low, high = stats.share(played["won"])
            rows.append(
                entry._asdict()
                | {"party": ", ".join(battle.party), "seed": seed}
                | {"measured": value, "low": low, "high": high, "reward": played["reward"].mean()}
            )
        order = ["party", "player", "trial", "test", "seed", "reported", "measured", "low", "high"]
        return pd.DataFrame(rows)[[*order, "reward"]]

    def figure(self, number: int) -> pd.DataFrame:
        """The data of Figure 1, 2, 3 or 4: a row for each battle in each panel."""
        number = check("number", number, Literal[1, 2, 3, 4])
        panels = []
        for entry in reported({1: 4, 2: 4, 3: 5, 4: 6}[number]):
            if entry.player != "learner":
                continue
            for player in ["learner"] if number == 1 else ["learner", "aggressive"]:
                battle, seed, played = self._entry(entry, player)
                if number == 1:
                    played = self._trial(entry)[1].history
                labels = {"party": ", ".join(battle.party), "trial": entry.trial}
                labels |= {"test": entry.test} if number > 1 else {}
                labels |= {"seed": seed, "player": player, "battle": played.index + 1}
                panels.append(pd.DataFrame(labels | {"won": played.won, "reward": played.reward}))
        return pd.concat(panels, ignore_index=True)

    def chance_of_trials(self) -> pd.DataFrame:
        """For each party, the chance that our learner gives trials like the reported ones."""
        return chances_of_trials(self)

    def claims(self) -> pd.DataFrame:
        """Each claim in data/rpg/claims.toml, with its measure, its control and its verdict."""
        judged = self._cached(
            "claims", lambda: judge(self._claims["claim"], lambda c: measure(self, c))
        )
        return judged.copy()

    def ablation(self, *, most: int | None = None) -> pd.DataFrame:
        """Our default reading with each combination of `most` or fewer of the remedies in
        data/rpg/remedies.toml. A row for each combination and seed."""
        most = check("most", most, Annotated[int, whole(0, 100)] | None)
        return ablation(self.seeds, most, self._progress)


def _fighter_table(battle: Battle, number: int) -> pd.DataFrame:
    """Table 1, 2 or 3."""
    if number == 3:
        skills = battle.skills.drop(ATTACK.name, errors="ignore").reset_index()
        return skills[["skill", "effect", "power", "targets", "mp"]]
    columns = ["hp", "mp", "attack", "magic", "defence", "magic_defence"]
    return battle.fighters[columns if number == 1 else ["skills"]].reset_index()
