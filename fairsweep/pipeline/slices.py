"""A job's slice columns, kept apart from its dataset so that they change no run."""

from typing import TYPE_CHECKING, NamedTuple

from fairsweep.components import factory
from fairsweep.files import digest
from fairsweep.settings import Section

if TYPE_CHECKING:
    import pandas as pd

    from fairsweep.data.download import DataFolder


class Slices(NamedTuple):
    table: "pd.DataFrame"  # with the rows of the dataset
    key: str  # of its content


def load_slices(source: Section, folder: "DataFolder") -> Slices:
    import pandas as pd

    table = factory(source)().slice_table(folder) if source.get("slices") else pd.DataFrame()
    hashes = [int(pd.util.hash_pandas_object(column).sum()) for _, column in table.items()]
    return Slices(table, digest(hashes))
