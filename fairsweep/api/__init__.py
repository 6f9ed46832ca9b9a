"""What the commands do, from a script or a notebook. See docs/python.md."""

from fairsweep.api.graphs import Tables, from_frames, from_pyg
from fairsweep.api.jobs import Results, run

__all__ = ["Results", "Tables", "from_frames", "from_pyg", "run"]
