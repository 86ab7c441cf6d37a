"""A view as an SVG, PNG or PDF file. A hidden browser draws it with the app's own scripts."""

import base64
import json
import os
import shutil
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any

from plotly.offline import get_plotlyjs

from mrc_core.errors import InputError
from mrc_core.figures.browser import browser_script, browser_styles
from mrc_core.figures.draw.captions import with_edits
from mrc_core.figures.draw.theme import token_key
from mrc_core.figures.export.naming import view_id
from mrc_core.figures.prose import prose
from mrc_core.figures.views import views_of
from mrc_core.figures.whole.description import WHOLE_MODEL, WholeModel
from mrc_core.files import write_bytes
from mrc_core.text import occurrences, tokenize
from mrc_core.trace import Trace

FORMATS = (".svg", ".png", ".pdf")
NARROWEST, WIDEST = 40, 400  # millimetres
WHOLE_HEIGHT = 620  # pixels
_BROWSERS = ("chromium", "chromium-browser", "google-chrome", "chrome", "msedge")
_DRAW = """async ({ figure, whole, texts, title, pin, wishes }) => {
  const [root, plot] = document.body.children;
  mountProse(root, texts, document.body);
  if (whole) mountWhole(plot, whole, document.body);
  else await Plotly.newPlot(plot, figure);
  root.querySelector(`[data-key="${pin}"]`)?.click();
  const picture = await composePicture(plot, root, title, wishes);
  return { ...picture, png: await pictureAsPng(picture) };
}"""


def _place(trace: Trace[Any], words: str, parts: list[str]) -> tuple[str, int, int]:
    """The first of these texts that has the words, and where."""
    for part in parts:
        for start, end in occurrences(words, trace.text(part))[:1]:
            return part, start, end
    raise InputError("“{words}” is not in the text. Copy whole words from it.", words=words)


def _keys(trace: Trace[Any], part: str, start: int, end: int) -> list[str]:
    """What the browser knows the first and the last of these words by."""
    tokens = [t for t in tokenize(trace.text(part), part) if start <= t.start < end]
    return [token_key(tokens[0]), token_key(tokens[-1])]


def _drawn(request: dict[str, Any], suffix: str) -> bytes:
    try:
        from playwright.sync_api import Error, sync_playwright
    except ImportError as error:
        raise InputError("Saving a figure needs Playwright: `pip install playwright`.") from error
    installed = os.environ.get("MRC_CHROMIUM") or next(
        filter(None, map(shutil.which, _BROWSERS)), None
    )
    with sync_playwright() as playwright:
        try:
            page = playwright.chromium.launch(executable_path=installed).new_page()
        except Error as error:
            raise InputError(
                "Saving a figure needs a browser. Run `playwright install chromium`, or set "
                "MRC_CHROMIUM to one."
            ) from error
        page.set_content(f"<style>{browser_styles()}</style><body><div></div><div></div>")
        if "figure" in request:
            page.add_script_tag(content=get_plotlyjs())
        page.add_script_tag(content=browser_script())
        picture = page.evaluate(_DRAW, request)
        if suffix == ".svg":
            return str(picture["text"]).encode()
        if suffix == ".png":
            return base64.b64decode(picture["png"].partition(",")[2])
        page.set_content(
            f"<style>body {{ margin: 0 }} svg {{ display: block }}</style>{picture['text']}"
        )
        return page.pdf(width=f"{picture['width']}px", height=f"{picture['height'] + 2}px")


def save_figure(
    trace: Trace[Any],
    path: str | os.PathLike[str],
    view: str | None = None,
    millimetres: float | None = None,
    stretch: str | None = None,
    gold: str | None = None,
    pin: str | None = None,
    texts: bool = True,
    figure: bool = True,
) -> None:
    """See `Trace.save_figure`."""
    suffix = Path(path).suffix.lower()
    if suffix not in FORMATS:
        raise InputError("Name a file that ends in .svg, .png or .pdf.")
    if millimetres is not None and not NARROWEST <= millimetres <= WIDEST:
        raise InputError("The width must be from {low} to {high} mm.", low=NARROWEST, high=WIDEST)
    parts = [part for part, _ in trace.texts if part != "answer"]
    kept = _place(trace, stretch, parts[-1:]) if stretch else None
    focus = (kept[1] + kept[2]) // 2 if kept else None
    code = view_id(trace, view)
    if code == WHOLE_MODEL:
        picture = WholeModel(trace.joined(), focus=focus)
        panel, drawn = picture.panel(), {"whole": picture.description() | {"height": WHOLE_HEIGHT}}
    else:
        panel = views_of(trace, focus=focus)[code]()
        drawn = {"figure": json.loads(panel.figure.to_json())}
        if kept and millimetres is None:
            millimetres = min(round(panel.figure.layout.width * 25.4 / 96), WIDEST)
    marked = _place(trace, gold, parts[-1:])[1:] if gold else None
    request = {
        **drawn,
        "texts": prose(trace, panel, gold=marked, with_score=True),
        "title": with_edits(panel.title, trace),
        "pin": _keys(trace, *_place(trace, pin, parts))[0] if pin else "",
        "wishes": {
            "millimetres": millimetres,
            "stretch": _keys(trace, *kept) if kept else None,
            "withTexts": texts,
            "withFigure": figure,
        },
    }
    # In a thread of its own, since Playwright refuses to run in a notebook's event loop.
    with ThreadPoolExecutor(1) as thread:
        write_bytes(Path(path), thread.submit(_drawn, request, suffix).result())
