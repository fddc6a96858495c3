"""Problems with published answers, written as tables without any help from the package."""

import itertools

from rlnotes import TableGame

STEPS = [(-1, 0), (0, 1), (1, 0), (0, -1)]


def grid_table(height, width, move):
    """`move(cell, action)` lists (chance, cell, reward, done)."""
    return [
        [
            [(p, r * width + c, reward, done) for p, (r, c), reward, done in move(cell, action)]
            for action in range(4)
        ]
        for cell in itertools.product(range(height), range(width))
    ]


def five_by_five():
    def move(cell, action):
        if cell in ((0, 1), (0, 3)):
            return [(1, (4, 1), 10, False) if cell == (0, 1) else (1, (2, 3), 5, False)]
        r, c = cell[0] + STEPS[action][0], cell[1] + STEPS[action][1]
        return [(1, (r, c), 0, False) if 0 <= r < 5 and 0 <= c < 5 else (1, cell, -1, False)]

    return grid_table(5, 5, move)


def windy():
    wind = [0, 0, 0, 1, 1, 1, 2, 2, 1, 0]

    def move(cell, action):
        r = min(max(cell[0] + STEPS[action][0] - wind[cell[1]], 0), 6)
        c = min(max(cell[1] + STEPS[action][1], 0), 9)
        return [(1, (r, c), -1, (r, c) == (3, 7))]

    return TableGame(grid_table(7, 10, move), start=30)


def four_by_three():
    exits = {(0, 3): 1, (1, 3): -1}

    def move(cell, action):
        outcomes = []
        for p, turn in ((0.8, 0), (0.1, 1), (0.1, 3)):
            dr, dc = STEPS[(action + turn) % 4]
            to = cell[0] + dr, cell[1] + dc
            if to == (1, 1) or not (0 <= to[0] < 3 and 0 <= to[1] < 4):
                to = cell
            outcomes.append((p, to, -0.04 + exits.get(to, 0), to in exits))
        return outcomes

    return TableGame(grid_table(3, 4, move), start=8)


def gambler(heads=0.25, goal=100):
    table = {
        capital: {
            stake: [
                (heads, capital + stake, capital + stake == goal, capital + stake == goal),
                (1 - heads, capital - stake, 0, capital == stake),
            ]
            for stake in range(1, min(capital, goal - capital) + 1)
        }
        for capital in range(goal + 1)
    }
    return TableGame(table, start=range(1, goal))


def tic_tac_toe():
    """Each position is seen by the player to move, as (own squares, the other's)."""
    lines = [set(map(int, s)) for s in ["012", "345", "678", "036", "147", "258", "048", "246"]]
    positions, table = [(frozenset(), frozenset())], []
    numbers = {positions[0]: 0}
    for own, other in positions:
        table.append({})
        if any(line <= other for line in lines):
            continue
        for square in set(range(9)) - own - other:
            after = other, own | {square}
            if after not in numbers:
                numbers[after] = len(positions)
                positions.append(after)
            won = any(line <= after[1] for line in lines)
            table[-1][square] = [(1, numbers[after], won, won or len(own | other) == 8, True)]
    return table


def pig(goal=100):
    """A state is (own score, the other's, this turn's total). A win pays 1, so a loss costs 1."""
    states = [(i, j, k) for i in range(goal) for j in range(goal) for k in range(goal - i)]
    number = {state: n for n, state in enumerate(states)}

    def actions(i, j, k):
        roll = [(1 / 6, number[j, i, 0], 0, False, True)]
        for die in range(2, 7):
            won = i + k + die >= goal
            roll.append((1 / 6, 0 if won else number[i, j, k + die], won, won))
        return [roll, [(1, number[j, i + k, 0], 0, False, True)]] if k else [roll]

    return [actions(*state) for state in states]
