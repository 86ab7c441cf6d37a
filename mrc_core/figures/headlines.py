"""A model's result in a line or two, as static/prose.js sets it above the texts."""

from collections.abc import Sequence
from typing import Any

from mrc_core.figures.draw.captions import paragraph, percent, qualified, with_commas
from mrc_core.language import translatable, translate
from mrc_core.text.sentences import overlaps
from mrc_core.trace import Trace
from mrc_core.trace.generation import Generated
from mrc_core.trace.results import Match, Prediction, Ranking

UNSURE = 0.5  # an answer is shown as a guess if it and the spans that overlap it hold less
NOT_IN_THE_PASSAGE = translatable("Probably not in the passage")
YES_OR_NO = translatable("It cannot say yes or no: see the marked sentence")
NO_SENTENCE = translatable("Probably no sentence answers")


def headlines(labelled: Sequence[tuple[Trace[Any], str | None]]) -> dict[str, Any]:
    """The results of traces of one task. A label of None is the task's own word for a result."""
    first = labelled[0][0].prediction
    if isinstance(first, Prediction):
        return {"answers": [_answer(trace.prediction, label) for trace, label in labelled]}
    if isinstance(first, Match):
        verdicts = [
            _verdict(trace.prediction, label or translate("Verdict")) for trace, label in labelled
        ]
        return {"verdict": verdicts[0]} if len(verdicts) == 1 else {"verdicts": verdicts}
    return {
        "scores": [
            {"label": label or translate("Score"), "score": f"{trace.prediction.score:z.2f}"}
            for trace, label in labelled
        ]
    }


def no_answer_headline(prediction: Prediction) -> str:
    """What stands in place of the answer when a reader or a selector abstains."""
    score = prediction.no_sentence_score
    is_selector = score is not None and score == prediction.no_answer_score
    return translate(NO_SENTENCE) if is_selector else translate(NOT_IN_THE_PASSAGE)


def result_line(result: Prediction | Match | Ranking) -> str:
    """Any result in a few words, for a table."""
    if isinstance(result, Match):
        verdict = translatable("Same") if result.match else translatable("Different")
        return qualified(verdict, measured(result))
    if isinstance(result, Ranking):
        return f"{result.ranking[0].text} ({result.ranking[0].score:.2f})"
    if not result.answers:
        return translate("No answer")
    if result.evidence:
        return qualified(translatable("No yes or no, only a sentence"), result.evidence.text)
    best = result.answers[0]
    text, details = best.text, [percent(best.score)]
    if _is_a_guess(result):
        details.append(translate("only a guess"))
    if result.abstains:
        text = no_answer_headline(result)
        guess = translate("best guess: {text}", text=best.text)
        details = [percent(result.no_answer_score or 0), guess]
    if len(result.sentences) > 1:
        kept = sum(sentence.kept for sentence in result.sentences)
        details.append(
            translate(
                "from {kept:,} of {count:,} sentences", kept=kept, count=len(result.sentences)
            )
        )
    return translate("{title} ({detail})", title=text, detail=with_commas(details))


def _is_a_guess(prediction: Prediction) -> bool:
    """A written answer never is: a long one is improbable, however right."""
    if isinstance(prediction, Generated) or prediction.abstains:
        return False
    spans = prediction.joined().answers
    best = (spans[0].start, spans[0].end)
    alike = [span.score for span in spans[1:] if overlaps((span.start, span.end), best)]
    return spans[0].score + sum(alike) < UNSURE


def _answer(prediction: Prediction, label: str | None) -> dict[str, Any]:
    if prediction.evidence:
        said: dict[str, Any] = {"options": [], "noAnswer": None, "abstains": translate(YES_OR_NO)}
        return {"label": label or translate("Answer"), **said}
    unsure = _is_a_guess(prediction)
    meaning = translate("Start probability times end probability")
    if isinstance(prediction, Generated):
        meaning = translate("The probability of these words")
    return {
        "label": label or (translate("Best guess") if unsure else translate("Answer")),
        "options": [(span.text, span.score) for span in prediction.answers],
        "meaning": meaning,
        "noAnswer": prediction.no_answer_score,
        "abstains": no_answer_headline(prediction) if prediction.abstains else None,
        "unsure": unsure,
    }


def verdict_words(verdict: Match) -> str:
    return translate("Same meaning") if verdict.match else translate("Different meaning")


def measured(verdict: Match) -> str:
    """A verdict's score in words."""
    if verdict.measure is None:
        return translate("{chance} likely to mean the same", chance=percent(verdict.score))
    measure = translate("cosine") if verdict.measure == "cosine" else verdict.measure
    return f"{measure} {verdict.score:z.2f}"


def _verdict(verdict: Match, label: str) -> dict[str, Any]:
    return {
        "label": label,
        "match": verdict.match,
        "words": verdict_words(verdict),
        "score": verdict.score,
        "detail": measured(verdict),
        "keywords": keyword_note(verdict),
    }


def keyword_note(verdict: Match) -> str | None:
    """How much of a verdict came through the keyword layer; None for a model without one."""
    if verdict.keyword_share is None or verdict.score_without_keywords is None:
        return None
    without = verdict.score_without_keywords
    note = translate(
        "{share:.0%} of this verdict's margin came through the keyword layer.",
        share=verdict.keyword_share,
    )
    if (without > 0.5) != (verdict.score > 0.5):
        outcome = translatable(
            "Without that layer's output the verdict flips, to {chance} likely the same."
        )
    else:
        outcome = translatable("Without that layer's output it is {chance} likely the same.")
    return paragraph(note, translate(outcome, chance=percent(without)))
