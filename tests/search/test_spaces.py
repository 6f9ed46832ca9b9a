import pytest

from fairsweep.planning.plan import plan
from fairsweep.search.trials import Search


@pytest.mark.parametrize(("name", "own"), [("fairgnn", "alpha"), ("fairac", "completion_weight")])
def test_a_method_s_search_brings_the_method_and_varies_its_settings(name, own, tmp_path):
    search = Search(plan([f"search={name}", "dataset.nodes=100", f"output_dir={tmp_path}"])[0])
    assert {f"fairness.{own}", "fairness.beta"} < set(search.space)
    config = search.job({key: space.high for key, space in search.space.items()}).config
    assert (config["fairness"]["name"], config["backbone"]["width"]) == (name, 128)
    assert config["fairness"]["beta"] == 10
