"""The shell that every report shares: one self-contained HTML file that can load nothing from outside.

A report is a template in `templates/` that extends `page.html` and fills its `content` block. Whatever it is given is
escaped, so users' text stays text.
"""

import base64
import hashlib
import io
import math
import re
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from functools import cache
from importlib.resources import files
from numbers import Integral, Real
from typing import TYPE_CHECKING, Any

import jinja2
from markupsafe import Markup

if TYPE_CHECKING:
    from matplotlib.figure import Figure

INK, MUTED, RULE = "#1c2733", "#5d6b7a", "#dde3e9"
# Okabe and Ito's colours, which stay apart under the common kinds of colour blindness.
PALETTE = ("#0072b2", "#d55e00", "#009e73", "#cc79a7", "#e69f00", "#56b4e9", "#5d6b7a")


def render(template: str, *, title: str, synthetic: bool, scripts: Sequence[str] = (), **context: Any) -> str:
    """The page from `templates/<template>`. Only the `scripts`, which are files in `templates/`, may run in it,
    and with `shelf.js` the files beside it."""
    sources = [_asset(name) for name in scripts]
    digests = [base64.b64encode(hashlib.sha256(source.encode()).digest()).decode() for source in sources]
    allowed = " ".join(f"'sha256-{digest}'" for digest in digests) or "'none'"
    allowed += " 'self' file:" * ("shelf.js" in scripts)
    policy = "default-src 'none'; base-uri 'none'; form-action 'none'; img-src data:; style-src 'unsafe-inline'"
    shell = {"policy": f"{policy}; script-src {allowed}", "scripts": sources, "stylesheet": _asset("page.css")}
    return _environment().get_template(template).render(title=title, synthetic=synthetic, **shell, **context)


def render_part(template: str, **context: Any) -> str:
    """HTML for someone else's page, such as a notebook."""
    return _environment().get_template(template).render(**context)


def render_markdown(template: str, **context: Any) -> str:
    """Every value is escaped, so users' text stays text here too."""
    return (
        _environment()
        .overlay(autoescape=False, finalize=_literal, cache_size=0)
        .get_template(template)
        .render(**context)
    )


def _literal(value: Any) -> str:
    """
    >>> print(_literal("[a](b) <c>"))
    \\[a\\](b) \\<c\\>
    """
    return re.sub(r"[\\`*_\[\]<>|&~]", r"\\\g<0>", re.sub(r"\s+", " ", str(value)))


@contextmanager
def drawing(width: float = 5, height: float = 3.6) -> Iterator["Figure"]:
    """A figure in the reports' style, in inches. Draw and call `image` inside the block: there `$` is only a dollar."""
    import matplotlib
    from cycler import cycler
    from matplotlib.figure import Figure

    style: dict[Any, Any] = {
        "text.parse_math": False,
        "text.usetex": False,
        "font.size": 9.5,
        "text.color": INK,
        "axes.prop_cycle": cycler(color=PALETTE),
        "axes.spines.top": False,
        "axes.spines.right": False,
        "axes.edgecolor": MUTED,
        "axes.labelcolor": INK,
        "xtick.color": MUTED,
        "ytick.color": MUTED,
        "grid.color": RULE,
        "legend.frameon": False,
        "svg.fonttype": "path",
        "svg.hashsalt": "clinray",  # so that the same figure gives the same bytes
    }
    with matplotlib.rc_context(style):
        yield Figure(figsize=(width, height), layout="constrained")


def image(figure: "Figure", alt: str) -> Markup:
    """`figure` as an `<img>` that holds its own data."""
    svg = io.BytesIO()
    figure.savefig(svg, format="svg", metadata={"Date": None})
    data = base64.b64encode(svg.getvalue()).decode()
    return Markup('<img class="figure" alt="{}" src="data:image/svg+xml;base64,{}">').format(alt, data)


def cell(value: Any, digits: int = 3) -> Any:
    """A value as tables show it.

    >>> [cell(value) for value in (1200, 0.5, None, float("nan"), "text")]
    ['1,200', '0.500', '–', '–', 'text']
    """
    if isinstance(value, Integral):
        return f"{int(value):,}"
    if isinstance(value, Real):
        return "–" if math.isnan(value) else f"{float(value):,.{digits}f}"
    return "–" if value is None else value


def _asset(name: str) -> Markup:
    return Markup(files("clinray.report").joinpath("templates", name).read_text(encoding="utf-8"))


@cache
def _environment() -> jinja2.Environment:
    environment = jinja2.Environment(
        loader=jinja2.PackageLoader("clinray.report"),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters["cell"] = cell
    return environment
