import pytest

from tests.harness import add_plugin


@pytest.fixture(scope="session")
def searched(tmp_path_factory, run_warm):
    """The output_dir of a search in which some trials fail and some learn nothing. Read only."""
    folder = tmp_path_factory.mktemp("searched")
    words = [*add_plugin(folder), "trainer.epochs=20", "seeds=[0,1]", "search=none"]
    words += ["hydra.sweeper.n_trials=8", "hydra.sweeper.max_failure_rate=1.0"]
    words += ["fairness.trouble=choice(none,none,raise)", "fairness.lr=choice(0.0000001,0.02,0.05)"]
    done = run_warm(folder, "fairsweep", [*words, "trainer.selection=tradeoff"])
    assert (done.returncode, "behind" in done.stdout) == (0, False), done.stdout + done.stderr
    (folder / "printed").write_text(done.stdout)
    return folder / "outputs"
