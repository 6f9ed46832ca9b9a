"""The epoch loop that every method shares."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from typing import Annotated, Literal, NamedTuple

import torch
from pydantic import Field
from torch.nn.utils import parametrize

from fairsweep.components import Count
from fairsweep.errors import UserError
from fairsweep.fairness.base import Method

Progress = Callable[[float], None]  # receives the share of the epochs that are done


class History(NamedTuple):
    epoch: int  # the selected one, counted from zero
    train_loss: list[float]
    val_loss: list[float]


@dataclass(kw_only=True)
class Trainer:
    epochs: Count
    patience: Count | None
    selection: Literal["val_loss", "last"]
    threads: Annotated[int, Field(ge=1, le=1024)]
    device: Annotated[str, Field(pattern=r"^(auto|cpu|cuda(:\d+)?)$")]

    def resolve_device(self) -> torch.device:
        if self.device == "auto":
            return torch.device("cuda" if torch.cuda.is_available() else "cpu")
        device = torch.device(self.device)
        if device.type == "cuda" and (device.index or 0) >= torch.cuda.device_count():
            raise UserError(f"trainer.device={self.device}: torch finds no such device")
        return device

    def fit(self, method: Method, progress: Progress | None = None) -> History:
        """Train and validate every epoch, and leave the model at the selected one."""
        train_losses, val_losses = [], []
        state = list(method.model.state_dict().values())  # these share the model's memory
        best_state = [tensor.clone() for tensor in state]
        best_loss, best_epoch = math.inf, 0
        modules = list(method.modules())
        for epoch in range(self.epochs):
            _set_training(modules, True)
            train_losses.append(_finite(method.step(), "training", epoch))
            _set_training(modules, False)
            with torch.no_grad(), parametrize.cached():
                method.augmenter.observe(method.decide)
                val_losses.append(_finite(method.validate(), "validation", epoch))
            if val_losses[-1] < best_loss:
                best_loss, best_epoch = val_losses[-1], epoch
                _copy(state, best_state)
            if progress:
                progress((epoch + 1) / self.epochs)
            if self.patience and epoch - best_epoch >= self.patience:
                break
        if self.selection == "last":
            return History(epoch, train_losses, val_losses)
        _copy(best_state, state)
        return History(best_epoch, train_losses, val_losses)


def _set_training(modules: list[torch.nn.Module], training: bool) -> None:
    """`Module.train` without its walk and attribute checks, which show on small graphs."""
    for module in modules:
        vars(module)["training"] = training


def _copy(sources: list[torch.Tensor], targets: list[torch.Tensor]) -> None:
    for source, target in zip(sources, targets, strict=True):
        target.copy_(source)


def _finite(loss: float, kind: str, epoch: int) -> float:
    if not math.isfinite(loss):
        raise UserError(
            f"the {kind} loss became {loss} at epoch {epoch}; try a lower fairness.lr or "
            "dataset.scale=true"
        )
    return loss
