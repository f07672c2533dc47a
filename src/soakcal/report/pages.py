"""Fill in the templates. Every value is escaped, so users' text stays text."""

from functools import cache

import jinja2

from soakcal.core.units import format_duration, symbol
from soakcal.core.version import __version__
from soakcal.report import numbers


def render(template: str, **values: object) -> str:
    return _templates().get_template(template).render(version=__version__, **values)


def sentence(text: str) -> str:
    return text[:1].upper() + text[1:] + ("" if text.endswith((".", "?")) or not text else ".")


@cache
def _templates() -> jinja2.Environment:
    templates = jinja2.Environment(
        loader=jinja2.PackageLoader("soakcal.report"),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        lstrip_blocks=True,
    )
    templates.filters.update(
        coefficient=numbers.coefficient,
        duration=format_duration,
        estimate=numbers.estimate,
        fixed=numbers.fixed,
        labelled=numbers.labelled,
        measured=numbers.measured,
        ordinal=numbers.ordinal,
        plain=numbers.plain,
        sentence=sentence,
        significant=numbers.significant,
        stamp=numbers.stamp,
        symbol=symbol,
    )
    return templates
