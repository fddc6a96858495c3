"""Random numbers from `rng`, `np.random` and `random`: the very ones that Python would draw."""

import random
from typing import Any

import numpy as np
from numba.np.random.random_methods import buffered_bounded_lemire_uint32

from rlnotes._compile.subset.arrays import as_array, require_equal
from rlnotes._compile.subset.iterators import item_at
from rlnotes._compile.subset.kinds import (
    Generator,
    Indexable,
    Int,
    Numbers,
    Range,
    Real,
    Shape,
)
from rlnotes._compile.subset.registry import Uncertain, allow, implements, jitable

# ruff: noqa: NPY002  (the global generator is what is being supported)

Options = Int | Numbers | Range


@jitable
def _checked_width(low: Any, high: Any) -> Any:
    if not 0 < high - low < 2**31:
        raise Uncertain("a random number was drawn from an empty or a very wide range")
    return high - low


@implements("options")
def _options(count: Int) -> Any:
    return range(count)


@implements("options")
def _listed_options(options: Range | Indexable) -> Any:
    return options


@jitable
def _pick_weighted(options: Any, p: Any, uniform: float) -> Any:
    probabilities, total = as_array(p), 0.0
    require_equal(len(probabilities), len(options))
    for probability in probabilities:
        total += probability if probability >= 0 else np.nan
    if not abs(total - 1) < 1e-8:
        raise Uncertain("the probabilities of a choice add up to 1 only roughly")
    index, cumulative = 0, 1.0 * probabilities[0]
    while cumulative / total <= uniform:
        index += 1
        cumulative += probabilities[index]
    return item_at(options, index)


# rng


@implements(".random")
def _random(rng: Generator) -> Any:
    return rng.random()


@implements(".random")
def _random_array(rng: Generator, size: Shape) -> Any:
    return rng.random(size)


@implements(".uniform")
def _uniform(rng: Generator, low: Real = 0.0, high: Real = 1.0) -> Any:
    return low + _checked_width(low, high) * rng.random()


@implements(".uniform")
def _uniform_array(rng: Generator, low: Real = 0.0, high: Real = 1.0, size: Shape = 1) -> Any:
    return low + _checked_width(low, high) * rng.random(size)


@jitable
def _checked_scale(scale: Any) -> Any:
    if scale < 0:
        raise ValueError
    return scale


@implements(".normal")
def _normal(rng: Generator, loc: Real = 0.0, scale: Real = 1.0) -> Any:
    return loc + _checked_scale(scale) * rng.standard_normal()


@implements(".normal")
def _normal_array(rng: Generator, loc: Real = 0.0, scale: Real = 1.0, size: Shape = 1) -> Any:
    return loc + _checked_scale(scale) * rng.standard_normal(size)


allow([".standard_normal"], Generator)
allow([".standard_normal"], Generator, Shape)


@implements(".integers")
def _integers(rng: Generator, low: Int, high: Int) -> Any:
    """numba's own allocates an array for each draw."""
    last = np.uint32(_checked_width(low, high) - 1)
    return low + (np.int64(buffered_bounded_lemire_uint32(rng.bit_generator, last)) if last else 0)


@implements(".integers")
def _integers_below(rng: Generator, low: Int) -> Any:
    return _integers(rng, 0, low)


@implements(".integers")
def _integers_array(rng: Generator, low: Int, high: Int, size: Shape) -> Any:
    return rng.integers(low, low + _checked_width(low, high), size)


@implements(".integers")
def _integers_array_below(rng: Generator, low: Int, high: None = None, size: Shape = 1) -> Any:
    return _integers(rng, 0, low, size)


@implements(".choice")
def _choice(rng: Generator, a: Options) -> Any:
    return item_at(_options(a), _integers(rng, len(_options(a))))


@implements(".choice")
def _weighted_choice(rng: Generator, a: Options, size: None = None, p: Numbers = None) -> Any:
    return _pick_weighted(_options(a), p, rng.random())


# np.random. numba keeps a copy of this generator, and of the next, for each thread.

allow([np.random.random, np.random.rand, np.random.randn, np.random.random_sample, random.random])
allow([np.random.random, np.random.random_sample], Shape)
allow([np.random.rand, np.random.randn], Int)
allow([np.random.rand, np.random.randn], Int, Int)


@implements(np.random.seed)
def _seed(seed: Int) -> None:
    if not 0 <= seed < 2**32:
        raise ValueError
    np.random.seed(seed)


@implements(np.random.uniform)
def _global_uniform(low: Real = 0.0, high: Real = 1.0) -> Any:
    return low + _checked_width(low, high) * np.random.random()


@implements(np.random.uniform)
def _global_uniform_array(low: Real = 0.0, high: Real = 1.0, size: Shape = 1) -> Any:
    return low + _checked_width(low, high) * np.random.random(size)


@implements(np.random.normal)
def _global_normal(loc: Real = 0.0, scale: Real = 1.0) -> Any:
    return loc + _checked_scale(scale) * np.random.randn()


@implements(np.random.randint)
def _global_integers(low: Int, high: Int) -> Any:
    return low + np.random.randint(0, _checked_width(low, high))


@implements(np.random.randint)
def _global_integers_below(low: Int) -> Any:
    return _global_integers(0, low)


@implements(np.random.binomial)
def _global_bernoulli(n: Int, p: Real) -> Any:
    uniform, likelier = np.random.random(), max(p, 1 - p)
    if n != 1 or not 0 < p < 1 or min(abs(uniform - likelier), 1 - uniform) < 1e-12:
        raise Uncertain("np.random.binomial is compiled only as one toss of a coin")
    return int((uniform > likelier) == (p <= 0.5))


@implements(np.random.choice)
def _global_choice(a: Options) -> Any:
    return item_at(_options(a), _global_integers(len(_options(a))))


@implements(np.random.choice)
def _global_weighted_choice(a: Options, size: None = None, p: Numbers = None) -> Any:
    return _pick_weighted(_options(a), p, np.random.random())


# random


@implements(random.uniform)
def _python_uniform(a: Real, b: Real) -> Any:
    return a + (b - a) * random.random()


@implements(random.randrange)
def _python_range(start: Int, stop: Int) -> Any:
    return start + random.randrange(_checked_width(start, stop))


@implements(random.randrange)
def _python_range_below(start: Int) -> Any:
    return _python_range(0, start)


@implements(random.randint)
def _python_integer(a: Int, b: Int) -> Any:
    return _python_range(a, b + 1)


@implements(random.choice)
def _python_choice(seq: Indexable | Range) -> Any:
    return item_at(seq, _python_range(len(seq)))
