"""What a game in progress is made of. Every rule takes the one row that holds it all, as `g`."""

from typing import Annotated

from rlnotes._util.rows import Byte, Flags, Ints, Row, Rows

KINDS = 3  # a player's leaders are numbered player * KINDS + kind
ORDERS = 8  # that can be given; a command is kind * ORDERS + order
NO_ACTION = KINDS * ORDERS
FREE_HEXES = 9  # in each sixth of the map
_SEATS, _HEXES = 6, 61


class Rules(Row):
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


class Now(Row):
    seed: int
    die_1: int
    die_2: int
    layout: int
    round_number: int
    tax: int
    proposal: int  # this round's law, as a change in the tax
    turn: int
    winner: int
    ending: int
    logged: int  # rows of `events`
    reason: int  # for a script's latest command
    seat: int  # the learner's
    own_script: int  # which votes for it
    voted: Byte  # whether the player whose turn it is has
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


class Player(Row):
    coins: int
    command: int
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
    shaken: int
    alive: bool


class Line(Row):
    """One of the log's."""

    round_number: int
    event: int
    who: int
    whom: int
    amount: int


class World(Row):
    # The board, which never changes
    seats: int
    layouts: int
    sides: Annotated[Ints, int, _HEXES, 6]  # each hex's neighbours
    apart: Annotated[Ints, int, _HEXES, _HEXES]  # the distance as the crow flies
    by_distance: Annotated[Ints, int, _HEXES, _HEXES]  # for each hex, all hexes, nearest first
    lakes: Annotated[Ints, int, FREE_HEXES]  # for each layout, where in a sixth the lake is
    paths: Annotated[Ints, int, FREE_HEXES, _HEXES, _HEXES]  # for each layout, the shortest
    rules: Rules
    # The position
    now: Now
    hexes: Annotated[Rows[Hex], Hex, _HEXES]
    villages: Annotated[Rows[Village], Village, _SEATS]
    players: Annotated[Rows[Player], Player, _SEATS]
    leaders: Annotated[Rows[Leader], Leader, _SEATS * KINDS]
    diplomacy: Annotated[Ints, int, _SEATS, _SEATS]
    events: Annotated[Rows[Line], Line, 400]  # of the latest round
    # Scratch
    drawn: Annotated[Ints, int, _SEATS * KINDS]
    senses: Annotated[Ints, int, 64]
    # Flags are bytes, as numba cannot nest an array of bool, and come last to keep rows aligned.
    known: Annotated[Flags, Byte, _SEATS, _HEXES]
    traded: Annotated[Flags, Byte, _SEATS, _SEATS]
    legal: Annotated[Flags, Byte, NO_ACTION + 1]
