"""The state of a game in progress, as rows nested in one `World`."""

from typing import Annotated

from rlnotes._util.rows import Byte, Flags, Ints, Row, Rows

N_KINDS = 3  # a player's leaders are numbered player * N_KINDS + kind
N_ORDERS = 8  # that can be given; a command is kind * N_ORDERS + order
NO_ACTION = N_KINDS * N_ORDERS
FREE_HEXES = 9  # in each sixth of the map
MAX_PLAYERS, N_HEXES = 6, 61


class RuleNumbers(Row):
    """The numbers of data/thule/rules.toml, which explains each."""

    speed: int
    captain_level: int
    hunter_level: int
    warrior_level: int
    castle_strength: int
    invasion_rounds: int
    minion_price: int
    experience_a_level: int
    max_rounds: int
    run_speed: int
    threat_range: int
    search_range: int
    volley: int
    castle_decay: int
    start_villagers: int
    start_minions: int
    births: int
    forage_coins: int
    forage_experience: int
    warrior_experience: int
    trade_coins: int
    start_tax: int
    tax_step: int
    forests: int
    start_diplomacy: int
    friendly_from: int
    death_chance: float
    minion_chance: float


class GameStatus(Row):
    """The facts that belong to no one player or hex."""

    seed: int
    rng_1: int  # the two halves of the state of the rules' own generator
    rng_2: int
    layout: int  # which of the possible sets of lakes this game has
    round_number: int
    tax: int
    proposal: int  # this round's law, as a change in the tax
    turn: int  # the player who is to vote or command
    winner: int
    ending: int
    n_events: int  # rows of `events`
    reason: int  # for a script's latest command
    seat: int  # the player that the learner is, under `train` and `evaluate`
    own_script: int  # the script that votes for the learner
    voted: Byte  # whether the player whose turn it is has voted
    # Settings of `KingOfThule`:
    leaders: int
    detail: int
    absent_distance: int
    attack_margin: int
    reflexes: Byte
    summary: Byte
    anywhere: Byte
    votes_by_lot: Byte
    return_at_home: Byte


class Hex(Row):
    slot: int  # its place within its sixth of the map
    village: int  # that stands here
    land: int  # the village whose land it is
    lake: Byte
    forest: Byte


class Village(Row):
    place: int
    owner: int
    invader: int
    rounds_left: int
    villagers: int
    minions: int


class Clan(Row):
    """A player."""

    coins: int
    command: int  # its latest
    script: int
    alive: Byte
    vote: Byte
    gave_up: Byte


class Leader(Row):
    place: int
    level: int
    experience: int
    minions: int
    wounds: int
    order: int
    shaken: int  # how many ends of rounds must pass before it can act
    alive: bool


class StoredEvent(Row):
    """An `RoundEvent`, as `log_event` stores it."""

    round_number: int
    event: int
    who: int
    whom: int
    amount: int


class World(Row):
    # The board, which never changes
    n_players: int
    n_layouts: int
    neighbours: Annotated[Ints, int, N_HEXES, 6]  # each hex's neighbours
    distances: Annotated[Ints, int, N_HEXES, N_HEXES]  # the distance as the crow flies
    by_distance: Annotated[Ints, int, N_HEXES, N_HEXES]  # for each hex, all hexes, nearest first
    lakes: Annotated[Ints, int, FREE_HEXES]  # for each layout, where in a sixth the lake is
    paths: Annotated[Ints, int, FREE_HEXES, N_HEXES, N_HEXES]  # for each layout, the shortest
    rules: RuleNumbers
    # The position
    now: GameStatus
    hexes: Annotated[Rows[Hex], Hex, N_HEXES]
    villages: Annotated[Rows[Village], Village, MAX_PLAYERS]
    players: Annotated[Rows[Clan], Clan, MAX_PLAYERS]
    leaders: Annotated[Rows[Leader], Leader, MAX_PLAYERS * N_KINDS]
    diplomacy: Annotated[Ints, int, MAX_PLAYERS, MAX_PLAYERS]
    events: Annotated[Rows[StoredEvent], StoredEvent, 400]  # of the latest round, for compiled play
    # Scratch
    shuffled: Annotated[Ints, int, MAX_PLAYERS * N_KINDS]
    substates: Annotated[Ints, int, 64]
    # Flags are bytes, as numba cannot nest an array of bool, and come last to keep rows aligned.
    known: Annotated[Flags, Byte, MAX_PLAYERS, N_HEXES]  # the hexes that each player has seen
    traded: Annotated[Flags, Byte, MAX_PLAYERS, MAX_PLAYERS]  # in this round
    legal: Annotated[Flags, Byte, NO_ACTION + 1]  # as `update_legal` left it
