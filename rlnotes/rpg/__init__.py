"""The party battle of Naoki Kikuma's thesis. Its rules are in rules/, and its settings in Battle.

The experiments and the designer's tools are offered here too, from the folders above this one.
"""

from typing import TYPE_CHECKING

from rlnotes._util.lazy import lazy_attributes
from rlnotes.rpg.battle import Battle, Rewards
from rlnotes.rpg.fight import Fight, replay
from rlnotes.rpg.job_roles import roles, uniqueness
from rlnotes.rpg.recommendation import recommended
from rlnotes.rpg.situation import Situation

if TYPE_CHECKING:
    from rlnotes.designer.balance import Balance
    from rlnotes.designer.planner import Planner
    from rlnotes.designer.policy_files import load_policy, save_policy
    from rlnotes.designer.rule_search import search_rules
    from rlnotes.designer.starter import write_template
    from rlnotes.studies.kikuma.study import Study

__getattr__, __dir__ = lazy_attributes(
    __name__,
    Balance="rlnotes.designer.balance:Balance",
    Planner="rlnotes.designer.planner:Planner",
    Study="rlnotes.studies.kikuma.study:Study",
    load_policy="rlnotes.designer.policy_files:load_policy",
    save_policy="rlnotes.designer.policy_files:save_policy",
    search_rules="rlnotes.designer.rule_search:search_rules",
    write_template="rlnotes.designer.starter:write_template",
)

__all__ = [
    "Balance",
    "Battle",
    "Fight",
    "Planner",
    "Rewards",
    "Situation",
    "Study",
    "load_policy",
    "recommended",
    "replay",
    "roles",
    "save_policy",
    "search_rules",
    "uniqueness",
    "write_template",
]
