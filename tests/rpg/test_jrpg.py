"""Each thing that a designer's sheets can say, in a fight small enough to work out by hand."""

import numpy as np
import pytest
from conftest import SAMPLES
from hypothesis import given
from hypothesis import strategies as st

from rlnotes import Outcome, QLearning, evaluate, train
from rlnotes.rpg import Battle, Fight, recommended, replay, roles

STATS = "hp,mp,attack,magic,defence,magic_defence,speed,hit,evade,critical"
MORE = "regeneration,starts_with"
SKILLS = "skill,effect,power,mp,targets,amount,hit,element,status,status_chance"
STATUSES = "status,turns,attack,defence,speed,damage_taken,hp_per_turn,skips_turn,element"


@pytest.fixture
def battle(tmp_path):
    """Heroes with 100 HP who deal 10, against an ogre with 1,000 HP who deals 20. No spread."""

    def make(skill="Poke,physical,1,0", *, hero="", ogre="", move="Attack,1,first", **sheets):
        heroes, settings = sheets.pop("heroes", 1), sheets.pop("settings", "")
        name = skill.split(",")[0]
        texts = {
            "settings": f"setting,value\nspread,0\n{settings}",
            "skills": f"{SKILLS}\n{skill}",
            "jobs": f"job,skills,{STATS},{MORE}\nhero,{name},100,20,20,20,0,0,{hero}",
            "bosses": f"boss,{STATS},turns,extra_turn,{MORE}\nogre,1000,0,40,40,0,0,{ogre}",
            "boss_moves": f"boss,hp_from,hp_to,skill,weight,target,once\nogre,0,1,{move},no",
        }
        heads = {"statuses": STATUSES, "affinities": "fighter,against,multiplier"}
        texts |= {n: f"{heads.get(n, 'skill,count')}\n{rows}" for n, rows in sheets.items()}
        for sheet, text in texts.items():
            (tmp_path / f"{sheet}.csv").write_text(text)
        return Battle(roster=tmp_path, party=["hero"] * heroes)

    return make


def fought(battle, *moves):
    fight = Fight(battle)
    for move in moves:
        fight.act(move)
    return fight


def hp(battle, *moves):
    return fought(battle, *moves).status().hp.tolist()


def first_blows(battle, move="Attack", fights=400):
    def blow(seed):
        fight = Fight(battle, seed=seed)
        fight.act(move)
        return fight.log.amount[0]

    return np.array([blow(seed) for seed in range(fights)])


def test_the_faster_acts_first_even_before_the_first_choice(battle):
    assert hp(battle(hero="5", ogre="9")) == [80, 1000]
    assert hp(battle(hero="9", ogre="9")) == [100, 1000]


def test_speed_spread_lets_the_slower_go_first_at_times(battle):
    game = battle(hero="10", ogre="11", settings="speed_spread,50%")
    share = np.mean([Fight(game, seed=seed).log.empty for seed in range(200)])
    assert 0.3 < share < 0.5


def test_a_boss_that_wins_before_the_first_choice(battle):
    game = battle(ogre="9,,,,5")
    assert Fight(game).outcome == Outcome.LOST
    played = evaluate(game, "random", episodes=2, details=True)
    assert played.reward.tolist() == [-100, -100] and played.first_death_round.tolist() == [1, 1]


def test_hit_evade_and_a_skills_own_chance_multiply(battle):
    blows = first_blows(battle("Poke,physical,1,0,one,,50%", hero=",80%", ogre=",,50%"), "Poke")
    assert (blows > 0).mean() == pytest.approx(0.2, abs=0.05)
    assert (first_blows(battle("Zap,magic,1,0", ogre=",,100%"), "Zap", 5) == 10).all()


def test_critical_hits(battle):
    blows = first_blows(battle(hero=",,,25%", settings="critical_damage,3"))
    assert set(blows) == {10, 30} and (blows == 30).mean() == pytest.approx(0.25, abs=0.05)


