"""The epoch loop that every method shares."""

import itertools
import math
from collections.abc import Callable
from contextlib import closing
from dataclasses import dataclass, replace
from typing import Annotated

import torch
from pydantic import BeforeValidator, Field

from fairsweep.components import Count, NonNegative, as_list
from fairsweep.errors import UserError
from fairsweep.fairness.base import Method
from fairsweep.learning import History, Progress
from fairsweep.settings import Selection
from fairsweep.steps import Steps, finish
from fairsweep.training.epochs import Epochs, state_of
from fairsweep.training.selection import Judge, Rule, Utility, fairest, gap_limit, judge, tradeoff

Percent = Annotated[float, Field(ge=0, le=100)]


@dataclass(kw_only=True)
class Trainer:
    epochs: Count
    patience: Count | None
    selection: Selection
    utility: Annotated[list[Utility], Field(min_length=1), BeforeValidator(as_list)]
    gap_weight: NonNegative
    max_gap: NonNegative
    min_accuracy: Percent
    min_auc: Percent
    threads: Annotated[int, Field(ge=1, le=1024)]
    device: Annotated[str, Field(pattern=r"^(auto|cpu|cuda(:\d+)?)$")]
    capture: bool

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
        """Run the method's stages, uncaptured, and leave its model at the selected epoch."""
        return finish(replace(self, capture=False).fitting(method, progress))

    def fitting(self, method: Method, progress: Progress | None = None) -> Steps[History]:
        """The same. With `capture`, which the method must allow, it pauses while the GPU works."""
        stages = method.stages()
        total, done = sum(stage.epochs or self.epochs for stage in stages), itertools.count(1)

        def tick() -> None:
            if progress:
                progress(next(done) / total)

        record = _Record(method.model)
        for stage in stages:
            current = stage.start()
            if stage.epochs is None:
                yield from self._loop(current, judge(current, self.rule), record, self.epochs, tick)
            elif stage.keep_best:
                own = _Record(current.model)
                yield from self._loop(current, judge(current, None), own, stage.epochs, tick)
                own.restore()
            else:
                yield from self._loop(current, None, _Record(current.model), stage.epochs, tick)
        epoch = len(record.val_losses) - 1 if self.selection == "last" else record.restore()
        return History(epoch, record.train_losses, record.val_losses)

    def _loop(
        self,
        method: Method,
        judge: Judge | None,
        record: "_Record",
        count: int,
        tick: Callable[[], None],
    ) -> Steps[None]:
        """No block runs past the epoch at which patience may end, so its length changes nothing."""
        patience = (judge and self.patience) or count
        epoch, best_loss, best_epoch = 0, math.inf, 0
        with closing(Epochs(method, judge, record.model, self.capture)) as epochs:
            while (most := min(count, best_epoch + patience + 1) - epoch) > 0:
                block, first = (yield from epochs.run(most)), len(record.val_losses)
                for at, train_loss in enumerate(block.train_losses):
                    _finite(train_loss, "training", epoch)
                    if judge:
                        val_loss = _finite(judge.value(block.evidence[at]), "validation", epoch)
                        record.add(train_loss, val_loss)
                        if val_loss < best_loss:
                            best_loss, best_epoch = val_loss, epoch
                    epoch += 1
                    tick()
                if judge and record.best_epoch >= first:
                    _copy(block.state(record.best_epoch - first), record.best_state)


class _Record:
    """The losses so far, and a model's state at the lowest validation loss."""

    def __init__(self, model: torch.nn.Module) -> None:
        self.model = model
        self.train_losses: list[float] = []
        self.val_losses: list[float] = []
        self.best_state = [tensor.clone() for tensor in state_of(model)]
        self.best_loss, self.best_epoch = math.inf, 0

    def add(self, train_loss: float, val_loss: float) -> None:
        if val_loss < self.best_loss:
            self.best_loss, self.best_epoch = val_loss, len(self.val_losses)
        self.train_losses.append(train_loss)
        self.val_losses.append(val_loss)

    def restore(self) -> int:
        _copy(self.best_state, state_of(self.model))
        return self.best_epoch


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
