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
POINTED_AT = ("Singapore", "country", "located", "Southeast", "Asia")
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
    browsing.view(page, "C2Q attention")
    passage = page.locator(".mrc-text").last
    for word in POINTED_AT:
        passage.get_by_text(word, exact=True).first.hover()
        film.shoot(0.8)
    browsing.enter(page, "Question", SECOND_QUESTION)
    film.shoot(1.8)
    browsing.view(page, "Start and end")
    film.shoot(1.8)
    browsing.pick(page, "Example", "Chinese")
    browsing.view(page, "Similarity")
    film.shoot(2.2)
    browsing.go_to(page, "Match")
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