@pytest.mark.parametrize(("multiplier", "left"), [("200%", 980), ("50%", 995), ("0", 1000)])
def test_elements(battle, multiplier, left):
    game = battle("Zap,magic,1,0,one,,,Fire", affinities=f"ogre,fire,{multiplier}")
    assert (hp(game, "Zap")[1], hp(game, "Attack")[1]) == (left, 990)


def test_the_formulas_coefficients_and_a_flat_amount(battle):
    game = battle("Bomb,physical,2,0,one,7", settings="stat_weight,3")
    assert hp(game, "Bomb") == [0, 1000 - (20 * 3 * 2 + 7)]
    assert hp(game.replace(damage="dragon_quest"), "Attack") == [80, 990]


WARD = {"statuses": "status,turns,magic_defence\nward,3,400%"}


def spell(folder, version, skill, magic_defence, **more):
    """The damage of a spell of 2 x 16 - 2 x the magic defence, and an amount of 100."""
    stats = "hp,mp,attack,magic,defence,magic_defence"
    sheets = {
        "settings": f"setting,value\nformat_version,{version}\nspread,0\n"
        "stat_weight,2\ndefence_weight,2",
        "jobs": f"job,{stats},skills\ncaster,500,50,10,16,10,10,{skill.split(',')[0]}",
        "skills": f"skill,flat_amount,effect,power,mp,targets,amount\n{skill},magic,1,5,one,100",
        "bosses": f"boss,{stats},starts_with\nogre,1000,0,20,10,10,{magic_defence}",
        "boss_moves": "boss,hp_from,hp_to,skill,weight,target,once\nogre,0,1,Attack,1,first,no",
    }
    for name, text in (sheets | more).items():
        (folder / f"{name}.csv").write_text(text)
    return 1000 - hp(Battle(roster=folder, party=["caster"]), skill.split(",")[0])[1]


@pytest.mark.parametrize(
    ("version", "skill", "magic_defence", "damage", "has_moved"),
    [
        (3, "Flame,", 10, 112, False),
        (3, "Flame,", 30, 72, False),
        (3, "Flame,", 60, 12, False),
        (3, "Flame,", 90, 1, False),
        (3, "Flame,yes", 60, 100, False),
        (3, "Flame,yes", 10, 112, False),
        (2, "Flame,", 10, 112, False),
        (2, "Flame,no", 60, 12, False),
        (2, "Flame,yes", 60, 100, False),
        (2, "Spark,", 60, 12, True),
        (1, "Ember,", "10,ward", 52, True),
    ],
)
def test_an_amount_follows_the_formula_and_an_older_roster_is_told(
    tmp_path, capsys, version, skill, magic_defence, damage, has_moved
):
    assert spell(tmp_path, version, skill, magic_defence, **WARD) == damage
    assert ("flat_amount" in capsys.readouterr().err) == has_moved


def test_a_guard_lasts_until_the_next_turn(battle):
    assert hp(battle("Guard,guard,25%,0"), "Guard", "Attack")[0] == 100 - 5 - 20


def test_revive_needs_a_fallen_hero_who_then_acts_again(battle):
    game = battle("Raise,revive,30%,0", heroes=2)
    with pytest.raises(ValueError, match="nobody to revive"):
        fought(game, "Raise")
    fight = fought(game, *["Attack"] * 10, "Raise")
    assert fight.status().hp.tolist()[:2] == [10, 100] and fight.hero == "hero 1"
    assert "Raise" in replay(game, "cautious").log.move.tolist()


def test_items_are_shared_and_run_out(battle):
    game = battle("Potion,heal,,0,one,15", items="Potion,2", heroes=2)
    assert hp(game, "Attack", "Attack", "Potion")[0] == 95
    with pytest.raises(ValueError, match="none left"):
        fought(game, "Potion", "Potion", "Potion")
    for coding in ("each", "joint"):
        used = evaluate(game.replace(actions=coding), "random", details=True).filter(like="Potion")
        assert used.sum(axis=1).max() == 2


