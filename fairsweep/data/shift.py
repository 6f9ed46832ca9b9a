"""What a model's training graph was like, and whether a graph to be scored is like it."""

import logging
import shlex
from collections.abc import Iterator, Sequence
from itertools import groupby
from typing import Literal, NamedTuple, Self

import numpy as np
from pydantic import BaseModel, FiniteFloat, NonNegativeInt

from fairsweep.components import NonNegative
from fairsweep.data.dataset import Dataset
from fairsweep.data.own.encoding import Encoding, Feature
from fairsweep.data.own.fitting import usual_range
from fairsweep.data.own.table import Table, key, listed
from fairsweep.errors import UserError

log = logging.getLogger(__name__)

Sign = Literal["empty", "unknown", "unusual", "extreme", "few_links", "no_attributes", "weights"]
LINKS, ATTRIBUTES = "links", "no_attributes"  # what `allow` takes besides the names of columns
CHANCE = 1e-6  # a share that people like those in training reach more often is never refused
PROFILED_ROWS = 10_000
# A share is refused once it has gone this part of the way from the training share to everyone.
MARGINS: dict[Sign, float] = {
    "empty": 0.25,
    "unknown": 0.25,
    "unusual": 0.5,
    "extreme": 0.05,
    "few_links": 0.25,
    "weights": 0.5,
    "no_attributes": 0.1,
}


class Finding(NamedTuple):
    subject: str  # a column, LINKS or ATTRIBUTES
    sign: Sign
    marked: np.ndarray  # for each node that could show the sign, whether it does
    what: str  # the marked nodes do this
    remedy: str


