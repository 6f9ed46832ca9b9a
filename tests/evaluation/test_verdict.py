import numpy as np
import pytest

from fairsweep.errors import UserError
from fairsweep.evaluation.verdict import weigh
from fairsweep.results.wording import sentences
from tests.evaluation.verdicts import PAIRS, findings, tables, with_gap


def pair(recommended=5, plain=50):
    return tables(with_gap(recommended), with_gap(plain), np.random.default_rng(0))


def test_equal_gaps_seldom_get_a_verdict():
    assert findings(*PAIRS["Both gaps 20, in favour of opposite groups"], 60)["not shown"] >= 92


def test_a_drop_of_twenty_points_is_found_on_250_people():
    assert findings(*PAIRS["From 30 to 10"], 60)["fairer"] >= 80


def test_the_figures_are_those_of_the_two_models_on_the_test_people():
    recommended, plain = pair()
    found = weigh(recommended.sample(frac=1, random_state=0), plain, "sp_eo")
    after, before = (
        100 * np.ptp(t[t["split"] == "test"].groupby("group")["decision"].mean())
        for t in (recommended, plain)
    )
    change = found["changes"]["delta_sp"]
    assert (change["before"], change["after"]) == pytest.approx((before, after))
    assert change["low"] < after - before < change["high"] < 0
    assert (found["finding"], found["people"]) == ("fairer", 250)
    assert weigh(plain, recommended, "sp_eo")["finding"] == "less fair"

    first, gap, *_ = sentences(found | {"recommended": "a", "plain": "b"})
    assert "On 250 held-out people, the recommended model is fairer" in first
    assert f"(ΔSP) goes from {before:.1f} to {after:.1f}: better" in gap


def test_a_gap_that_grows_withholds_the_verdict():
    recommended, plain = pair()
    favoured, positive = plain["group"] == "g1", plain["label"] == 1
    plain["decision"] = 1 * (positive | favoured)
    recommended["decision"] = 1 * (positive ^ favoured)
    found = weigh(recommended, plain, "sp_eo")
    assert found["changes"]["delta_eo"]["low"] > 0
    assert found["finding"] != "fairer"


def test_other_people_cannot_be_paired():
    recommended, plain = pair()
    with pytest.raises(UserError, match="different nodes"):
        weigh(recommended.assign(label=1 - recommended["label"]), plain, "sp_eo")