def test_restoring_mp_stops_at_the_maximum(battle):
    game = battle("Ether,restore_mp,25%,8")
    assert fought(game, "Ether").status().mp.iloc[0] == 20 - 8 + 5
    assert fought(battle("Ether,restore_mp,100%,8"), "Ether").status().mp.iloc[0] == 20


def test_poison_ticks_for_its_turns(battle):
    game = battle("Sting,afflict,,0,one,,,,poison", statuses="poison,2,,,,,-10%")
    assert hp(game, "Sting", "Attack", "Attack")[1] == 1000 - 2 * 100 - 2 * 10


def test_poison_can_end_the_battle(battle):
    game = battle("Sting,afflict,,0,one,,,,poison", statuses="poison,2,,,,,-100%")
    fight = fought(game, "Sting")
    assert fight.outcome == Outcome.WON and fight.status().hp.iloc[0] == 100


def test_sleep_skips_turns_unless_the_target_is_immune(battle):
    sleep = {"skill": "Lull,afflict,,0,one,,,,sleep", "statuses": "sleep,2,,,,,,yes"}
    assert hp(battle(**sleep), "Lull", "Attack", "Attack")[0] == 80
    assert hp(battle(**sleep, affinities="ogre,sleep,0"), "Lull", "Attack", "Attack")[0] == 40


def test_a_stat_change_covers_the_bearers_next_turns(battle):
    game = battle("Focus,aid,,0,self,,,,strong", statuses="strong,2,300%,,,50%")
    assert hp(game, "Focus", "Attack", "Attack", "Attack") == [100 - 10 - 10 - 20 - 20, 930]


def test_a_slowed_boss_loses_its_place_in_the_next_round(battle):
    game = battle("Slow,afflict,,0,one,,,,slow", hero="5", ogre="9", statuses="slow,3,,,50%")
    assert fought(game, "Slow", "Attack").log.query("round == 2").fighter.iloc[0] == "hero"


def test_cure_removes_what_the_boss_inflicted(battle):
    skills = "Purify,cure,,0\nBite,afflict,,0,one,,,,poison"
    game = battle(skills, heroes=2, move="Bite,1,lowest_hp", statuses="poison,9,,,,,-10%")
    fight = fought(game, "Attack", "Attack")
    assert fight.combat.fighters[0].harmed and fight.status().hp.iloc[0] == 90
    fight.act("Purify")
    assert not fight.combat.fighters[0].harmed


def test_what_is_left_and_who_fell_first(battle):
    played = evaluate(battle(heroes=2).replace(boss_hp=130), "aggressive", details=True).iloc[0]
    assert (played.first_death_round, played.first_death_hero, played.length) == (5, 1, 8)
    assert (played.hp_left, played.mp_left) == (60 / 200, 1)


EXAMPLE = Battle(roster=SAMPLES / "roster-1-full", party=["knight", "thief", "wizard", "cleric"])


@given(st.integers(0, 1000), st.sampled_from(["each", "shared"]))
def test_the_log_accounts_for_every_point_of_hp_and_reward(seed, coding):
    game = EXAMPLE.replace(actions=coding, rewards={"damage_taken": -7, "potential_health": 9})
    fight = replay(game, "random", seed=seed)
    status, rows = fight.status(), fight.combat.fighters
    assert status.hp.tolist() == rows["hp"].tolist() and status.mp.tolist() == rows["mp"].tolist()
    assert (status.hp.between(0, status.max_hp) & status.mp.between(0, status.max_mp)).all()
    assert fight.combat.now[0].living == (status.hp[:-1] > 0).sum()
    total = evaluate(game, "random", episodes=1, seed=seed).reward[0]
    assert fight.log.reward.sum() == pytest.approx(total)


def test_compiled_and_plain_python_agree(monkeypatch):
    fast = train(EXAMPLE, QLearning(), episodes=5, details=True)
    monkeypatch.setattr("numba.config.DISABLE_JIT", True)
    plain = train(EXAMPLE, QLearning(), episodes=5, details=True)
    assert (fast.q == plain.q).all() and fast.history.equals(plain.history)


