"""The `fairsweep predict` command that fits a model, for its card and the report alike."""

from fairsweep.files import Json
from fairsweep.settings import package_of

NO_TABLE = "It was not trained on a table, so `fairsweep predict` cannot give it one."
NEW_PEOPLE = "new.csv"
NEW_LINKS = "new-links.csv"  # not links.csv, which is what the manual calls those of training


def needs_links(described: Json) -> bool:
    """Whether they must be given, rather than built or ignored. `described` is its model.json."""
    built = (described.get("encoding") or {}).get("similarity")
    return bool(described.get("reads_edges", True) and not built)


def predict_flags(described: Json) -> list[str]:
    """They trust the packages of the user's own classes."""
    targets = ((described.get("backbone") or {}).get("_target_"), described.get("predictor"))
    packages = {package_of(target) for target in targets if target} - {"fairsweep"}
    return [
        *("--nodes", NEW_PEOPLE),
        *("--edges", NEW_LINKS) * needs_links(described),
        *("--out", "scores.csv"),
        *(word for package in sorted(packages) for word in ("--trust", package)),
    ]
