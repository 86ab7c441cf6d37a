"""The text that a web page or a Word document shows, with a blank line after each paragraph."""

import io

import mammoth
from inscriptis.css_profiles import CSS_PROFILES
from inscriptis.html_engine import Inscriptis
from inscriptis.model.config import ParserConfig
from lxml import html

from mrc_core.text.spelling import RAISED_DIGITS

_NOT_TEXT = """
    //template | //noscript | //svg | //nav | //select | //rt | //del | //body//*[@hidden]
    | //sup[.//a[starts-with(@href, "#")]] | //a[starts-with(@href, "#")][sup or . = "↑"]
"""  # the second line is the links between a footnote and its mark


def html_text(data: bytes, name: str) -> str:
    """`data` is UTF-8, whatever the page says of itself. A table is read row by row."""
    page = html.document_fromstring(data + b"<br>", html.HTMLParser(encoding="utf-8"))
    for element in page.xpath(_NOT_TEXT):
        element.drop_tree()
    for raised in page.iter("sup"):
        if raised.text and not raised.text.startswith("["):  # "[3]" is plainly a citation
            raised.text = raised.text.translate(RAISED_DIGITS)
    for cell in page.iter("td", "th"):
        cell.tag, cell.tail = "span", " | "
        if len(paragraphs := cell.findall("p")) == 1:  # as in every cell of a Word table
            paragraphs[0].tag = "span"
    for block in page.iter("table", "tr", "caption", "dt", "dd"):
        block.tag = "div"
    text = Inscriptis(page, ParserConfig(css=CSS_PROFILES["strict"])).get_text()
    lines = (" ".join(line.split()).strip("| ") for line in text.splitlines())
    return "\n\n".join(filter(None, lines))


def word_text(data: bytes, name: str) -> str:
    no_pictures = mammoth.images.img_element(lambda picture: {})
    html = mammoth.convert_to_html(io.BytesIO(data), convert_image=no_pictures).value
    return html_text(html.encode(), name)
