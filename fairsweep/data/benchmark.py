"""The published benchmark graphs, prepared as in the thesis."""

from dataclasses import dataclass
from pathlib import Path
from typing import Annotated

import numpy as np
import pandas as pd
from pydantic import Field

from fairsweep.components import Count, Seed
from fairsweep.data.adjacency import Adjacency
from fairsweep.data.dataset import UNKNOWN, Dataset, Source
from fairsweep.data.download import DataFolder
from fairsweep.data.own.encoding import range_encoding
from fairsweep.data.similarity import similar_pairs
from fairsweep.data.splits import budget_split, random_split
from fairsweep.errors import UserError

Fraction = Annotated[float, Field(gt=0, lt=1)]


@dataclass(kw_only=True)
class Benchmark(Source):
    """A published node table, with a published edge file or with edges built by similarity."""

    table: str
    edges: str | None  # without a file, `similarity` and `standardised` build the edges
    id: str | None  # the column that the edge file refers to; without one, row numbers
    label: str  # values above 0 are positive
    unlabelled: int | None
    sensitive: str
    group_values: Annotated[list[str | int], Field(min_length=2, max_length=2)]
    unused: list[str]
    similarity: Fraction | None
    standardised: list[str]
    scale: bool
    use_sensitive: bool
    label_budget: Count
    train_share: Fraction | None  # with a share, a random split replaces the label budget's
    val_share: Fraction
    split_seed: Seed
    verify: bool

    def files(self, folder: DataFolder) -> list[Path]:
        return [folder.fetch(name, verify=self.verify) for name in (self.table, self.edges) if name]

    def load(self, folder: DataFolder) -> Dataset:
        table_file, *edge_files = self.files(folder)
        table = pd.read_csv(table_file)
        identity = [self.id] if self.id else []
        not_features = [self.label, *identity, *self.unused]
        for column in {self.sensitive, *not_features, *self.standardised} - set(table.columns):
            raise UserError(f"{table_file} has no column {column}")

        ids = table[self.id].to_numpy() if self.id else np.arange(len(table))
        values = table[self.label].to_numpy()
        labels = np.where(values == self.unlabelled, UNKNOWN, values > 0).astype(np.int8)
        groups = pd.Index(self.group_values).get_indexer(table[self.sensitive]).astype(np.int16)
        features = table.drop(columns=not_features).assign(**{self.sensitive: groups == 1})
        features = _numeric(features, table_file)
        pairs = self._read_pairs(edge_files[0], ids) if edge_files else self._build_pairs(features)

        if not self.use_sensitive:
            features = features.drop(columns=self.sensitive)
        names = list(features.columns)
        encoding = range_encoding(
            features, self.id, self.sensitive, self.group_values[1], self.scale
        )
        return Dataset(
            ids=ids,
            x=self._scaled(features).to_numpy(dtype=np.float32),
            labels=labels,
            groups=groups,
            split=self._split(labels),
            adjacency=Adjacency.from_pairs(pairs, len(table)),
            feature_names=names,
            group_names=[f"{self.sensitive}={value}" for value in self.group_values],
            sensitive_columns=[names.index(self.sensitive)] if self.use_sensitive else [],
            encoding=encoding.model_dump(),
        )

    def _read_pairs(self, path: Path, ids: np.ndarray) -> np.ndarray:
        try:  # row numbers are written as floats; ids can exceed what a float holds
            ends = pd.read_csv(path, sep=r"\s+", header=None, dtype="int64" if self.id else float)
        except ValueError as error:
            raise UserError(f"{path} is not a list of pairs of numbers: {error}") from error
        pairs = np.stack([pd.Index(ids).get_indexer(ends[side]) for side in ends])
        if len(pairs) != 2 or (pairs < 0).any():
            raise UserError(f"{path} must list pairs of nodes that {self.table} holds")
        return pairs

    def _build_pairs(self, features: pd.DataFrame) -> np.ndarray:
        if self.similarity is None:
            raise UserError("dataset.similarity must be set when there is no dataset.edges")
        block = features[self.standardised]
        points = features.assign(**((block - block.mean()) / block.std()))
        return similar_pairs(points.to_numpy(), self.similarity)

    def _scaled(self, features: pd.DataFrame) -> pd.DataFrame:
        if not self.scale:
            return features
        block = features.drop(columns=self.sensitive, errors="ignore")
        span = (block.max() - block.min()).replace(0, 1)
        return features.assign(**(2 * (block - block.min()) / span - 1))

    def _split(self, labels: np.ndarray) -> np.ndarray:
        if self.train_share is None:
            return budget_split(labels, self.label_budget, self.split_seed)
        return random_split(labels, self.train_share, self.val_share, self.split_seed)


def _numeric(features: pd.DataFrame, path: Path) -> pd.DataFrame:
    numbers = features.apply(pd.to_numeric, errors="coerce").astype(float)
    for column in numbers.columns[~np.isfinite(numbers).all()]:
        raise UserError(f"{path}: column {column} must hold a number in every row")
    return numbers
