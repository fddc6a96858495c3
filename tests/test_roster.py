import pytest
from conftest import SAMPLES, edit

from rlnotes import QLearning, evaluate, train
from rlnotes.rpg import Battle, Fight, replay


def played(roster):
    return evaluate(Battle(roster=roster), "random", episodes=30, details=True)


def test_a_roster_of_format_1_opens():
    assert played(SAMPLES / "roster-1").equals(played(None))


def test_a_new_job_with_many_skills_needs_no_code(roster):
    with (roster / "skills.csv").open("a") as skills:
        skills.write("Meteor,magic,9,20,one\nPrayer,heal,10%,1,all\n")
    with (roster / "jobs.csv").open("a") as jobs:
        jobs.write(
            "sage,200,200,5,30,9,9,Fireball;Heal;Buff;Prayer;Meteor\npeasant,90,0,9,0,1,1,\n"
        )
    battle = Battle(roster=roster, party=["sage", "peasant"])
    assert battle.n_actions == 6
    used = evaluate(battle, "random", details=True).mean()
    assert used["sage: Meteor"] > 0 and used["peasant: no MP"] == 0
    assert replay(battle, "aggressive").log.move[0] == "Meteor"
    assert train(battle, QLearning(), episodes=50).visits.any(axis=0).all()
    fight = Fight(battle)
    fight.act("Prayer")
    assert fight.log.target.tolist() == ["sage", "peasant"]


def test_an_edit_is_read_by_the_next_battle_only(roster):
    before = Battle(roster=roster)
    edit(roster / "bosses.csv", "900", "9")
    assert evaluate(Battle(roster=roster), "random").won.all()
    assert not evaluate(before, "random").won.all()


@pytest.mark.parametrize(
    "resave",
    [
        lambda text: text.encode("utf-8-sig"),
        lambda text: (
            text.replace(", ", ";").replace(",", "\t").replace("\n", "\r\n").encode("utf-16")
        ),
        lambda text: ("sep=;\n" + text.replace(",", ";").replace(".", ",")).encode("cp1252"),
        lambda text: ("My roster,,\n\n" + text.replace("\n", ",,\n,,,\n")).encode("cp1252"),
        lambda text: text.replace("magic_defence", " Magic Defence").replace("one", "ONE").encode(),
    ],
)
def test_files_as_people_save_them(roster, resave):
    for path in roster.iterdir():
        path.write_bytes(resave(path.read_text().replace("Lightning", "Éclair")))
    expected = played(None).rename(columns={"mage: Lightning": "mage: Éclair"})
    assert "mage: Éclair" in expected and played(roster).equals(expected)


@pytest.mark.parametrize(
    ("sheet", "old", "new", "message"),
    [
        ("jobs", "300", "lots", "jobs.csv, row 2, column hp: 'lots' is not a number"),
        ("jobs", "180", "-1", "row 3, column hp: It must be a number from 1"),
        ("jobs", "150", '"1,500"', "row 4, column hp: .*thousands or a decimal"),
        ("jobs", "Lightning", "Lightnin", "column skills: .*Did you mean 'Lightning'"),
        ("jobs", "mage", "Warrior", "Row 2 has this name too"),
        ("jobs", "magic_defence", "luck", "Unknown column 'luck'"),
        ("jobs", '"Heal, Buff"', "Heal, Buff", "row 3: 'Buff' is under no heading"),
        ("skills", "40%", "40", "column power: It must be a number from 0 to 1"),
        ("boss_moves", "50%,100%", "60%,100%", "nothing to do just above 50% HP"),
        ("settings", "1", "2", "reads roster format 1"),
        ("skills", "Cleave", "x" * 1_000_000, "larger than the limit"),
    ],
    ids=lambda value: value[:12],
)
def test_a_faulty_cell_is_named(roster, sheet, old, new, message):
    edit(roster / f"{sheet}.csv", old, new)
    with pytest.raises(ValueError, match=message):
        Battle(roster=roster)
