import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from fairsweep.data.splits import NONE, stratified_split


@given(st.integers(0, 999), st.integers(1, 400), st.floats(0.2, 0.6), st.floats(0.1, 0.3))
def test_every_label_of_every_group_is_split_by_the_shares(seed, nodes, train, val):
    rng = np.random.default_rng(seed)
    labels = rng.choice([-1, 0, 1], nodes, p=[0.1, 0.7, 0.2])
    groups = rng.choice([-1, 0, 1, 2], nodes, p=[0.1, 0.6, 0.27, 0.03])
    split = stratified_split(labels, groups, train, val, seed)
    assert ((split == NONE) == (labels == -1)).all()
    for group in range(-1, 3):
        members = (groups == group) & (labels >= 0)
        assert len(set(split[members])) == min(3, members.sum())
        for label in (0, 1):
            sizes = np.bincount(split[members & (labels == label)], minlength=3)
            assert np.abs(sizes - sizes.sum() * np.array([train, val, 1 - train - val])).max() < 2


def test_the_seed_decides():
    labels = groups = np.arange(100) % 2
    first, again, other = (stratified_split(labels, groups, 0.5, 0.25, seed) for seed in (0, 0, 1))
    assert first.tolist() == again.tolist() != other.tolist()
