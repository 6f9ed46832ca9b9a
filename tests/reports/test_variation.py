from fairsweep.reports.tradeoffs import Tradeoff
from tests.reports.outputs import job_of


def tradeoff_of(*jobs):
    """Each job is its sections, as a name and its settings."""
    configs = [{k: {"name": name, **rest} for k, (name, rest) in job.items()} for job in jobs]
    return Tradeoff("", [job_of(i, **config) for i, config in enumerate(configs)], "sp_eo", None)


def panels(tradeoff):
    return [(v.method, v.name, [job.number for job in v.jobs]) for v in tradeoff.varied]


def test_a_key_is_a_setting_of_its_own_under_each_method():
    chosen = [("fairgnn", 1), ("fairgnn", 2), ("fairrf", 3), ("fairac", 4), ("fairac", 5)]
    tradeoff = tradeoff_of(
        *({"fairness": (name, {"beta": b, "lr": len(name)})} for name, b in chosen)
    )
    assert panels(tradeoff) == [
        (None, "fairness", [0, 1, 2, 3, 4]),
        ("fairac", "β", [3, 4]),
        ("fairgnn", "β", [0, 1]),
    ]
    assert [tradeoff.label(job) for job in tradeoff.jobs[1:3]] == ["fairgnn, β 2", "fairrf"]


def test_augmenters_share_a_setting_only_if_they_are_one_class():
    kinds = [("biased", "A"), ("biased_edges", "A"), ("fairdrop", "B"), ("fairdrop", "B")]
    augmenters = [
        (name, {"_target_": kind, "delta": i + 1}) for i, (name, kind) in enumerate(kinds)
    ]
    tradeoff = tradeoff_of(*({"fairness": ("nifty", {}), "augmenter": each} for each in augmenters))
    assert [panel[1:] for panel in panels(tradeoff)] == [
        ("augmenter", [0, 1, 2, 3]),
        ("δ (biased, biased_edges)", [0, 1]),
        ("δ (fairdrop)", [2, 3]),
    ]
    assert tradeoff.label(tradeoff.jobs[2]) == "augmenter fairdrop, δ 3"


def test_names_are_short_but_never_alike():
    def job(method, postprocess, width):
        sections = {"fairness": (method, {"width": width}), "postprocess": (postprocess, {})}
        return sections | {"backbone": ("sign", {"width": 2 * width, "hops": width})}

    tradeoff = tradeoff_of(
        job("penalty", "thresholds", 1), job("penalty", "none", 2), job("none", "none", 3)
    )
    assert [tradeoff.label(job) for job in tradeoff.jobs[::2]] == [
        "penalty+sign+thresholds, fairness.width 1, backbone.width 2, hops 1",
        "none+sign",
    ]


def test_a_selection_rule_s_setting_varies_only_under_that_rule():
    chosen = [("tradeoff", 1), ("tradeoff", 2), ("val_loss", 1)]
    trainers = [("", {"selection": rule, "gap_weight": weight}) for rule, weight in chosen]
    tradeoff = tradeoff_of(*({"dataset": ("loans", {}), "trainer": each} for each in trainers))
    assert panels(tradeoff) == [("none", "selection", [0, 1, 2]), ("none", "gap_weight", [0, 1])]
