from fairsweep.execution.scheduler import Scheduler
from fairsweep.pipeline.seed import train_seed
from fairsweep.planning.plan import plan
from tests.harness import SMALL


class OneAtATime:
    """Holds two seeds, and trains the older one whenever it is asked."""

    capacity = 2

    def __init__(self):
        self.held, self.trained = [], []

    def start(self, runs, rerun):
        self.held += runs

    def collect(self, seconds):
        self.trained.append(run := self.held.pop(0))
        return [(run, train_seed(run, False))]

    def close(self):
        self.held = []


def set_up(folder):
    words = ["-m", *SMALL, "fairness=none", "fairness.lr=0.1,0.2,0.3", "seeds=[0]"]
    jobs, launcher, counts = plan([*words, f"output_dir={folder}"])[0].jobs, OneAtATime(), []
    ignore = lambda *_: None  # noqa: E731
    scheduler = Scheduler(launcher, False, ignore, lambda _, *seeds: counts.append(seeds), ignore)
    return jobs, launcher, scheduler, counts


def test_a_job_that_was_prepared_trains_once_and_counts_as_trained(tmp_path):
    (early, other, _), launcher, scheduler, counts = set_up(tmp_path)
    scheduler.prepare(early)
    scheduler.submit(other, 0)
    assert not scheduler.has_room
    assert scheduler.next_outcome().folder == other.folder
    assert not early.folder.exists()
    scheduler.submit(early, 1)
    assert scheduler.next_outcome().result
    assert (launcher.trained, counts) == ([*early.runs, *other.runs], [(1, 0), (1, 0)])


def test_dropping_the_trials_keeps_the_other_jobs(tmp_path):
    (first, second, plain), launcher, scheduler, _ = set_up(tmp_path)
    scheduler.submit(first, 0)
    scheduler.submit(second, 1)
    scheduler.submit(plain)
    scheduler.next_outcome()
    scheduler.drop_trials()
    assert (scheduler.open, scheduler.next_outcome().folder, scheduler.open) == (1, plain.folder, 0)
    assert launcher.trained == [*first.runs, *plain.runs]
