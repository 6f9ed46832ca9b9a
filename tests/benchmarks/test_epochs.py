import sys

from benchmarks import epochs


def test_without_the_real_data_the_benchmark_times_a_generated_graph_and_says_so(
    tmp_path, monkeypatch, capsys
):
    monkeypatch.setattr(epochs, "CASES", [epochs.Case("german", 0.4, 20, {"nodes": 200})])
    monkeypatch.setattr(sys, "argv", ["epochs", f"--data-dir={tmp_path}", "--rounds=1"])
    epochs.main()
    printed = capsys.readouterr().out
    assert "german is not in the data folder" in printed
    (row,) = (line for line in printed.splitlines() if "│ generated" in line)
    assert row.count("x (") == 2
    assert not any(tmp_path.iterdir())
