from types import SimpleNamespace

from fairsweep.results.labels import Labels, MethodLabels


def job(method, backbone, postprocess, trial=None, **own):
    config = {
        "dataset": {"name": "bail"},
        "fairness": {"name": method, **own},
        "augmenter": {"name": "none"},
        "backbone": {"name": backbone},
        "postprocess": {"name": postprocess},
    }
    overrides = [f"{part}={section['name']}" for part, section in config.items()]
    overrides += [f"fairness.{key}={value}" for key, value in own.items()]
    return SimpleNamespace(config=config, overrides=overrides, trial=trial)


def test_a_mix_of_methods_takes_few_columns():
    jobs = [
        job("none", "gcn", "none", lr=0.1),
        job("penalty", "sign", "thresholds", lr=0.1, weight=1),
        job("penalty", "sign", "none", lr=0.2, weight=2),
        job("fairvgnn", "gcn", "none", lr=0.1, clamp=1 / 3),
        job("fairvgnn", "gcn", "none", lr=0.1, clamp=3.0),
    ]
    labels = Labels.of(jobs)
    assert labels.headings == ["method", "lr", "settings"]
    assert labels.cells(jobs[1]) == ["penalty+sign+thresholds", "0.1", "weight=1"]
    assert labels.name(jobs[0]) == "none+gcn lr=0.1"
    assert labels.name(jobs[3]) == "fairvgnn+gcn lr=0.1 clamp=0.333"


def test_a_trial_is_named_after_its_method_where_methods_compete():
    trial = job("penalty", "sign", "none", trial=7, lr=0.1, ridge=2)
    methods, alone = MethodLabels(fixed=["fairness.ridge"]), Labels(["fairness.lr"])
    assert methods.name(trial) == "penalty+sign"
    assert methods.line(trial) == "job 7: penalty+sign lr=0.1"
    assert methods.cells(trial) == ["penalty+sign", "lr=0.1"]
    assert (alone.name(trial), alone.line(trial)) == ("", "job 7: lr=0.1")


def test_options_that_share_a_name_are_told_apart_by_their_settings():
    jobs = [job("none", "gcn", "none"), job("none", "gcn", "none")]
    jobs[1].overrides[3] = "backbone=thin"
    for each, width in zip(jobs, (16, 5), strict=True):
        each.config["backbone"] |= {"width": width, "dropout": 0.5}
    assert [Labels.of(jobs).line(each) for each in jobs] == ["width=16", "width=5"]
