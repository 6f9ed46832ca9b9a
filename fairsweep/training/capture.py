"""Record an epoch as a CUDA graph, and replay it without Python.

An epoch is hundreds of tiny kernels, and launching them takes far longer than running them.
"""

import gc
import itertools
from collections import defaultdict
from collections.abc import Callable
from contextlib import suppress

import torch
from torch import Tensor

from fairsweep.components import locate
from fairsweep.graph.repeatable import distinct_indices
from fairsweep.settings import RunSettings
from fairsweep.steps import SIDE_BY_SIDE, Ready, Steps, T, within

BLOCK, BLOCK_BYTES = 32, 2**26  # epochs between two looks by the host, and what they may leave

_unused_streams: dict[int, list[torch.cuda.Stream]] = defaultdict(list)
_recordings = itertools.count(1)


def can_capture(settings: RunSettings) -> bool:
    sections = (settings["fairness"], settings["backbone"], settings["augmenter"])
    parts = [locate(section["_target_"]) for section in sections]
    promised = all(getattr(part, "capturable", False) for part in parts)
    return settings["trainer"]["capture"] and promised and parts[0].capturable_with(parts[1])


def on_own_stream(device: torch.device, steps: Steps[T]) -> Steps[T]:
    """On a GPU, the work neither waits for the other runs there nor holds them up."""
    if device.type != "cuda":
        return (yield from steps)
    outer = torch.cuda.current_stream(device)
    unused = _unused_streams[outer.device_index]
    stream = unused.pop() if unused else torch.cuda.Stream(device)
    if not outer.query():
        stream.wait_stream(outer)
    try:
        return (yield from within(lambda: torch.cuda.stream(stream), steps))
    finally:
        stream.synchronize()
        unused.append(stream)


class Recording:
    """The kernels that `work` launches on the current stream. Recording does not run them."""

    def __init__(self, work: Callable[[], None]) -> None:
        free, total = torch.cuda.mem_get_info()
        if next(_recordings) % SIDE_BY_SIDE == 0 or free < total / 4:
            gc.collect()
            torch.cuda.empty_cache()  # nothing else frees the memory of earlier recordings
        self._graph = torch.cuda.CUDAGraph()
        collecting = gc.isenabled()
        gc.disable()  # it could free what may not be freed now
        try:
            self._graph.capture_begin()
            work()
            self._graph.capture_end()
        except BaseException:
            with suppress(RuntimeError):  # it would hide the cause
                self._graph.capture_end()
            self.close()
            raise
        finally:
            if collecting:
                gc.enable()

    def replay(self, times: int) -> Ready:
        for _ in range(times):
            self._graph.replay()
        return torch.cuda.current_stream().record_event().query

    def close(self) -> None:
        """Before the stream's next recording, as this also frees the stream's cuBLAS memory."""
        self._graph.reset()


class Replay:
    """Repeats `epoch` in blocks, and keeps a copy of the tensors that each repeat returns."""

    def __init__(self, epoch: Callable[[], list[Tensor]], like: list[Tensor]) -> None:
        """`like` is from a call that has just run, and so has set up all that is set up once."""
        self.block = max(1, min(BLOCK, BLOCK_BYTES // sum(tensor.nbytes for tensor in like)))
        self._copies = [tensor.new_empty(self.block, *tensor.shape) for tensor in like]
        self._place = like[0].new_zeros(1, dtype=torch.long)

        def work() -> None:
            tensors = epoch()
            with torch.no_grad(), distinct_indices():
                for copies, tensor in zip(self._copies, tensors, strict=True):
                    copies.index_copy_(0, self._place, tensor[None])
                self._place.add_(1)

        self._recording = Recording(work)

    def run(self, most: int) -> Steps[list[Tensor]]:
        """The next epochs' tensors, each with a first axis over those epochs."""
        count = min(most, self.block)
        self._place.zero_()
        yield self._recording.replay(count)
        return [copies[:count] for copies in self._copies]

    def close(self) -> None:
        self._recording.close()
