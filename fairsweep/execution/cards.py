"""Share this machine's GPUs among seeds."""

from dataclasses import dataclass, field
from multiprocessing.connection import Connection

from fairsweep.execution.launchers import KILLED, Ended
from fairsweep.execution.processes import Child, KilledError, end
from fairsweep.execution.together import exchange
from fairsweep.pipeline.seed import Run
from fairsweep.steps import SIDE_BY_SIDE

UNCAPTURED = 4  # seeds on one card, as each of those needs a process, and so a CUDA context


@dataclass(eq=False)
class _Seed:
    run: Run
    rerun: bool
    captured: bool
    limit: int = SIDE_BY_SIDE  # on the seeds of its card, itself included
    most: int = 0  # that it has met there


@dataclass(eq=False)
class _Worker:
    card: int
    captured: bool
    child: Child = field(
        default_factory=lambda: Child(CUDA_DEVICE_MAX_CONNECTIONS=str(SIDE_BY_SIDE))
    )
    seeds: dict[str, _Seed] = field(default_factory=dict)
    unsent: list[_Seed] = field(default_factory=list)
    asked: bool = False


class Cards:
    """A card's captured seeds share one process, since processes could only take turns on it.

    A seed that runs out of memory, or whose process dies, starts again with half the neighbours.
    It fails only once it has had the card to itself.
    """

    def __init__(self) -> None:
        self._waiting: list[_Seed] = []
        self._workers: list[_Worker] = []

    @property
    def connections(self) -> list[Connection]:
        return [worker.child.connection for worker in self._workers if worker.asked]

    def open_to(self, run: Run) -> list[int]:
        """The card that it names, or else all."""
        import torch

        _, _, named = run.settings["trainer"]["device"].partition(":")
        return [int(named)] if named else list(range(torch.cuda.device_count()))

    def start(self, runs: list[Run], rerun: bool) -> None:
        from fairsweep.training.capture import can_capture

        self._waiting += [_Seed(run, rerun, can_capture(run.settings)) for run in runs]
        self._hand_out()

    def collect(self) -> Ended:
        ended: Ended = []
        for worker in [worker for worker in self._workers if worker.child.ready()]:
            worker.asked = False
            try:
                outcomes = worker.child.result()
            except KilledError:
                outcomes = dict.fromkeys(worker.seeds, KILLED)
            # One that is ready without a seed has died while it was idle.
            if not worker.seeds or any(failure and failure.killed for failure in outcomes.values()):
                outcomes = dict.fromkeys(worker.seeds, KILLED) | outcomes
                self._end([worker])
            for key, failure in outcomes.items():
                seed = worker.seeds.pop(key)
                if failure and (failure.killed or failure.crowded) and seed.most > 1:
                    seed.limit, seed.most = seed.most // 2, 0
                    self._waiting.insert(0, seed)
                else:
                    ended.append((seed.run, failure))
        self._hand_out()
        return ended

    def close(self) -> None:
        self._end(self._workers)
        self._waiting = []

    def _hand_out(self) -> None:
        self._waiting = [seed for seed in self._waiting if not self._place(seed)]
        for worker in self._workers:
            if worker.seeds and not worker.asked:
                new = [(seed.run, seed.rerun) for seed in worker.unsent]
                worker.child.submit(exchange, worker.card, new)
                worker.unsent, worker.asked = [], True

    def _place(self, seed: _Seed) -> bool:
        """On the least busy card that has room, if there is one."""
        for card in sorted(self.open_to(seed.run), key=lambda card: len(self._seeds_on(card))):
            seeds = [*self._seeds_on(card), seed]
            uncaptured = sum(not each.captured for each in seeds)
            if len(seeds) <= min(each.limit for each in seeds) and uncaptured <= UNCAPTURED:
                worker = self._worker_for(seed, card)
                worker.seeds[seed.run.key] = seed
                worker.unsent.append(seed)
                for each in seeds:
                    each.most = max(each.most, len(seeds))
                return True
        return False

    def _worker_for(self, seed: _Seed, card: int) -> _Worker:
        if seed.limit < SIDE_BY_SIDE:  # idle workers hold memory too
            self._end([each for each in self._workers if each.card == card and not each.seeds])
        for worker in self._workers:
            has_room = seed.captured or not worker.seeds
            if (worker.card, worker.captured) == (card, seed.captured) and has_room:
                return worker
        self._workers.append(_Worker(card, seed.captured))
        return self._workers[-1]

    def _seeds_on(self, card: int) -> list[_Seed]:
        return [s for worker in self._workers if worker.card == card for s in worker.seeds.values()]

    def _end(self, workers: list[_Worker]) -> None:
        end(worker.child for worker in workers)
        self._workers = [worker for worker in self._workers if worker not in workers]
