"""Remember what follows from a set of rows."""

from collections.abc import Callable
from typing import Generic, TypeVar

from torch import Tensor
from torch.utils.weak import WeakTensorKeyDictionary

T = TypeVar("T")


class Memo(Generic[T]):
    """A value stays until its tensor dies or changes, since a captured epoch may point to it."""

    def __init__(self) -> None:
        self._known = WeakTensorKeyDictionary()
        self._of_none: T | None = None

    def get(self, tensor: Tensor | None, derive: Callable[[], T]) -> T:
        if tensor is None:
            if self._of_none is None:
                self._of_none = derive()
            return self._of_none
        if tensor.is_inference():  # it does not count its changes
            return derive()
        stamp = tensor._version, tensor.data_ptr()
        known = self._known.get(tensor)
        if known is None or known[0] != stamp:
            known = self._known[tensor] = stamp, derive()
        return known[1]
