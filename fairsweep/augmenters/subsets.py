"""Random subsets of exact sizes, drawn 64 entries at a time."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from fairsweep.graph.compiled import POSITIONS, compiled

Word = np.uint64  # Numba turns a mix of signed and unsigned integers into floats
WORDS = "uint64[::1]"
DIGITS = 16  # binary ones, of a coin's odds
DE_BRUIJN = 0x03F79D71B4CB0A89  # times a single bit, its top six bits tell which bit that was
PLACES = np.argsort([DE_BRUIJN << place >> 58 & 63 for place in range(64)])


class Subsets:
    def __init__(self, pools: Sequence[np.ndarray], entries: int) -> None:
        """The pools hold 32-bit positions below `entries`, and share none."""
        self.pools, self.members = pools, []
        for pool in pools:
            flags = np.zeros(entries + -entries % 64, dtype=bool)
            flags[pool] = True
            self.members.append(np.packbits(flags, bitorder="little").view("<u8"))

    def draw(self, rng: np.random.Generator, counts: Sequence[int]) -> np.ndarray:
        """So many of each pool, every such set being equally likely, in ascending order."""
        marks = np.zeros_like(self.members[0])
        for pool, members, count in zip(self.pools, self.members, counts, strict=True):
            if not 0 <= count <= len(pool):
                raise ValueError(f"cannot draw {count} of {len(pool)} entries")
            if count == len(pool):
                marks |= members
            elif count:
                marks |= _choose(pool, members, count, rng.bit_generator.random_raw())
        return _positions(marks, sum(counts))


@compiled(POSITIONS, WORDS, "int64", "uint64")
def _choose(pool: np.ndarray, members: np.ndarray, count: int, seed: Any) -> np.ndarray:
    """Toss a coin for each member, then add or remove members at random until there are `count`.

    No step tells one member from another, so all sets of that size are equally likely.
    """

    def random(index: int) -> Any:  # SplitMix64 (Steele et al., 2014)
        bits = seed + Word(index) * Word(0x9E3779B97F4A7C15)
        bits = (bits ^ bits >> Word(30)) * Word(0xBF58476D1CE4E5B9)
        bits = (bits ^ bits >> Word(27)) * Word(0x94D049BB133111EB)
        return bits ^ bits >> Word(31)

    marks, odds = np.zeros(len(members), Word), (count << DIGITS) // len(pool)
    for digit in range(DIGITS):  # "and" halves a bit's odds, and "or" then adds a half
        for at in range(len(marks)):
            fair = random(digit * len(marks) + at)
            marks[at] = marks[at] | fair if odds >> digit & 1 else marks[at] & fair
    surplus, drawn = -count, DIGITS * len(marks)
    for at in range(len(marks)):
        marks[at] = bits = marks[at] & members[at]
        while bits:
            bits &= bits - Word(1)
            surplus += 1
    while surplus:
        entry = pool[random(drawn) % Word(len(pool))]
        bit, drawn = Word(1) << Word(entry & 63), drawn + 1
        if bool(marks[entry >> 6] & bit) == (surplus > 0):
            marks[entry >> 6] ^= bit
            surplus -= 1 if surplus > 0 else -1
    return marks


@compiled(WORDS, "int64")
def _positions(marks: np.ndarray, count: int) -> np.ndarray:
    positions, found = np.empty(count, dtype=np.int32), Word(0)
    for at, bits in enumerate(marks):
        while bits:
            positions[found] = 64 * at + PLACES[(bits & -bits) * Word(DE_BRUIJN) >> Word(58)]
            found += Word(1)
            bits &= bits - Word(1)
    return positions
