import pytest
from conftest import SAMPLES, edit

from rlnotes import QLearning, evaluate, train
from rlnotes._util import cells
from rlnotes.rpg import Battle, Fight, recommended, replay
from rlnotes.rpg.roster_sheets import load_roster


def played(roster):
    battle = Battle(roster=roster, without_mp="lose_turn")
    return evaluate(battle, "random", episodes=30, details=True)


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
        ("settings", "1", "4", "reads roster formats 1 to 3"),
        ("settings", "version,1", "version,1.5", "must be a whole number"),
        ("jobs", '"Heal, Buff"', '"Heal, Buff', "jobs.csv, row 3, column 8: A quote is opened"),
        ("skills", "Cleave", '"Cleave', "skills.csv, row 8, column 1: A quote is opened"),
        ("jobs", "mage", "#N/A", "row 4, column job: It shows the error #N/A"),
        ("jobs", "150", "1.500", "row 4, column hp: .*thousands or a decimal"),
        ("jobs", "300,50,30", "300,50,1.200", "column attack: .*thousands or a decimal"),
        ("jobs", "300,50,30", "300,50,120%", "column attack: This column holds points"),
        ("skills", "40%,8", "40%,10%", "column mp: This column holds points"),
        ("skills", "buff,2.0", "buff,+50%", "column power: .*write 150%"),
        ("skills", "Cleave", "x" * 1_000_000, "larger than the limit"),
    ],
    ids=lambda value: value[:12],
)
def test_a_faulty_cell_is_named(roster, sheet, old, new, message):
    edit(roster / f"{sheet}.csv", old, new)
    with pytest.raises(ValueError, match=message):
        Battle(roster=roster)


def test_a_roster_of_format_2_opens():
    roster = load_roster(SAMPLES / "roster-2")
    boss = roster.bosses["frost king"]
    assert (boss.extra_turn, boss.regeneration, boss.starts_with) == (0.6, 60, ("dark veil",))
    assert roster.statuses["frost ward"].element == "ice"
    assert (roster.jobs["soldier"].regeneration, roster.jobs["sage"].starts_with) == (
        8,
        ("blessed",),
    )


def test_a_roster_of_format_3_opens(capsys):
    battle = Battle(roster=SAMPLES / "roster-3", party=["hero", "sage"], spread=0)
    assert battle.skills.flat_amount[["Thunder", "Flare"]].tolist() == [True, False]
    fight = Fight(battle, seed=1)
    for _ in range(2):
        fight.act({"hero": "Thunder", "sage": "Flare"}[fight.hero])
    dealt = fight.log.groupby("move").amount.first()
    # Against a magic defence of 200, and a veil that lets 40% through.
    assert (dealt["Thunder"], dealt["Flare"]) == (110 * 0.4, (130 / 2 - 200 / 4 + 90) * 0.4)
    assert not capsys.readouterr().err


def test_only_the_studys_roster_lets_a_hero_waste_the_turn(roster):
    theirs = Battle(roster=roster)
    assert Battle().replace(roster=roster) == theirs
    assert theirs.without_mp == recommended(roster=roster)[0].without_mp == "forbidden"
    assert not evaluate(theirs, "random", details=True).filter(like="no MP").any(axis=None)
    assert evaluate(Battle(), "random", details=True).filter(like="no MP").any(axis=None)
    wasteful = Battle(roster=roster, without_mp="lose_turn")
    assert wasteful.replace(roster=roster).without_mp == "lose_turn"
    assert "without_mp" not in repr(Battle()) + repr(theirs)
    assert "without_mp='lose_turn'" in repr(wasteful)


def test_a_stat_with_three_decimals_and_a_list_over_two_lines_are_read(roster):
    edit(roster / "bosses.csv", "37.5", "37.125")
    edit(roster / "jobs.csv", '"Heal, Buff"', '"Heal\nBuff"')
    edit(roster / "jobs.csv", '"Slash, Thunder Slash"', '"Slash, Thunder Slash" ')
    fighters = Battle(roster=roster).fighters
    assert (fighters.attack["boss"], fighters.skills["priest"]) == (37.125, "Heal, Buff")


def renamed(roster, encoding, names):
    for path in roster.iterdir():
        text = path.read_text("utf-8")
        for old, new in zip(["Lightning", "Fireball", "Cleave"], names, strict=False):
            text = text.replace(old, new)
        path.write_bytes(text.encode(encoding))


@pytest.mark.parametrize(
    ("encoding", "names"),
    [
        ("cp1252", ["Régénération"]),
        ("cp1252", ["Ígneo"]),
        ("cp1252", ["Höllenfeuer", "Größe", "Curación"]),
        ("cp1250", ["Cięcie"]),
        ("cp1250", ["Ohnivá koule", "Léčení", "Meč"]),
        ("cp1251", ["Молния"]),
        ("cp932", ["稲妻", "火球", "なぎ払い"]),
        ("gbk", ["闪电", "火球", "横扫"]),
        ("cp950", ["閃電", "火球", "橫掃"]),
        ("cp949", ["번개", "화염구", "베기"]),
    ],
)
def test_a_legacy_encoding_is_read_and_shown(roster, capsys, encoding, names):
    renamed(roster, encoding, names)
    assert set(names) <= set(load_roster(roster).skills)
    notice = capsys.readouterr().err
    assert any(name in notice for name in names)


@pytest.mark.parametrize(
    "names", [["いなずま", "ほのお", "なぎはらい"], ["サンダー", "ファイア", "スラッシュ"]]
)
def test_an_encoding_that_cannot_be_told_must_be_named(roster, names):
    renamed(roster, "cp932", names)
    with pytest.raises(ValueError, match=r"Add the setting encoding to settings\.csv"):
        load_roster(roster)
    edit(roster / "settings.csv", "format_version,1", "encoding,Shift JIS\nformat_version,1")
    assert set(names) <= set(load_roster(roster).skills)


def test_the_settings_can_name_the_encoding(roster, capsys):
    edit(roster / "settings.csv", "format_version,1", "encoding,euc-kr\nformat_version,1")
    renamed(roster, "cp949", ["번개"])
    assert "번개" in load_roster(roster).skills and not capsys.readouterr().err
    (roster / "skills.csv").write_bytes((roster / "skills.csv").read_bytes() + b"\xff")
    with pytest.raises(ValueError, match="is not in EUC-KR"):
        load_roster(roster)


def test_the_work_of_reading_grows_no_faster_than_the_roster(roster, monkeypatch):
    folded, calls = cells.folded, []
    monkeypatch.setattr(cells, "folded", lambda text: calls.append(text) or folded(text))

    def work(numbers):
        for sheet, row in {
            "skills": "s{0},magic,1,1,one\n",
            "jobs": "j{0},9,9,9,9,9,9,s{0}\n",
            "boss_moves": "boss,0,1,s{0},1,first,no\n",
        }.items():
            with (roster / f"{sheet}.csv").open("a") as file:
                file.writelines(map(row.format, numbers))
        calls.clear()
        load_roster(roster)
        return len(calls)

    small, large = work(range(50)), work(range(50, 500))
    assert small > 50 and large < 11 * small


def test_no_two_heroes_share_a_name(roster):
    with (roster / "jobs.csv").open("a") as jobs:
        jobs.write("warrior 1,99,9,9,9,9,9,Heal\n")
    battle = Battle(roster=roster, party=["warrior", "warrior", "warrior 1"])
    assert list(battle.fighters.index) == ["warrior 2", "warrior 3", "warrior 1", "boss"]
    assert evaluate(battle, "random", details=True).filter(like=": Attack").shape[1] == 3
