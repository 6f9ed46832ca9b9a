import sys

from benchmarks import missing


def test_every_case_runs_on_another_graph(monkeypatch, capsys):
    words = ["dataset=synthetic", "dataset.nodes=100", "trainer.epochs=2"]
    monkeypatch.setattr(sys, "argv", ["missing", *words])
    missing.main()
    printed = [line.partition(",")[0] for line in capsys.readouterr().out.splitlines()]
    assert printed == [f"{name} on synthetic" for name in missing.CASES]
