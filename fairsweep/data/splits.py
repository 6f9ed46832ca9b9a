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


def random_split(labels: np.ndarray, train: float, val: float, seed: int) -> np.ndarray:
    """The given shares of the labelled nodes train and validate; the rest test."""
    split = np.full(len(labels), NONE, dtype=np.int8)
    rows = np.random.default_rng(seed).permutation(np.flatnonzero(labels != UNKNOWN))
    cuts = [round(share * len(rows)) for share in (train, train + val)]
    for part, chosen in enumerate(np.split(rows, cuts)):
        split[chosen] = part
    return split
