"""What a method may know about a dataset."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import torch
from torch import Tensor

from fairsweep.data.dataset import Dataset
from fairsweep.data.proxies import sensitive_correlations
from fairsweep.graph.edges import Edges, Structure
from fairsweep.graph.view import View


@dataclass(frozen=True, eq=False)
class Part:
    rows: Tensor
    labels: Tensor


class Graph:
    """A dataset on a device. It holds the training and validation labels, and no others."""

    def __init__(self, dataset: Dataset, device: torch.device) -> None:
        self.device = device
        self.structure = Structure(dataset.adjacency, device)
        self.x = self.tensor(dataset.x).contiguous()
        self.groups = dataset.groups
        self.group_count = len(dataset.group_names)
        self.sensitive_columns = dataset.sensitive_columns
        self.train, self.val = (
            Part(torch.as_tensor(rows, device=device), self.tensor(dataset.labels[rows]))
            for rows in (dataset.rows("train"), dataset.rows("val"))
        )
        self.view = View(self.x, Edges(self.structure)).kept()

    def tensor(self, array: np.ndarray) -> Tensor:
        return torch.as_tensor(array, dtype=torch.get_default_dtype(), device=self.device)

    @cached_property
    def pools(self) -> tuple[np.ndarray, np.ndarray]:
        """The positions of same-group entries, and of all others."""
        same = self.structure.adjacency.same_group(self.groups)
        return np.flatnonzero(same).astype(np.int32), np.flatnonzero(~same).astype(np.int32)

    @cached_property
    def correlations(self) -> np.ndarray:
        """Of each column with the sensitive attribute; NaN for the attribute itself."""
        return sensitive_correlations(self.x.cpu().numpy(), self.groups, self.sensitive_columns)

    def moved(self, steps: int | np.ndarray) -> Tensor:
        """The features, had each node of known group been `steps` groups further on."""
        groups = np.where(self.groups < 0, -1, (self.groups + steps) % self.group_count)
        x = self.x.clone()
        known = np.flatnonzero(groups >= 0)
        for group, column in enumerate(self.sensitive_columns, start=1):
            x[known, column] = self.tensor(groups[known] == group)
        return x

    def flipped(self, rng: np.random.Generator) -> Tensor:
        """The features with each node in a random other group."""
        if not self.sensitive_columns:
            return self.x
        if self.group_count == 2:
            return self._swapped
        return self.moved(rng.integers(1, self.group_count, len(self.groups)))

    @cached_property
    def _swapped(self) -> Tensor:
        return self.moved(1)
