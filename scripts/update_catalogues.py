"""Bring the Chinese catalogues in step with the source.

Usage: python scripts/update_catalogues.py [CATALOGUE ...]

A new sentence gets an empty entry to fill in, or the translation that another catalogue has for
it. An entry whose sentence is gone is removed.
"""

import json
import sys
from collections.abc import Iterator
from pathlib import Path

from babel.messages.catalog import Catalog
from babel.messages.extract import extract_from_file
from babel.messages.pofile import read_po, write_po

from mrc_core.language import CATALOGUES, translations
from mrc_core.lessons import LESSONS
from mrc_core.lessons.parts import WORDS_OF_A_FORMULA

ROOT = Path(__file__).resolve().parent.parent
HEADER = "# Simplified Chinese for MRC Lens, translated by a language model."
#: The calls that hold a sentence, each with the place of that argument.
CALLS = {
    "translate": (1,),
    "translatable": (1,),
    "Message": (1,),
    "InputError": (1,),
    "Notice": (2,),
}
#: A file belongs to the first catalogue that lists the start of its path. None stays English.
SOURCES: dict[str | None, tuple[str, ...]] = {
    None: ("mrc_core/cli/", "mrc_core/training/"),
    "figures": ("mrc_core/figures/",),
    "lessons": ("mrc_core/lessons/",),
    "course": ("mrc_core/course/", "demo/mrc_app/learn/", "demo/views/learn.py"),
    "errors": (
        "mrc_core/analysis/store/",
        "mrc_core/analysis/cuts/",
        "mrc_core/analysis/summary.py",
        "mrc_core/analysis/runs.py",
        "mrc_core/analysis/exports.py",
        "mrc_core/analysis/wording.py",
        "mrc_core/reports/errors.py",
        "mrc_core/reports/report.py",
        "demo/mrc_app/errors/",
        "demo/views/errors.py",
    ),
    "analysis": ("mrc_core/analysis/", "mrc_core/predictors/hub/entailment.py", "assets/judge/"),
    "files": (
        "mrc_core/data/",
        "mrc_core/files/",
        "mrc_core/documents/",
        "mrc_core/text/",
        "mrc_core/keywords/",
    ),
    "shell": (
        "mrc_core/serving/",
        "mrc_core/work.py",
        "mrc_core/notices.py",
        "demo/app.py",
        "demo/mrc_app/widgets/uploads.py",
        "demo/mrc_app/widgets/work.py",
        "demo/mrc_app/state/",
        "demo/mrc_app/shell/",
    ),
    "app": ("demo/", "mrc_core/reports/"),
    "core": ("mrc_core/",),
    "cards": ("assets/",),
}
CARD_TEXTS = ("title", "summary", "trained_on", "score_notes")
CARD_LISTS = ("languages", "data", "departures", "limits")


def catalogue_of(path: Path) -> str | None:
    relative = path.relative_to(ROOT).as_posix()
    return next(name for name, starts in SOURCES.items() if relative.startswith(starts))


def sentences_of_card(path: Path) -> Iterator[str]:
    card = json.loads(path.read_text("utf-8"))
    yield from (card[key] for key in CARD_TEXTS)
    yield from (sentence for key in CARD_LISTS for sentence in card.get(key, ()))
    yield from (score[key] for score in card["scores"] for key in ("data", "metric"))


def sentences_of_examples(path: Path) -> Iterator[str]:
    """Each example's title in the list, and what it says of a paper."""
    stored = json.loads(path.read_text("utf-8"))
    for task in ("reading", "matching", "ranking"):
        for example in stored[task].values():
            yield example["title"]
            yield from example.get("paper", {}).values()


def sentences_of(name: str) -> list[str]:
    """The English sentences that a catalogue has to translate, in the order of the source."""
    sentences: list[str] = []
    for path in sorted(ROOT.glob("assets/*/card.json")):
        if catalogue_of(path) == name:
            sentences += sentences_of_card(path)
    if name == "lessons":
        formulas = (step.formula for lesson in LESSONS.values() for step in lesson.steps)
        sentences += WORDS_OF_A_FORMULA.findall(" ".join(formulas))
    if name == "app":
        sentences += sentences_of_examples(ROOT / "assets/examples.json")
    for path in sorted([*ROOT.glob("mrc_core/**/*.py"), *ROOT.glob("demo/**/*.py")]):
        if catalogue_of(path) == name:
            sentences += [str(call[1]) for call in extract_from_file("python", path, CALLS)]
    return list(dict.fromkeys(sentences))


def entries_of(name: str) -> dict[str, str]:
    """What a catalogue holds now."""
    path = CATALOGUES / "zh_CN" / f"{name}.po"
    if not path.exists():
        return {}
    with path.open("rb") as file:
        return {str(entry.id): str(entry.string) for entry in read_po(file) if entry.id}


def write_catalogue(name: str, known: dict[str, str]) -> list[str]:
    """Write a catalogue from the known translations, and return the sentences that have none."""
    catalogue = Catalog("zh_CN", header_comment=HEADER, fuzzy=False)
    sentences = sentences_of(name)
    for sentence in sentences:
        catalogue.add(sentence, known.get(sentence, "")).flags.clear()
    with (CATALOGUES / "zh_CN" / f"{name}.po").open("wb") as file:
        file.write(
            f'{HEADER}\nmsgid ""\nmsgstr "Content-Type: text/plain; charset=utf-8\\n"\n\n'.encode()
        )
        write_po(file, catalogue, width=0, omit_header=True)
    return [sentence for sentence in sentences if not known.get(sentence)]


def main(names: list[str]) -> None:
    known = translations("zh")  # read before any catalogue is rewritten
    for name in names or filter(None, SOURCES):
        translated = {english: chinese for english, chinese in entries_of(name).items() if chinese}
        missing = write_catalogue(name, known | translated)
        print(f"{name}: {len(missing)} to translate")


if __name__ == "__main__":
    main(sys.argv[1:])
