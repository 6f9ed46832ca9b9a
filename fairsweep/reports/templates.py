"""Fill a page's template with its data, styles and scripts, so that it opens offline."""

from typing import Any

from jinja2 import Environment, PackageLoader, StrictUndefined

from fairsweep.evaluation.metrics import METRICS
from fairsweep.files import Json
from fairsweep.reports.evidence import LEGEND
from fairsweep.results.wording import meanings_among


def render(template: str, scripts: list[str], data: Json, **values: Any) -> str:
    meanings = meanings_among(data.get("headline", ()))
    loader = PackageLoader("fairsweep.reports", "assets")
    environment = Environment(loader=loader, autoescape=True, undefined=StrictUndefined)
    environment.policies["json.dumps_kwargs"] = {"separators": (",", ":")}
    return environment.get_template(template).render(
        scripts=["elements.js", "table.js", "paper.js", "evidence.js", *scripts],
        meanings={METRICS[name].label: meaning for name, meaning in meanings.items()},
        data=LEGEND | data,
        source=lambda name: loader.get_source(environment, name)[0],
        **values,
    )
