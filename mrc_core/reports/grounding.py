"""The results of testing whether a written answer came from its passage, in words."""

from collections.abc import Sequence

from mrc_core.figures.draw import captions
from mrc_core.figures.draw.captions import percent
from mrc_core.language import translate
from mrc_core.whatif.grounding import QuestionAlone, SourceCheck


def _change(fall: float) -> str:
    if fall < -1:
        return translate("more than doubles")
    if abs(fall) < 0.001:
        return translate("no change")
    if fall > 0:
        return translate("falls by {share}", share=percent(fall))
    return translate("rises by {share}", share=percent(-fall))


def removal_table(check: SourceCheck) -> tuple[str, Sequence[str], list[Sequence[str]]]:
    """Title, header and rows."""
    chance = translate("The answer's probability is {chance}.", chance=percent(check.probability))
    title = captions.paragraph(chance, translate(check.verdict))
    rows: list[Sequence[str]] = [
        (
            " ".join(sentence.text.split()),
            "" if sentence.score is None else percent(sentence.score),
            percent(sentence.probability),
            _change(sentence.fall),
        )
        for sentence in check.removed
    ]
    header = (
        translate("Sentence removed"),
        translate("Attention"),
        translate("Without it"),
        translate("Change in probability"),
    )
    return title, header, rows


def alone_note(alone: QuestionAlone) -> str:
    written = f"“{alone.answer}”" if alone.answer else translate("nothing")
    return translate(
        "Given the question alone it writes {written}, and the probability of the "
        "answer above goes from {before} to {after}.",
        written=written,
        before=percent(alone.probability_with),
        after=percent(alone.probability_without),
    )
