"""The typical person of a model's training data, against whom people's columns are weighed."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import NamedTuple, Self

import numpy as np

from fairsweep.data.own.encoding import Encoding, Feature

MOST_VALUES = 8  # of a category, the commonest


class Column(NamedTuple):
    """A column of the user's table, with values that real people have.

    A mean would not do: to a tree, a third of an indicator is as much as all of it.
    """

    name: str
    features: np.ndarray  # their positions
    values: np.ndarray  # typical ones x features
    weights: np.ndarray  # of those values, summing to one


@dataclass(frozen=True, eq=False)
class Reference:
    columns: Sequence[Column]
    mean: np.ndarray  # of the features, which is what neighbours have on average
    degree: float | None  # the mean number of links, if the model knows it
    structure: list[int] = field(default_factory=list)  # features that are the neighbours' doing

    @classmethod
    def of(cls, encoding: Encoding, mean: np.ndarray, degree: float | None) -> Self:
        features, positions = encoding.inputs, defaultdict(list)
        for position, feature in enumerate(features):
            name = group_name(encoding) if feature.kind == "group" else feature.column
            if feature.kind != "structure":
                positions[name].append(position)
        columns = [
            _column(name, at, *_typical([features[i] for i in at], mean[at], encoding.scale))
            for name, at in positions.items()
        ]
        return cls(columns, mean, degree, encoding.structure)

    @classmethod
    def of_features(cls, names: Sequence[str], mean: np.ndarray, degree: float | None) -> Self:
        """For data that came from no table."""
        columns = [_column(name, [at], [[mean[at]]], [1]) for at, name in enumerate(names)]
        return cls(columns, mean, degree)


def group_name(encoding: Encoding) -> str:
    return " & ".join(attribute.column for attribute in encoding.sensitive)


def _column(name: str, features: list[int], values: object, weights: object) -> Column:
    shares = np.array(weights, dtype=float)
    return Column(name, np.array(features), np.array(values, np.float32), shares / shares.sum())


def _typical(features: list[Feature], mean: np.ndarray, scale: bool) -> tuple[object, object]:
    """A category's values by their shares. A quantity's median, and that it is not empty."""
    first = features[0]
    if first.kind in ("category", "group", "empty"):
        shares = np.append(mean, 1 - mean.sum(dtype=float))  # the last is none of them
        common = np.argsort(-shares, kind="stable")[:MOST_VALUES]
        common = common[shares[common] > 1e-5]
        return np.eye(len(shares), len(mean))[common], shares[common]
    values, weights = np.array([first.fill]), [1.0]
    if (other := _other_end(first)) is not None:
        average = mean[0] * first.scale + first.centre if scale else mean[0]
        share = np.clip((average - first.fill) / (other - first.fill), 0, 1)
        values, weights = np.array([first.fill, other]), [1 - share, share]
    return np.outer(first.scaled(values) if scale else values, np.eye(1, len(features))), weights


def _other_end(feature: Feature) -> float | None:
    """If the median is one end of the range, as in yes or no. Alone, it would miss most people."""
    if feature.kind == "boolean":
        return 1 - feature.fill if feature.fill in (0, 1) else None
    if feature.limits is None:
        return None
    below, above = feature.limits  # each lies a whole range beyond its end
    low, high = (2 * below + above) / 3, (below + 2 * above) / 3
    near = 1e-9 * (high - low)
    return high if feature.fill <= low + near else low if feature.fill >= high - near else None
