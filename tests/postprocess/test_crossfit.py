from functools import partial

import numpy as np
import pytest

from fairsweep.errors import UserError
from fairsweep.postprocess.base import Postprocessor
from fairsweep.postprocess.crossfit import cross_fit
from fairsweep.postprocess.thresholds import Thresholds
from tests.postprocess.simulation import USUAL, five_fold, reported_and_new

THRESHOLDS = Thresholds(gap="sp_eo", tolerance=0)
SAMPLE = USUAL.draw(60, np.random.default_rng(0))


def test_validation_metrics_are_no_better_than_those_of_new_nodes():
    draw = partial(USUAL.draw, 250)
    reported, new = (each.mean(0) for each in reported_and_new(draw, THRESHOLDS, 120, 5))
    assert new[0] - 2 < reported[0] < new[0]
    assert (new[1:] < reported[1:]).all()
    assert (reported[1:] < 1.5 * new[1:]).all()
    assert (five_fold(draw, THRESHOLDS, 20).mean(0)[1:] < 0.8 * new[1:]).all()


def test_no_node_has_a_say_in_its_own_offset():
    class Witness(Postprocessor):
        """Its offsets spell out, in binary, which nodes it has seen."""

        def fit(self, sample):
            return np.full(3, sample.scores.sum())

    sample = SAMPLE.only(np.arange(50))._replace(scores=2.0 ** np.arange(50))
    found = cross_fit(Witness(), sample, seed=0)
    seen = found.offsets(sample.groups).astype(np.int64)
    assert seen.all()
    assert not (seen & sample.scores.astype(np.int64)).any()
    assert found.fits[0, 0] == 2**50 - 1


@pytest.mark.parametrize("offsets", [[0.0, 0.0], [0.0, np.nan, 0.0]])
def test_unusable_offsets_are_refused(offsets):
    class Careless(Postprocessor):
        def fit(self, sample):
            return np.array(offsets)

    with pytest.raises(UserError, match=r"Careless\.fit must return 3 finite offsets"):
        cross_fit(Careless(), SAMPLE, seed=0)
