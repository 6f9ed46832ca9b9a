"""Choose entries to drop, in time proportional to how many are chosen."""

import math

import numpy as np


def subset(rng: np.random.Generator, pool: np.ndarray, count: int) -> np.ndarray:
    """Exactly `count` members of `pool`, every such set being equally likely, in pool order.

    Geometric gaps give an independent coin per member without tossing each one. The coins are
    slightly generous, and the surplus is thinned at random.
    """
    if count in (0, len(pool)):
        return pool[:count]
    expected = count + 3 * math.sqrt(count) + 3
    chosen = np.arange(len(pool)) if expected >= len(pool) else np.arange(0)
    while len(chosen) < count:
        words = rng.integers(2**64, size=int(expected / 2 + 2 * expected**0.5), dtype=np.uint64)
        gaps = words.view(np.uint32).astype(np.float32)  # two uniform numbers per word
        gaps += 0.5
        gaps *= 2**-32
        np.log(gaps, out=gaps)
        gaps *= 1 / math.log1p(-expected / len(pool))
        places = gaps.astype(np.int64)
        places[1:] += 1
        places.cumsum(out=places)
        if places[-1] >= len(pool):
            chosen = places[: places.searchsorted(len(pool))]
    surplus = rng.choice(len(chosen), len(chosen) - count, replace=False, shuffle=False)
    return pool.take(np.delete(chosen, surplus))


def from_pools(
    rng: np.random.Generator, pools: tuple[np.ndarray, np.ndarray], counts: tuple[int, int]
) -> np.ndarray:
    return np.concatenate([subset(rng, *draw) for draw in zip(pools, counts, strict=True)])
