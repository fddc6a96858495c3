import numpy as np


def double(pick, value=lambda present, old: old, ends=True):
    def answer(rewards, present, old, legal, done, gamma):
        future = value(present, old)[np.arange(len(rewards)), pick(present, old, legal).argmax(1)]
        return rewards + gamma * future * (1 - done * ends)

    return answer


def masked(present, old, legal):
    return present - 1e9 * ~legal


def by_sign(old, new, advantages, clip):
    scores = [
        gain * (min(ratio, 1 + clip) if gain > 0 else max(ratio, 1 - clip))
        for ratio, gain in zip(new / old, advantages, strict=True)
    ]
    return sum(scores) / len(scores)


WRONG = [
    ("dqn_targets", lambda r, ahead, done, g: r + g * ahead.max(axis=1), "After the end"),
    ("dqn_targets", lambda r, ahead, done, g: r + g * ahead.max() * ~done, "each row"),
    ("dqn_targets", lambda r, ahead, done, g: r + 0.9 * ahead.max(axis=1) * ~done, "random batch"),
    ("double_dqn_targets", double(lambda present, old, legal: old - 1e9 * ~legal), "plain DQN"),
    ("double_dqn_targets", double(lambda present, old, legal: present), "legal actions only"),
    ("double_dqn_targets", double(lambda present, old, legal: present * legal), "can still win"),
    ("double_dqn_targets", double(masked, lambda present, old: present), "old network value"),
    ("double_dqn_targets", lambda r, new, old, *rest: double(masked)(r, old, new, *rest), "Swap"),
    ("double_dqn_targets", double(masked, ends=False), "After the end"),
    ("clipped_score", lambda old, new, gain, clip: np.mean(new / old * gain), "Clip the ratio"),
    (
        "clipped_score",
        lambda old, new, gain, clip: np.mean(np.clip(new / old, 1 - clip, 1 + clip) * gain),
        "smaller of the two products",
    ),
    ("clipped_score", lambda old, new, gain, clip: by_sign(old, new, gain, 0.2), "random batch"),
    (
        "at_equal_time",
        lambda log, t: log[log.seconds <= t].groupby("seed").won.max().mean(),
        "peek",
    ),
    ("at_equal_time", lambda log, t: log[log.seconds <= t].won.mean(), "each seed once"),
    (
        "at_equal_time",
        lambda log, t: log[log.seconds < t].groupby("seed").won.last().mean(),
        "exactly the limit",
    ),
]
RIGHT = [
    ("dqn_targets", lambda r, ahead, done, g: r + g * ahead.max(axis=1) * ~done),
    (
        "dqn_targets",
        lambda r, ahead, done, g: [r[i] + (1 - done[i]) * g * max(ahead[i]) for i in range(len(r))],
    ),
    ("double_dqn_targets", double(masked)),
    ("clipped_score", by_sign),
    ("at_equal_time", lambda log, t: log[log.seconds <= t].groupby("seed").won.last().mean()),
]
HARMLESS = {}
