from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

from tests.graphs import on_cpu, small_dataset


def groups_in(x, dataset):
    return (
        x[:, dataset.sensitive_columns].numpy() @ np.arange(1, len(dataset.group_names))
    ).round()


@pytest.mark.parametrize("count", [2, 3, 5])
def test_flipping_moves_known_nodes_to_any_other_group_and_changes_nothing_else(count):
    dataset = small_dataset(nodes=600, groups=count, unknown=20)
    flipped = on_cpu(dataset).flipped(np.random.default_rng(0))
    moves = set(zip(dataset.groups[20:], groups_in(flipped, dataset)[20:], strict=True))
    assert moves == {(a, b) for a in range(count) for b in range(count) if a != b}
    np.testing.assert_array_equal(flipped[:20], dataset.x[:20])
    np.testing.assert_array_equal(flipped[:, :6], dataset.x[:, :6])


def test_nothing_flips_when_the_group_is_not_a_feature():
    dataset = replace(small_dataset(), sensitive_columns=[])
    np.testing.assert_array_equal(on_cpu(dataset).flipped(np.random.default_rng(0)), dataset.x)


def test_an_entry_is_same_group_only_when_both_groups_are_known():
    dataset = small_dataset(groups=3, unknown=40)
    ends = dataset.groups[np.stack([dataset.adjacency.sources, dataset.adjacency.targets])].T
    same, cross = on_cpu(dataset).pools
    assert set(map(tuple, ends[same])) == {(0, 0), (1, 1), (2, 2)}
    assert {(a, b) for a, b in ends[cross] if a == b} == {(-1, -1)}
    assert sorted([*same, *cross]) == list(range(len(ends)))


@pytest.mark.parametrize("count", [2, 4])
def test_correlations_are_the_largest_spearman_with_any_group(count):
    dataset = small_dataset(groups=count, unknown=15)
    dataset.x[:, 1], dataset.x[:, 2] = dataset.x[:, 1].round(), 7  # ties, and a constant
    table = pd.DataFrame(np.column_stack([dataset.x[15:, :6], np.eye(count)[dataset.groups[15:]]]))
    expected = table.corr("spearman").iloc[:6, 6:].abs().max(axis=1)
    np.testing.assert_allclose(on_cpu(dataset).correlations, [*expected, *[np.nan] * (count - 1)])
