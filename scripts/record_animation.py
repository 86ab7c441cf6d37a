"""Record the README's animation from the real app.

Usage: python scripts/record_animation.py [FILE.gif]
"""

import io
import sys
from pathlib import Path
from typing import Any

from PIL import Image

from bench.common import ROOT, app, browsing, chromium

WINDOW = {"width": 1366, "height": 768}
SIZE = (1024, 576)
POINTED_AT = ("small", "country", "located", "Southeast")
SECOND_QUESTION = "What is the name of the country?"


class Film:
    """Screenshots of one tab, each with the seconds for which it is shown."""

    def __init__(self, page: Any) -> None:
        self.page = page
        self.frames: list[Image.Image] = []
        self.seconds: list[float] = []

    def shoot(self, seconds: float) -> None:
        picture = Image.open(io.BytesIO(self.page.screenshot())).convert("RGB")
        picture = picture.resize(SIZE, Image.Resampling.LANCZOS)
        # The usual method spends the colours on the page's greys, and loses the small tints.
        self.frames.append(picture.quantize(method=Image.Quantize.MAXCOVERAGE, kmeans=2))
        self.seconds.append(seconds)

    def save(self, path: Path) -> None:
        first, *others = self.frames
        milliseconds = [round(1000 * seconds) for seconds in self.seconds]
        first.save(path, save_all=True, append_images=others, duration=milliseconds, loop=0)


def record(film: Film) -> None:
    page = film.page
    film.shoot(2)
    for word in POINTED_AT:
        page.locator(".mrc-whole svg text", has_text=word).first.hover(force=True)
        film.shoot(0.7)
    attention = page.locator("[data-stage=c2q]").bounding_box()
    page.mouse.move(attention["x"] + 25, attention["y"] + 0.6 * attention["height"])
    film.shoot(2.2)
    page.mouse.move(0, 0)
    browsing.enter(page, "Question", SECOND_QUESTION)
    film.shoot(2)
    browsing.pick(page, "Model", "Ruminating")
    film.shoot(2.2)
    for title in ("Match", "Rank"):
        browsing.go_to(page, title)
        film.shoot(2.2)


def main(path: Path) -> None:
    with app() as url, chromium() as new_tab:
        page = new_tab()
        page.set_viewport_size(WINDOW)
        browsing.visit(page, url)
        film = Film(page)
        record(film)
    film.save(path)


if __name__ == "__main__":
    main(Path(sys.argv[1]) if sys.argv[1:] else ROOT / "docs" / "animation.gif")
