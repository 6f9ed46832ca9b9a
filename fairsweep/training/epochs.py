"""The epochs of one stage: run one by one, or captured and replayed in blocks."""

from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

import torch
from torch import Tensor, nn
from torch.nn.utils import parametrize

from fairsweep.fairness.base import Loss, Method
from fairsweep.steps import Steps
from fairsweep.training.capture import Replay
from fairsweep.training.selection import Judge


class Block(NamedTuple):
    """Some epochs in a row."""

    train_losses: Sequence[float]
    evidence: Sequence[Any]  # what the judge gathered, if there is one
    state: Callable[[int], list[Tensor]]  # of the model, after the block's epoch of that number


class Epochs:
    def __init__(
        self, method: Method, judge: Judge | None, model: nn.Module, capture: bool
    ) -> None:
        self.method, self.judge, self.model, self.capture = method, judge, model, capture
        self._modules = list(method.modules())
        self._done = 0
        self._last: list[Any] = []
        self._replay: Replay | None = None

    def run(self, most: int) -> Steps[Block]:
        """At least one more epoch. Only captured ones pause."""
        if self._replay is None and self._is_ready_to_capture():
            self._replay = Replay(lambda: self._epoch() + self._state(), self._last + self._state())
        if self._replay is None:
            self._last = loss, *evidence = self._epoch()
            self._done += 1
            return Block([float(loss)], evidence, lambda _: self._state())
        losses, *rest = yield from self._replay.run(most)
        evidence = list(rest[0].cpu().numpy()) if self.judge else []
        return Block(losses.tolist(), evidence, lambda at: [each[at] for each in rest[1:]])

    def close(self) -> None:
        if self._replay:
            self._replay.close()

    def _is_ready_to_capture(self) -> bool:
        """One epoch like all the later ones has run, and has left its losses on the device."""
        warm = self.capture and self._done > self.method.warmup_epochs
        return warm and all(isinstance(value, Tensor) for value in self._last)

    def _epoch(self) -> list[Any]:
        self._set_training(True)
        loss = _detached(self.method.step())
        self._set_training(False)
        if not self.judge:
            return [loss]
        with torch.no_grad(), parametrize.cached():
            self.method.augmenter.observe(self.method.decide)
            return [loss, self.judge.gather()]

    def _state(self) -> list[Tensor]:
        return state_of(self.model) if self.judge else []

    def _set_training(self, training: bool) -> None:
        """`Module.train` without its walk and attribute checks, which show on small graphs."""
        for module in self._modules:
            vars(module)["training"] = training


def state_of(model: nn.Module) -> list[Tensor]:
    """Its weights and buffers, looked up anew since a method may have replaced them."""
    return list(model.state_dict().values())


def _detached(loss: Loss) -> Loss:
    return loss.detach() if isinstance(loss, Tensor) else loss