class Profile(BaseModel):
    """How often the training graph showed each sign of a faulty input."""

    ranges: dict[str, tuple[FiniteFloat, FiniteFloat]]  # by column, as the model sees its values
    degree: NonNegative  # the mean
    weights: tuple[FiniteFloat, FiniteFloat] | None = None  # the middle 95%, in the model's unit
    complete: bool  # whether every node had attributes
    counts: dict[Sign, dict[str, tuple[NonNegativeInt, NonNegativeInt]]] = {}  # with, without

    @classmethod
    def of(cls, dataset: Dataset) -> Self:
        encoding, rows = Encoding.model_validate(dataset.encoding), np.flatnonzero(dataset.observed)
        x = dataset.x[rows[:: 1 + len(rows) // PROFILED_ROWS]]
        ranges, empty = {}, {}
        for feature, values in zip(encoding.inputs, x.T, strict=True):
            if feature.kind == "number":
                ranges[feature.column] = usual_range(values, _seen(feature, feature.fill, encoding))
            if feature.marks_empty:
                empty[feature.column] = values > 0
        degree = 2 * dataset.adjacency.edges / dataset.adjacency.nodes
        profile = cls(ranges=ranges, degree=degree, complete=bool(dataset.observed.all()))
        weighted = []
        if (weights := dataset.adjacency.weights) is not None:
            weights = weights[dataset.adjacency.sources < dataset.adjacency.targets]
            low, high = np.quantile(weights, [0.025, 0.975], method="nearest").tolist()
            profile.weights = low, high
            weighted = [profile._weights(encoding, weights)]
        for found in (
            *weighted,
            *profile._of_columns(encoding, x, empty),
            _attributes(dataset.observed),
            profile._links(np.diff(dataset.adjacency.offsets) - 1),
        ):
            counts = int(found.marked.sum()), int((~found.marked).sum())
            profile.counts.setdefault(found.sign, {})[found.subject] = counts
        return profile

    def check_rows(
        self, encoding: Encoding, table: Table, x: np.ndarray, new: np.ndarray, allow: Sequence[str]
    ) -> None:
        """`x` encodes the table. Odd cells that are too few to be refused are named.

        The `new` rows are also judged alone, since the training table's would drown their faults.
        """
        features = [feature for feature in encoding.inputs if feature.is_attribute]
        empty = {
            column: table.is_empty(table.find(column, "the model"))
            for column in dict.fromkeys(feature.column for feature in features)
        }
        findings = list(self._of_columns(encoding, x, empty))
        added = self._of_columns(encoding, x[new], {c: cells[new] for c, cells in empty.items()})
        self._refuse(findings, list(added), table, allow)
        learnt_empty = {feature.column for feature in features if feature.marks_empty}
        for column, sign, marked, what, _ in findings:
            named = sign == "extreme" or (sign == "empty" and column not in learnt_empty)
            if named and marked.any():
                log.warning(
                    f"{table.name}, column {column}: these rows {what}, so their scores are in "
                    f"doubt: {listed(f'row {row}' for row in table.cells.index[marked])}."
                )

    def check_graph(
        self,
        encoding: Encoding,
        table: Table,
        observed: np.ndarray,
        degrees: np.ndarray | None,
        new: np.ndarray,
        allow: Sequence[str],
    ) -> None:
        """Nodes past the `new` marks are only named by edges. `degrees` is None if none matter."""
        expected = encoding.edge_only_nodes or not self.complete or ATTRIBUTES in allow
        if degrees is not None and len(observed) > len(new) and not expected:
            raise UserError(
                f"The edges name {len(observed) - len(new):,} people that {table.name} lacks. "
                "Everyone had attributes in training, so the scores of their neighbours would be "
                f"wrong. Add their rows. {overruling(table, [ATTRIBUTES])}"
            )
        findings = [_attributes(observed[: len(new)])]
        if degrees is not None:
            findings = [_attributes(observed), self._links(degrees)]
        added = [found._replace(marked=found.marked[: len(new)][new]) for found in findings]
        self._refuse(findings, added, table, allow)

    def check_weights(
        self,
        encoding: Encoding,
        table: Table,
        weights: np.ndarray,
        new: np.ndarray,
        allow: Sequence[str],
    ) -> None:
        """Of links, of which the `new` ones are also judged alone."""
        whole, added = (self._weights(encoding, each) for each in (weights, weights[new]))
        self._refuse([whole], [added], table, allow)

    def _refuse(
        self, whole: list[Finding], added: list[Finding], table: Table, allow: Sequence[str]
    ) -> None:
        allowed = set(map(key, allow))
        lines: dict[str, str] = {}
        for which, findings in (("", whole), ("new ", added)):
            for subject, sign, marked, what, remedy in findings:
                count, (shown, others) = int(marked.sum()), self.counts[sign][subject]
                usual = shown / max(1, shown + others)
                if (
                    key(subject) not in allowed
                    and count > len(marked) * (usual + MARGINS[sign] * (1 - usual))
                    and _chance(count, len(marked), shown, others) < CHANCE
                ):
                    of_graph = sign in ("few_links", "no_attributes", "weights")
                    where = "" if of_graph else f"Column {subject}: "
                    nodes = which + ("links" if sign == "weights" else "nodes")
                    lines.setdefault(
                        subject,
                        f"  {where}{count:,} of {len(marked):,} {nodes} {what}, where {usual:.0%} "
                        f"did in training. {remedy}",
                    )
        if lines:
            named = list(lines)[:20]
            opening = f"{table.name} is unlike the data that the model was trained on."
            raise UserError(
                "\n".join([opening, *(lines[name] for name in named), overruling(table, named)])
            )

    def _of_columns(
        self, encoding: Encoding, x: np.ndarray, empty: dict[str, np.ndarray]
    ) -> Iterator[Finding]:
        inputs = [(j, f) for j, f in enumerate(encoding.inputs) if f.is_attribute]
        for column, run in groupby(inputs, lambda pair: pair[1].column):
            positions, (first, *_) = zip(*run, strict=True)
            values, blank = x[:, positions[0]], empty.get(column, np.zeros(len(x), dtype=bool))
            yield Finding(column, "empty", blank, "are empty", "Fill in these cells.")
            if first.kind == "category":
                unknown = ~x[:, positions].any(1) & ~blank
                what = "hold a value that the model has not learnt"
                yield Finding(column, "unknown", unknown, what, "Check their spelling.")
            if first.kind == "number":  # not dates, as new people come later
                low, high = self.ranges[column]
                others = values[values != _seen(first, first.fill, encoding)]
                origin = first.centre / first.scale
                span = [first.scale * round(origin + end, 6) + 0 for end in (low, high)]
                what = "lie outside {:g} to {:g}".format(*(span if encoding.scale else (low, high)))
                unusual = (others < low) | (others > high)
                yield Finding(column, "unusual", unusual, what, "Check its unit.")
            if first.limits:
                extreme = _at_limits(first, values, encoding)
                what = "lie far outside the training values"
                yield Finding(column, "extreme", extreme, what, "Check its unit.")

    def _links(self, degrees: np.ndarray) -> Finding:
        what = f"have under half of the usual {self.degree:.1f} links"
        return Finding(LINKS, "few_links", degrees < self.degree / 2, what, "Give all their links.")

    def _weights(self, encoding: Encoding, weights: np.ndarray) -> Finding:
        assert self.weights
        (low, high), unit = self.weights, encoding.weighting.unit if encoding.weighting else 1
        what = f"weigh outside {low * unit:.5g} to {high * unit:.5g}"
        unusual = (weights < low) | (weights > high)
        return Finding(LINKS, "weights", unusual, what, "Check the unit of the weights.")


def extreme_nodes(dataset: Dataset) -> dict[str, np.ndarray]:
    """By column, the ids of the nodes whose values were cut back to its limits."""
    if not dataset.encoding:
        return {}
    encoding = Encoding.model_validate(dataset.encoding)
    found = {
        feature.column: dataset.ids[_at_limits(feature, values, encoding)]
        for feature, values in zip(encoding.inputs, dataset.x.T, strict=True)
        if feature.limits
    }
    return {column: ids for column, ids in found.items() if len(ids)}


def _chance(count: int, nodes: int, shown: int, others: int) -> float:
    """Of so many marked nodes or more. Training gave only a sample, which may have been small."""
    from scipy.stats import betabinom

    return float(betabinom.pmf(np.arange(count, nodes + 1), nodes, shown + 1, others + 1).sum())


def _at_limits(feature: Feature, values: np.ndarray, encoding: Encoding) -> np.ndarray:
    low, high = (_seen(feature, limit, encoding) for limit in feature.limits or ())
    return (values <= low) | (values >= high)


def _attributes(observed: np.ndarray) -> Finding:
    remedy = "Give their rows, with the model's columns filled in."
    return Finding(ATTRIBUTES, "no_attributes", ~observed, "have no attributes", remedy)


def _seen(feature: Feature, value: float, encoding: Encoding) -> float:
    """The value as it stands in the model's input."""
    return float(np.float32(feature.scaled(value) if encoding.scale else value))


def overruling(table: Table, subjects: list[str]) -> str:
    if table.dialect.prefix != "--":
        return f"If this is meant, pass allow={subjects}."
    return f"If this is meant, add: {shlex.join(f'--allow={subject}' for subject in subjects)}"