@pytest.mark.parametrize(("turns", "speed"), [(1, 0), (2, 0), (1, 9)])
def test_a_boss_gets_its_extra_turn_by_chance(battle, turns, speed):
    game = battle(hero="5", ogre=f"{speed},,,,{turns},30%").replace(max_rounds=1)
    blows = (1 - evaluate(game, "aggressive", episodes=3000, details=True).hp_left) * 5
    assert set(blows.round()) == {turns, turns + 1}
    assert blows.mean() == pytest.approx(turns + 0.3, abs=0.03)


def test_regeneration_is_flat_and_stops_at_full(battle):
    game = battle(hero=",,,,3", ogre=",,,,,,7")
    assert hp(game, "Attack", "Attack") == [100 - 2 * 17, 1000 - 2 * 3]
    assert hp(battle(ogre=",,,,,,70"), "Attack") == [80, 1000]
    assert fought(game, "Attack").log.text.iloc[-1] == "ogre regains 7 HP, 997 HP left"


def test_a_fighter_can_start_with_a_status(battle):
    game = battle(ogre=",,,,,,,veil", statuses="veil,2,,,,50%")
    assert hp(game, "Attack", "Attack", "Attack")[1] == 1000 - 5 - 5 - 10
    assert replay(game, "aggressive").log.text[0] == "ogre now has veil"


@pytest.mark.parametrize(("move", "left"), [("Frost", 90), ("Flame", 80), ("Attack", 80)])
def test_a_status_can_resist_one_element(battle, move, left):
    skills = "Ward,aid,,0,,,,,ward\nFrost,magic,1,0,,,,ice\nFlame,magic,1,0,,,,fire"
    game = battle(skills, move=f"{move},1,first", statuses="ward,3,,,,50%,,,ice")
    assert hp(game, "Ward")[0] == left


@pytest.mark.parametrize(
    "healing",
    [
        {"ogre": ",,,,,,7"},
        {"skill": "Lick,heal,,0,,7", "move": "Lick,1,first"},
        {"ogre": ",,,,,,,troll", "statuses": "troll,99,,,,,0.7%"},
    ],
)
def test_the_recommended_rewards_pay_only_for_net_damage(battle, healing):
    roster = battle(**healing).roster
    game, _ = recommended(["hero"], roster=roster, max_rounds=3)
    played = evaluate(game, "aggressive", episodes=1, details=True).iloc[0]
    assert played.reward_damage + played.reward_boss_heals == pytest.approx(100 * 9 / 1000)


def test_a_skill_pays_its_own_reward_when_it_is_used(battle):
    game = battle("Hex,afflict,,15,,,,,hex", statuses="hex,3").replace(skill_rewards={"hex": 4})
    fight = Fight(game.replace(without_mp="lose_turn"))
    assert [fight.act(move) for move in ("Hex", "Hex")] == [4, -20]  # then it lacks the MP
    with pytest.raises(ValueError, match="Did you mean 'Hex'"):
        game.replace(skill_rewards={"Hexx": 1})


def test_one_reward_term_can_be_changed_alone():
    game, _ = recommended()
    assert game.with_rewards(buff=5).rewards == game.rewards.replace(buff=5)
    assert game.with_rewards({"buff": 5}) == game.with_rewards(buff=5)
    assert recommended(rewards={"buff": 5})[0] == game.with_rewards(buff=5)
    assert game.replace(rewards={"buff": 5}).rewards.damage == 50 != game.rewards.damage


def test_the_measures_of_roles_ignore_the_weights(battle):
    game = battle("Mend,heal,,5,all,1").replace(max_rounds=9, without_mp="lose_turn")
    for paid in (game, game.with_rewards(heal_low=0, wasted_heal=9, hero_falls=-3)):
        played = evaluate(paid, np.ones(game.n_states, int), episodes=1, details=True)
        # It heals at 100, 80, 61 and 42 HP, twice lacks the MP, and falls.
        assert roles(paid, played).iloc[0].to_dict() == pytest.approx(
            {"needed_heals": 1, "wasted_heals": 3, "deaths": 1, "hero's own skills": 4 / 6}
        )
