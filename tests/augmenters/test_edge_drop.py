from collections import Counter

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.stats import chisquare

from fairsweep.augmenters.fairdrop import FairDrop
from fairsweep.augmenters.perturbation import Perturbation
from fairsweep.augmenters.subsets import Subsets
from fairsweep.graph.graph import Graph
from tests.graphs import load, on_cpu
from tests.replaying import KERNELS


@pytest.fixture(scope="module")
def graph():
    return on_cpu(load("dataset.homophily=0.6"))


def same_group(graph):
    adjacency = graph.structure.adjacency
    return graph.groups[adjacency.sources] == graph.groups[adjacency.targets]


def dropped(graph, rate, delta, seed=0):
    rng = np.random.default_rng(seed)
    return Perturbation(
        graph, rng, edge_drop_rate=rate, attribute_rate=0, delta=delta
    ).dropout.dropped()


@given(st.integers(1, 3000), st.tuples(st.floats(0, 1), st.floats(0, 1)), st.integers(0, 100))
def test_a_draw_has_exactly_its_count_of_each_pool(entries, shares, seed):
    rng = np.random.default_rng(seed)
    kinds = rng.integers(3, size=entries)
    pools = [np.flatnonzero(kinds == kind).astype(np.int32) for kind in (0, 1)]
    counts = [round(share * len(pool)) for share, pool in zip(shares, pools, strict=True)]
    chosen = Subsets(pools, entries).draw(rng, counts)
    assert np.bincount(kinds[chosen], minlength=3).tolist() == [*counts, 0]
    assert (np.diff(chosen) > 0).all()


@pytest.mark.parametrize("count", [2, 12])
def test_every_subset_is_equally_likely(count):
    rng, subsets = np.random.default_rng(0), Subsets([16 * np.arange(14, dtype=np.int32)], 220)
    seen = Counter(tuple(subsets.draw(rng, [count])) for _ in range(4000))
    assert len(seen) == 14 * 13 / 2
    assert chisquare(list(seen.values())).pvalue > 0.001


def test_the_random_drop_is_a_coin_per_entry(graph):
    same = same_group(graph)
    draws = [dropped(graph, 0.2, 0, seed) for seed in range(200)]
    counts = [len(draw) for draw in draws]
    assert np.mean(counts) == pytest.approx(0.2 * len(same), rel=0.005)
    assert np.std(counts) == pytest.approx((0.2 * 0.8 * len(same)) ** 0.5, rel=0.2)
    assert same[np.concatenate(draws)].mean() == pytest.approx(same.mean(), abs=0.003)
    assert chisquare(np.bincount(np.concatenate(draws) * 20 // len(same))).pvalue > 0.001


@pytest.mark.parametrize("rate", [0.1, 0.3])
@pytest.mark.parametrize("delta", [0.2, 0.35, 0.5])
def test_the_biased_drop_meets_its_share_and_keeps_its_count(graph, rate, delta):
    same, shares = same_group(graph), []
    for seed in range(30):
        plain, biased = dropped(graph, rate, 0, seed), dropped(graph, rate, delta, seed)
        assert len(set(biased)) == len(biased) == len(plain)
        swaps = int((0.5 + delta - same[plain].mean()) * rate * len(same))
        assert same[biased].sum() == min(same[plain].sum() + swaps, len(plain))
        shares.append(same[biased].mean())
    assert np.mean(shares) == pytest.approx(0.5 + delta, abs=0.006)


def test_a_delta_below_the_homophily_does_nothing(graph):
    np.testing.assert_array_equal(dropped(graph, 0.2, 0.05), dropped(graph, 0.2, 0))


def test_the_bias_stops_when_no_same_group_entry_is_left(graph):
    biased, same = dropped(graph, 0.9, 0.5), same_group(graph)
    assert same[biased].sum() == same.sum()
    assert len(biased) == len(dropped(graph, 0.9, 0))


def test_the_extreme_rates_drop_nothing_and_everything(graph):
    assert len(dropped(graph, 0, 0.4)) == 0
    assert sorted(dropped(graph, 1, 0.4)) == list(range(graph.structure.adjacency.entries))


@pytest.mark.parametrize("kernel", KERNELS)
@pytest.mark.parametrize(
    ("kind", "settings", "same_rate", "cross_rate"),
    [
        (FairDrop, {"delta": 0.3}, 0.8, 0.2),
        (Perturbation, {"edge_drop_rate": 0.2}, 0.2, 0.2),
        (Perturbation, {"edge_drop_rate": 0.2, "delta": 0.05}, 0.2, 0.2),
        (Perturbation, {"edge_drop_rate": 0.2, "delta": 0.4}, None, None),
        (Perturbation, {"edge_drop_rate": 0.0, "delta": 0.4}, 0, 0),
        (Perturbation, {"edge_drop_rate": 1.0, "delta": 0.4}, 1, 1),
    ],
)
def test_each_device_drops_each_kind_of_edge_at_its_rate(
    kernel, kind, settings, same_rate, cross_rate
):
    with kernel() as device:
        graph = Graph(load("dataset.homophily=0.6"), device)
        settings = settings | ({"attribute_rate": 0} if kind is Perturbation else {})
        augmenter = kind(graph, np.random.default_rng(0), **settings)
        kept = np.stack([augmenter.view(graph.x).edges.kept.cpu() for _ in range(20)])
    adjacency, same = graph.structure.adjacency, same_group(graph)
    if same_rate is None:  # a fifth of all entries, nine in ten of them within a group
        same_rate, cross_rate = 0.2 * 0.9 / same.mean(), 0.2 * 0.1 / (~same).mean()
    loops = adjacency.sources == adjacency.targets
    assert kept[:, loops].all()
    for entries, rate in ((same & ~loops, same_rate), (~same, cross_rate)):
        assert 1 - kept[:, entries].mean() == pytest.approx(rate, abs=0.005)
        again = kept[1:, entries] & kept[:-1, entries]  # draws are independent
        assert again.mean() == pytest.approx((1 - rate) ** 2, abs=0.01)
