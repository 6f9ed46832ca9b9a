"""What may be said of a few people: in a report, in an upload, or after `fairsweep clean`."""

from fairsweep.files import Json

FEWEST = 10  # people behind any figure that is shown
SMALL_GROUPS = f"Groups of fewer than {FEWEST}"
WITHOUT_LABELS = ("nodes", "positive_rate")


def disclosable(record: Json) -> Json:
    """A result without its small cells, or a failure without what its method printed."""
    if "runs" not in record:
        return {key: value for key, value in record.items() if key != "details"}
    runs = [
        run | {"groups": {part: large_cells(groups) for part, groups in run["groups"].items()}}
        for run in record["runs"]
    ]
    return record | {"runs": runs}


def large_cells(groups: dict[str, Json]) -> dict[str, Json]:
    """Small groups lose their names too, and share one empty entry.

    If they are few even together, the next group's labels go too, or subtraction would give theirs.
    """
    shown = {name: _of_large(g) for name, g in groups.items() if (g["nodes"] or 0) >= FEWEST}
    small = [group for name, group in groups.items() if name not in shown]
    if shown and 0 < sum(group["nodes"] or 0 for group in small) < FEWEST:
        name = min(shown, key=lambda name: shown[name]["nodes"])
        shown[name] = _without_labels(shown[name])
    return shown | {SMALL_GROUPS: dict.fromkeys(small[0])} if small else shown


def _of_large(group: Json) -> Json:
    nodes, positives = group["nodes"], group["positives"] or 0
    if min(positives, nodes - positives) < FEWEST:  # any rate that reads labels would tell of them
        return _without_labels(group)
    approved = round(nodes * group["positive_rate"] / 100)
    return group | {"precision": None} if approved < FEWEST else group


def _without_labels(group: Json) -> Json:
    return {key: value if key in WITHOUT_LABELS else None for key, value in group.items()}
