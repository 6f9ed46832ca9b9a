"""Time the report of a large sweep: `python -m tests.reports.measure FOLDER 2000`."""

import sys
import time
from pathlib import Path

import numpy as np

from fairsweep.files import read_json, write_json
from fairsweep.reports.page import write_report
from tests.reports.outputs import MODELS, add_job, add_sweep


def large_sweep(root, count):
    """Copies of a few jobs, with settings and AUCs of their own."""
    rng, entries = np.random.default_rng(0), []
    originals = [add_job(root, model) for model in MODELS]
    for trial in range(count):
        entry = originals[trial % len(originals)]
        source, folder = root / entry["folder"], root / "jobs" / f"trial-{trial}"
        result = read_json(source / "result.json")
        for key in ("delta", "beta", "tau", "edge_drop_rate", "attribute_rate"):
            result["config"]["augmenter"][key] = rng.uniform(0.01, 0.5)
        change = rng.uniform(0, 4)
        for part in ("val", "test"):
            auc = result["model"][part]["auc"]
            auc |= {end: value - change for end, value in auc.items()}
        write_json(folder / "result.json", result)
        for name in ("curves.parquet", "predictions.parquet", "model-predictions.parquet"):
            (folder / name).hardlink_to(source / name)
        entries.append(entry | {"folder": f"jobs/{folder.name}", "trial": trial})
    return add_sweep(root, entries)


if __name__ == "__main__":
    root = Path(sys.argv[1])
    sweep = large_sweep(root, int(sys.argv[2]))
    start = time.process_time()
    page = write_report(root, sweep)
    print(
        f"{page}: {page.stat().st_size / 1e6:.1f} MB in {time.process_time() - start:.1f} s of CPU"
    )
