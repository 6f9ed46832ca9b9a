"""From the tables of people to be scored to a predictor's input."""

from collections.abc import Sequence

from fairsweep.data.own.reading import Input
from fairsweep.data.own.table import Decimal, Dialect
from fairsweep.errors import UserError
from fairsweep.predictors.background import Background
from fairsweep.predictors.given import GivenLinks
from fairsweep.predictors.people import People
from fairsweep.predictors.request import Batch, Request


class Reader(Background):
    def read(
        self,
        nodes: Input,
        edges: Input | None,
        *,
        edge_columns: Sequence[str] | None = None,
        edge_weight: str | None = None,
        edge_only_nodes: bool = False,
        update: bool = False,
        separate: bool = False,
        decimal: Decimal | None = None,
        text_encoding: str = "utf-8",
        allow: str | Sequence[str] = (),
        prefix: str = "",
    ) -> Batch:
        """The rows join the stored people, unless they hold them all or are a `separate` graph.

        With `update`, a stored person's row may have new values. Input that is unlike the training
        graph is refused, except in what `allow` names. `prefix` is how messages spell the options.
        """
        allow = [allow] if isinstance(allow, str) else allow
        encoding = self.encoding
        if encoding is None:
            raise UserError(f"{self.folder} was not trained on a table, so it cannot score one")
        dialect = Dialect(
            text_encoding=text_encoding,
            decimal=decimal or encoding.decimal,
            missing=encoding.missing,
            header=not encoding.widths,
            prefix=prefix,
        )
        groups = [attribute.column for attribute in encoding.sensitive if self.grouped]
        people = People.read(nodes, dialect, encoding, groups, self.mean)
        linked, links = self.reads_edges and encoding.linked, None
        if edges is not None and (linked or edge_only_nodes):
            options = encoding, edge_columns, edge_only_nodes, edge_weight
            links = GivenLinks.read(edges, people.table, people.ids, *options)
        request = Request(self, encoding, people, links, allow, update, separate)
        return request.with_links() if linked else request.without_links()
