"""How far each column, and the neighbours, moved a person's score."""

from collections.abc import Iterator

import numpy as np

from fairsweep.explanations.probes import Probe
from fairsweep.explanations.reference import Reference

VALUES_AT_ONCE = 2**22  # features and links of the people asked about in one scoring


def of_columns(
    probe: Probe, reference: Reference, rows: np.ndarray, scores: np.ndarray, most: int
) -> Iterator[tuple[slice, np.ndarray]]:
    """For some of `rows` at a time and each column: the score less that with typical values there.

    Where the scorer has leads, each person's `most` likeliest columns are tried. Others count zero.
    """
    columns, features = reference.columns, len(reference.mean)
    costs = features + np.diff(probe.nodes.adjacency.offsets)[rows].astype(np.int64)
    graph = probe.x.size + probe.nodes.adjacency.entries if probe.scorer.reads_edges else 0
    room = max(VALUES_AT_ONCE, 2 * graph)  # each scoring also pays for the graph itself
    for block in _blocks(costs, room // 2):
        people, effects = rows[block], np.zeros((len(rows[block]), len(columns)))
        tried = _tried(probe, reference, people, most) & probe.nodes.observed[people, None]
        for questions in _packed(_questions(probe, reference, people, tried), costs[block], room):
            asked = np.concatenate([who for who, _, _ in questions])
            own, start = probe.x[people[asked]], 0
            for who, column, value in questions:
                changed = own[start : (start := start + len(who))]
                changed[:, columns[column].features] = columns[column].values[value]
            moved = scores[block][asked] - probe.score(people[asked], own, probe.x)
            for who, column, value in questions:
                part, moved = moved[: len(who)], moved[len(who) :]
                effects[who, column] += columns[column].weights[value] * part
        yield block, effects


def of_neighbours(
    probe: Probe, reference: Reference, rows: np.ndarray, scores: np.ndarray
) -> np.ndarray:
    """The score less that among average neighbours, plus what the links do for an average person.

    The person's own values have no part in the second term, although links may weaken them.
    """
    if not (probe.scorer.reads_edges or reference.structure):
        return np.zeros(len(rows))
    average, own = np.tile(reference.mean, (len(probe.x), 1)), probe.x[rows]
    own[:, reference.structure] = reference.mean[reference.structure]
    effects = scores - probe.score(rows, own, average).astype(float)
    if (usual := probe.in_typical_graph(rows, reference.mean, reference.degree)) is not None:
        effects += probe.score(rows, average[rows], average) - usual
    return effects


Question = tuple[np.ndarray, int, int]  # who, which column, and which of its typical values


def _tried(probe: Probe, reference: Reference, rows: np.ndarray, most: int) -> np.ndarray:
    columns = reference.columns
    leads = probe.leads(rows, reference.mean) if len(columns) > most else None
    if leads is None:
        return np.ones((len(rows), len(columns)), dtype=bool)
    sizes = np.abs(np.column_stack([leads[:, column.features].sum(1) for column in columns]))
    tried = np.zeros(sizes.shape, dtype=bool)
    np.put_along_axis(tried, np.argsort(-sizes, 1, kind="stable")[:, :most], True, 1)
    return tried & (sizes > 0)


def _questions(
    probe: Probe, reference: Reference, rows: np.ndarray, tried: np.ndarray
) -> Iterator[Question]:
    """Nobody is asked about a value that they have."""
    for index in np.flatnonzero(tried.any(0)).tolist():
        column, who = reference.columns[index], np.flatnonzero(tried[:, index])
        own = probe.x[rows[who, None], column.features]
        for value, typical in enumerate(column.values):
            if len(others := who[(own != typical).any(1)]):
                yield others, index, value


def _packed(
    questions: Iterator[Question], costs: np.ndarray, room: int
) -> Iterator[list[Question]]:
    pack: list[Question] = []
    used = 0
    for question in questions:
        cost = int(costs[question[0]].sum())
        if pack and used + cost > room:
            yield pack
            pack, used = [], 0
        pack.append(question)
        used += cost
    if pack:
        yield pack


def _blocks(costs: np.ndarray, room: int) -> Iterator[slice]:
    starts = np.flatnonzero(np.diff(costs.cumsum() // room, prepend=-1)).tolist()
    return map(slice, starts, [*starts[1:], len(costs)])
