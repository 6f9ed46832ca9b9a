"""Assign labelled nodes to train, validation and test."""

import random

import numpy as np

from fairsweep.data.dataset import SPLITS, UNKNOWN

TRAIN, VAL, TEST, NONE = range(len(SPLITS))


def budget_split(labels: np.ndarray, budget: int, seed: int) -> np.ndarray:
    """NIFTY's split: per class, up to half the budget trains, and the last quarters evaluate."""
    split = np.full(len(labels), NONE, dtype=np.int8)
    shuffler = random.Random(seed)
    for label in (0, 1):
        rows = np.flatnonzero(labels == label).tolist()
        shuffler.shuffle(rows)
        half, three_quarters = len(rows) // 2, len(rows) * 3 // 4
        split[rows[: min(half, budget // 2)]] = TRAIN
        split[rows[half:three_quarters]] = VAL
        split[rows[three_quarters:]] = TEST
    return split


def pooled_split(labels: np.ndarray, budget: int, seed: int, *, use_all: bool) -> np.ndarray:
    """FairGNN's split: of all labelled nodes the budget trains, and the last quarters evaluate.

    With `use_all`, validation and test share all that does not train.
    """
    split = np.full(len(labels), NONE, dtype=np.int8)
    rows = np.flatnonzero(labels != UNKNOWN).tolist()
    random.Random(seed).shuffle(rows)
    count, train = len(rows), min(len(rows) // 2, budget)
    val, test = (train, (train + count) // 2) if use_all else (count // 2, count * 3 // 4)
    split[rows[:train]], split[rows[val:test]], split[rows[test:]] = TRAIN, VAL, TEST
    return split


def random_split(labels: np.ndarray, train: float, val: float, seed: int) -> np.ndarray:
    """The given shares of the labelled nodes train and validate; the rest test."""
    split = np.full(len(labels), NONE, dtype=np.int8)
    rows = np.random.default_rng(seed).permutation(np.flatnonzero(labels != UNKNOWN))
    cuts = [round(share * len(rows)) for share in (train, train + val)]
    for part, chosen in enumerate(np.split(rows, cuts)):
        split[chosen] = part
    return split


def stratified_split(
    labels: np.ndarray, groups: np.ndarray, train: float, val: float, seed: int
) -> np.ndarray:
    """Split each group by the given shares, with each label spread evenly over the parts.

    A group of three or more labelled nodes reaches every part.
    """
    split = np.full(len(labels), NONE, dtype=np.int8)
    shuffled = np.random.default_rng(seed).permutation(np.flatnonzero(labels != UNKNOWN))
    for group in np.unique(groups[shuffled]):
        rows = shuffled[groups[shuffled] == group]
        place = np.empty(len(rows))
        for members in labels[rows] == np.unique(labels[rows])[:, None]:
            place[members] = (np.arange(members.sum()) + 0.5) / members.sum()
        first = max(1, min(round(train * len(rows)), len(rows) - 2))
        second = max(first + 1, min(round((train + val) * len(rows)), len(rows) - 1))
        for part, chosen in enumerate(
            np.split(rows[place.argsort(kind="stable")], [first, second])
        ):
            split[chosen] = part
    return split
