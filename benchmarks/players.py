"""The strong players on one core, and the example's whole balance report on all."""

import tempfile
import time
from pathlib import Path

from rlnotes import evaluate, stats
from rlnotes.rpg import Balance, Battle, Planner, search_rules

MOST_SECONDS, MOST_MINUTES = 5, 3
EXAMPLE = Path(__file__).parents[1] / "data" / "rpg" / "example"
CLASSIC = ["knight", "thief", "wizard", "cleric"]
FIGHTS = {
    "no healer": (["knight", "thief", "thief", "wizard"], 1500),
    "no magic": (["knight", "knight", "thief", "cleric"], 1500),
    "classic, 1,875 HP": (CLASSIC, 1875),
    "classic, 2,250 HP": (CLASSIC, 2250),
}

evaluate(Battle(boss_hp=1), Planner(), episodes=1)  # compiling is no part of it
for name, (party, hp) in FIGHTS.items():
    battle, seconds, wins = Battle(roster=EXAMPLE, party=party, boss_hp=hp), [], []
    for seed in range(5):
        began = time.perf_counter()
        rules = search_rules(battle, seed=seed, progress=False)
        seconds.append(time.perf_counter() - began)
        wins.append(evaluate(battle, rules, episodes=5000).won.mean())
    began = time.perf_counter()
    planned = stats.share(evaluate(battle, Planner(base=rules), episodes=100, progress=False).won)
    print(
        f"{name}: script {evaluate(battle, 'cautious', episodes=5000).won.mean():.0%};",
        f"rules {' '.join(f'{won:.1%}' for won in wins)}, in at most {max(seconds):.1f} s;",
        f"planner {planned:.0%}, {10 * (time.perf_counter() - began):.0f} ms a battle",
    )

began, balance = time.perf_counter(), Balance(EXAMPLE, progress=False)
balance.parties()
first = time.perf_counter() - began
with tempfile.TemporaryDirectory() as folder:
    balance.write(folder)
print(f"The report: first answer {first:.0f} s, all of it {time.perf_counter() - began:.0f} s")
print(f"(goals: {MOST_SECONDS} s a search, {MOST_MINUTES} minutes for the report)")
