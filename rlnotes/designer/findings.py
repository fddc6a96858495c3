"""What the balance report says, in sentences. All of it rests on the best player found."""

from typing import Any

import pandas as pd

from rlnotes._util.validation import listed
from rlnotes.designer.matchups import BEST, HOPELESS, MASHER, SCRIPT
from rlnotes.rpg.roster import Roster

EASY, HARD = 0.9, 0.5  # win rates
AHEAD = 0.3  # skill pays if the best player's win rate is this far above simple play's
CLOSE = 0.25  # a fight is nearly won if the boss gets down to this share of its HP
DOMINANT = 1.25  # a job dominates if it multiplies a party's reach by this
UNUSED = 0.02  # a skill is hardly used below this share of its owners' turns
PLAYERS = "The script heals the hurt, or else hits hard. The best is the strongest player found."


def percent(rate: float) -> str:
    """Never 0% or 100% for a rate that is neither."""
    return f"{rate:.1%}" if 0 < min(rate, 1 - rate) < 0.0051 else f"{rate:.0%}"


def of_fights(parties: pd.DataFrame, one_move: pd.DataFrame) -> list[str]:
    """A sentence for each fight, at the boss's real HP."""
    found, enough = [], one_move[one_move.won >= EASY]
    for (boss, party), rows in parties.groupby(["boss", "party"], sort=False):
        players: Any = rows.set_index("player")
        rate, best, wins = players.won, players.loc[BEST], players.won.map(percent)
        skills = enough.skill[(enough.boss == boss) & (enough.party == party)]
        simple = MASHER if rate[MASHER] > rate[SCRIPT] else SCRIPT
        who = "A button masher" if simple == MASHER else "The script"
        both = f"{who} wins {wins[simple]}, and the best {wins[BEST]}"
        if rate[MASHER] >= EASY:
            text = f"too easy. A button masher wins {wins[MASHER]}"
        elif len(skills):
            text = f"one move is enough: {' or '.join(skills)}"
        elif rate[BEST] <= HOPELESS and best.timed_out > HARD:
            text = f"a stalemate. The best player found wins {wins[BEST]}, and runs out of rounds"
        elif rate[BEST] <= HOPELESS and best.boss_hp_lowest <= CLOSE:
            text = (
                f"just out of reach. The best player found wins {wins[BEST]}, but gets the boss "
                f"down to {best.boss_hp_lowest:.0%} of its HP, so a person may find a way"
            )
        elif rate[BEST] <= HOPELESS:
            text = f"hopeless. The best player found wins {wins[BEST]}"
        elif rate[BEST] < HARD:
            text = f"hard. Even the best player found wins only {wins[BEST]}"
        elif rate[BEST] - rate[simple] >= AHEAD:
            text = f"skill pays. {both}"
        elif rate[SCRIPT] >= EASY:
            text = f"simple play is enough. {both}"
        else:
            text = f"skill adds little. {both}"
        found.append(f"{party} against {boss}: {text}.")
    return found


def of_roster(roster: Roster, jobs: pd.DataFrame, skills: pd.DataFrame, least: float) -> list[str]:
    """The jobs and skills that stand out, or that were never tested. No reach is known below the
    `least` share of a boss's HP that was played."""
    found = []
    for row in jobs[jobs.ratio >= DOMINANT].to_dict("records"):
        lowest, without = least * roster.bosses[row["boss"]].hp, row["reach_without"]
        if row["reach"] >= lowest:
            others = f"{without:,.0f}" if without >= lowest else f"under {lowest:,.0f}"
            found.append(
                f"{row['job']} dominates against {row['boss']}: parties with it can beat "
                f"{'over' if row['off_the_curve'] else 'about'} {row['reach']:,.0f} boss HP, "
                f"and those without it {others}."
            )
    rare = (skills.share < UNUSED) & (skills[["uses", "uses_at_real_hp"]].max(axis=1) < 0.5)
    known = {*skills.skill, *(m.skill.name for b in roster.boss_moves.values() for m in b)}
    for text, names in (
        ("Hardly anyone uses", skills.skill[rare]),
        ("No party has the job", jobs.job[jobs.parties == 0].unique()),
        ("No party was tested with", skills.skill[skills.fights == 0]),
        ("No job, boss or item has", [s for s in roster.skills if s not in known]),
    ):
        if len(names):
            found.append(f"{text} {listed(names)}.")
    return found
