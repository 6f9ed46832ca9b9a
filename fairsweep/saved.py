"""A trained model on disk, in a format that runs no code on loading."""

from collections.abc import Mapping
from pathlib import Path

from safetensors.torch import save_file

from fairsweep.backbones.base import Model
from fairsweep.data.dataset import Dataset
from fairsweep.files import Json, write_json

FORMAT = 1


def save_model(folder: Path, model: Model, settings: Mapping[str, Json], dataset: Dataset) -> None:
    described = {
        "format": FORMAT,
        "backbone": settings["backbone"],
        "feature_names": dataset.feature_names,
        "encoding": dataset.encoding,
    }
    write_json(folder / "model.json", described)
    weights = {name: tensor.cpu().contiguous() for name, tensor in model.state_dict().items()}
    save_file(weights, folder / "model.safetensors")
