"""A user's method that goes wrong on request, and notes each time that it trains."""

import math
import os
import signal
import time
from pathlib import Path

import torch

from fairsweep.fairness.plain import Plain


class Troubled(Plain):
    def __init__(self, *parts, trouble: str, **settings):
        super().__init__(*parts, **settings)
        self.trouble = trouble
        rate = getattr(self.augmenter, "edge_drop_rate", None)
        Path("worker.pid").write_text(str(os.getpid()))
        with Path("trainings.log").open("a") as log:
            log.write(f"{trouble} lr={self.lr} rate={rate} seed={torch.initial_seed()}\n")
        started = len(Path("trainings.log").read_text().splitlines())
        gate = Path("gate")  # while it exists, only as many trainings pass as it says
        while gate.exists() and started > int(gate.read_text()):
            time.sleep(0.05)

    def step(self):
        print("chatter from a worker")
        if self.trouble == "raise":
            raise RuntimeError("the method broke")
        if self.trouble == "kill":
            os.kill(os.getpid(), signal.SIGKILL)
        return math.nan if self.trouble == "diverge" else super().step()
