"""A capturable method that notes its company, on a card that holds only so many."""

import gc
import os
import signal
import threading
from pathlib import Path
from weakref import WeakSet

import torch

from fairsweep.fairness.plain import Plain
from tests.replaying import as_on_a_gpu

alive, surroundings = WeakSet(), as_on_a_gpu()
if threading.current_thread() is not threading.main_thread() and not torch.cuda.is_available():
    surroundings.__enter__()  # for the life of a card's worker


class Sharing(Plain):
    capturable = True

    def __init__(self, *parts, trouble: str, **settings):
        super().__init__(*parts, **settings)
        seed = torch.initial_seed()
        gc.collect()
        print(f"seed {seed}")
        if trouble.startswith("fits") and len(alive) >= int(trouble[4:]):
            raise torch.OutOfMemoryError("CUDA out of memory.")
        alive.add(self)
        with Path("trainings.log").open("a") as log:
            log.write(f"{os.getpid()} {len(alive)}\n")
        if trouble == "kill" and seed == 2:
            os.kill(os.getpid(), signal.SIGKILL)
        self.trouble = trouble if seed == 2 else "none"

    def step(self):
        loss = super().step()
        if self.trouble == "read":  # against the promise above
            loss.item()
        if self.trouble == "index":
            self.graph.x[self.graph.train.rows + 10**6].sum()
        return loss * (torch.nan if self.trouble == "diverge" else 1)
