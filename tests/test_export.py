import pandas as pd

from fairsweep.export import write


def test_ids_that_a_spreadsheet_would_run_stay_text(tmp_path):
    risky, plain = ["=1+1", " =1", "\t@a", "-1+1", "+1e3"], ["-12", "+3", "a=b", "007"]
    write(pd.DataFrame({"node": risky + plain}), tmp_path / "out.csv")
    written = pd.read_csv(tmp_path / "out.csv", dtype="str")["node"].tolist()
    assert written == [f"'{text}" for text in risky] + plain
