"""A document as one HTML file that fetches nothing."""

import base64
import hashlib
import itertools
import re
from functools import cache
from importlib.resources import files

from jinja2 import Environment, PackageLoader, StrictUndefined, Template
from markupsafe import Markup

from evenface.render.dates import today
from evenface.render.document import SIMULATED, Document, present
from evenface.render.styles import COLUMN
from evenface.render.terminal import one_line

_LONGEST_FOOTER = 180  # characters of a system's name: two lines in the margin of a printed page


def html(document: Document) -> str:
    """Renders a document as one page, with its style and script inside it."""
    script = _asset("page.js")
    return _template().render(
        document=document,
        simulated=SIMULATED,
        column=COLUMN,
        footer=_footer(document),
        date=today(),
        style=Markup(_asset("page.css") + (_asset("form.css") if document.form_points else "")),
        script=Markup(script),
        script_hash=_base64(hashlib.sha256(script.encode()).digest()),
        figure_numbers=itertools.count(1),
    )


def _footer(document: Document) -> str:
    """Names the system for the foot of each printed page."""
    name = document.system or document.subtitle
    if len(name) > _LONGEST_FOOTER:
        half = _LONGEST_FOOTER // 2  # the end is kept, since that is where a version stands
        name = f"{name[:half]}…{name[-half:]}"
    return f"{name} · simulated data" if document.simulated else name


def _css_string(text: str) -> Markup:
    """Quotes text for CSS. No character of it can end the string, an attribute or an element."""
    escaped = re.sub(r"[^A-Za-z0-9 ]", lambda match: f"\\{ord(match[0]):x} ", one_line(text))
    return Markup(f"'{escaped}'")


def _asset(name: str) -> str:
    return (files("evenface.render") / "templates" / name).read_text(encoding="utf-8")


def _base64(content: bytes) -> str:
    return base64.b64encode(content).decode()


def _visible(value: object) -> object:
    """Spells out the control characters in all text that a template writes. Markup is our own."""
    return one_line(value) if type(value) is str else value


@cache
def _template() -> Template:
    environment = Environment(
        loader=PackageLoader("evenface.render"),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        finalize=_visible,
    )
    environment.filters |= {"present": present, "base64": _base64, "kind": lambda item: type(item).__name__}
    environment.filters["css_string"] = _css_string
    environment.policies["json.dumps_kwargs"] = {"separators": (",", ":"), "allow_nan": False}
    return environment.get_template("page.html")
