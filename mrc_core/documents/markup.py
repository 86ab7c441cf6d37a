"""The text that a web page or a Word document shows, with a blank line after each paragraph."""

import io
import re

import mammoth
from inscriptis import get_text
from inscriptis.css_profiles import CSS_PROFILES
from inscriptis.html_properties import Display
from inscriptis.model.config import ParserConfig
from inscriptis.model.html_element import HtmlElement

_HIDDEN = HtmlElement(display=Display.none)
_STYLES = CSS_PROFILES["strict"] | dict.fromkeys(("template", "noscript", "svg"), _HIDDEN)
# A table's cells are read in their order. Laid out side by side, their lines would be mixed.
_TABLE_TAG = re.compile(r"<(/?)(?:(table|tr)|td|th)(?=[\s>/])", re.IGNORECASE)


def html_text(data: bytes, name: str) -> str:
    """`data` is UTF-8, whatever the page says of itself."""
    html = _TABLE_TAG.sub(lambda tag: f" <{tag[1]}{'div' if tag[2] else 'span'}", data.decode())
    text = get_text(html, ParserConfig(css=_STYLES))
    return "\n\n".join(" ".join(line.split()) for line in text.splitlines() if line.strip())


def word_text(data: bytes, name: str) -> str:
    no_pictures = mammoth.images.img_element(lambda picture: {})
    html = mammoth.convert_to_html(io.BytesIO(data), convert_image=no_pictures).value
    return html_text(html.encode(), name)
