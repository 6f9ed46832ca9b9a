"""Turn a trained model's scores into decisions, the same way for one seed and for a job's model."""

from pathlib import Path
from typing import NamedTuple

import numpy as np
import pandas as pd

from fairsweep.components import factory
from fairsweep.data.dataset import Dataset
from fairsweep.evaluation.collapse import starved
from fairsweep.evaluation.scored import Scored, read_scored
from fairsweep.pipeline.predictions import tabulate
from fairsweep.postprocess.calibration import calibration_for
from fairsweep.postprocess.crossfit import adjust
from fairsweep.postprocess.offsets import Offsets
from fairsweep.predictors.description import amend_description
from fairsweep.settings import RunSettings


class Decided(NamedTuple):
    nodes: pd.DataFrame  # a row for each
    splits: dict[str, pd.DataFrame]  # the rows that `val` and `test` are measured on
    rate: float | None
    collapsed: bool


def decide(
    settings: RunSettings, scores: np.ndarray, dataset: Dataset, seed: int, model: Path
) -> Decided:
    """Fit offsets, threshold and probabilities on validation nodes, and save them in `model`."""
    task = factory(settings["task"])().among(dataset.class_names)
    rate = factory(settings["decision"])().rate_on(dataset)
    adjustment = adjust(factory(settings["postprocess"])(), scores[0], dataset, seed, rate)
    rows = dataset.rows(dataset.validating)
    labels, as_saved, offsets = task.truth(dataset.labels[rows]), scores[0, rows], None
    if adjustment:  # validation nodes are measured with other offsets than the saved model has
        as_saved = as_saved + adjustment.fits[0, dataset.groups[rows]]
        offsets = Offsets.named(dataset.group_names, adjustment.fits[0]).model_dump()
    calibration = calibration_for(task).fit(as_saved, labels, rate)
    amend_description(model, offsets=offsets, calibration=calibration.model_dump())
    nodes = tabulate(task, scores, dataset, adjustment.offsets if adjustment else None, calibration)
    val, test = (nodes[nodes["split"] == split] for split in (dataset.validating, "test"))
    groups = dataset.groups[rows]
    decisions = task.decisions(calibration.centred(as_saved)), read_scored(val, groups).decisions
    collapsed = any(
        starved(Scored(labels, as_saved, groups, each, rate=rate, classes=task.classes))
        for each in decisions
    )
    return Decided(nodes, {"val": val, "test": test}, rate, collapsed)
