"""The epoch loop that every method shares."""

import itertools
import math
from collections.abc import Callable
from dataclasses import dataclass
from typing import Annotated, Literal, NamedTuple

import torch
from pydantic import BeforeValidator, Field
from torch.nn.utils import parametrize

from fairsweep.components import Count, NonNegative, as_list
from fairsweep.errors import UserError
from fairsweep.fairness.base import Method
from fairsweep.training.selection import Rule, Utility, fairest, gap_limit, judge, tradeoff

Progress = Callable[[float], None]  # receives the share of the epochs that are done
Percent = Annotated[float, Field(ge=0, le=100)]


class History(NamedTuple):
    epoch: int  # the selected one, counted from zero
    train_loss: list[float]
    val_loss: list[float]


@dataclass(kw_only=True)
class Trainer:
    epochs: Count
    patience: Count | None
    selection: Literal["val_loss", "tradeoff", "gap_limit", "fairest", "last"]
    utility: Annotated[list[Utility], Field(min_length=1), BeforeValidator(as_list)]
    gap_weight: NonNegative
    max_gap: NonNegative
    min_accuracy: Percent
    min_auc: Percent
    threads: Annotated[int, Field(ge=1, le=1024)]
    device: Annotated[str, Field(pattern=r"^(auto|cpu|cuda(:\d+)?)$")]

    def resolve_device(self) -> torch.device:
        if self.device == "auto":
            return torch.device("cuda" if torch.cuda.is_available() else "cpu")
        device = torch.device(self.device)
        if device.type == "cuda" and (device.index or 0) >= torch.cuda.device_count():
            raise UserError(f"trainer.device={self.device}: torch finds no such device")
        return device

    @property
    def rule(self) -> Rule | None:
        """What ranks the epochs, unless the method's own validation loss does."""
        return {
            "tradeoff": tradeoff(self.utility, self.gap_weight),
            "gap_limit": gap_limit(self.max_gap),
            "fairest": fairest(self.min_accuracy, self.min_auc),
        }.get(self.selection)

    def fit(self, method: Method, progress: Progress | None = None) -> History:
        """Run the method's stages, and leave its model at the selected epoch."""
        stages = method.stages()
        total, done = sum(stage.epochs or self.epochs for stage in stages), itertools.count(1)

        def tick() -> None:
            if progress:
                progress(next(done) / total)

        record = _Record(method.model)
        for stage in stages:
            current = stage.start()
            if stage.epochs is None:
                validate = judge(current, self.rule) if self.rule else current.validate
                _loop(current, validate, record, self.epochs, self.patience, tick)
            elif stage.keep_best:
                own = _Record(current.model)
                _loop(current, current.validate, own, stage.epochs, self.patience, tick)
                own.restore()
            else:
                _loop(current, None, _Record(current.model), stage.epochs, None, tick)
        epoch = len(record.val_losses) - 1 if self.selection == "last" else record.restore()
        return History(epoch, record.train_losses, record.val_losses)


class _Record:
    """The losses so far, and a model's state at the lowest validation loss."""

    def __init__(self, model: torch.nn.Module) -> None:
        self.train_losses: list[float] = []
        self.val_losses: list[float] = []
        self.state = list(model.state_dict().values())  # these share the model's memory
        self.best_state = [tensor.clone() for tensor in self.state]
        self.best_loss, self.best_epoch = math.inf, 0

    def add(self, train_loss: float, val_loss: float) -> None:
        if val_loss < self.best_loss:
            self.best_loss, self.best_epoch = val_loss, len(self.val_losses)
            _copy(self.state, self.best_state)
        self.train_losses.append(train_loss)
        self.val_losses.append(val_loss)

    def restore(self) -> int:
        _copy(self.best_state, self.state)
        return self.best_epoch


def _loop(
    method: Method,
    validate: Callable[[], float] | None,
    record: _Record,
    epochs: int,
    patience: int | None,
    tick: Callable[[], None],
) -> None:
    modules = list(method.modules())
    best_loss, best_epoch = math.inf, 0
    for epoch in range(epochs):
        _set_training(modules, True)
        train_loss = _finite(method.step(), "training", epoch)
        _set_training(modules, False)
        if validate:
            with torch.no_grad(), parametrize.cached():
                method.augmenter.observe(method.decide)
                val_loss = _finite(validate(), "validation", epoch)
            record.add(train_loss, val_loss)
            if val_loss < best_loss:
                best_loss, best_epoch = val_loss, epoch
        tick()
        if patience and epoch - best_epoch >= patience:
            break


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
