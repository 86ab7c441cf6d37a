"""Minimal Context: pick the few sentences that a reader needs."""

from dataclasses import replace

from mrc_core import notices
from mrc_core.errors import InputError
from mrc_core.figures.draw.captions import paragraph
from mrc_core.figures.draw.teaching import labelled_bars
from mrc_core.figures.views.reading import ReadingViews
from mrc_core.figures.views.selecting import tfidf_field
from mrc_core.language import translatable, translate
from mrc_core.lessons import claims
from mrc_core.lessons.bidaf import pointer_shapes
from mrc_core.lessons.exercises import Exercise, by_word, highest, which, yes_or_no
from mrc_core.lessons.findings import (
    BOTH_TEXTS,
    answered,
    best_cell,
    counted,
    quoted,
    shape,
    strongest,
)
from mrc_core.lessons.parts import OPENING, Desk, Input, Lesson, Shown, Step
from mrc_core.text import count_tokens
from mrc_core.text.selection import DEFAULT_THRESHOLD, Rule
from mrc_core.trace import Field, Trace
from mrc_core.trace.results import Prediction

INPUTS = (
    Input(
        "mill-question", translatable("Question"), "When was the mill built?", "磨坊是哪一年建的？"
    ),
    Input(
        "mill-passage",
        translatable("Passage"),
        "The river floods in spring. The mill was famous for its barley. "
        "Its construction ended in 1820. Geese nest nearby.",
        "河水春天上涨。这座磨坊以大麦闻名。它于1820年建成。大雁在附近筑巢。",
    ),
)
THRESHOLD = Input("threshold", translatable("th, from 0 to 1"), str(DEFAULT_THRESHOLD))


def _read(desk: Desk, select: str | None = None) -> Trace[Prediction]:
    return desk.trace("bidaf", *map(desk.text, INPUTS), select=select)


def _rule(desk: Desk) -> Rule:
    typed = desk.texts[THRESHOLD.key].strip().replace(",", ".").replace("。", ".")
    try:
        return Rule.parse(f"dyn:{typed or 'none'}")
    except InputError as error:
        raise InputError("Type a number from 0 to 1 as th, in the step Keep.") from error


def _selected(desk: Desk) -> Trace[Prediction]:
    return _read(desk, str(_rule(desk)))


def _all_kept(desk: Desk) -> Trace[Prediction]:
    """For the steps before the cut, so that no sentence is dimmed yet."""
    return _read(desk, "dyn:1")


def _opening(desk: Desk) -> Shown:
    trace = _read(desk, f"dyn:{DEFAULT_THRESHOLD}")
    finding = translate("Behind the selector, BiDAF answers {answer}.", answer=answered(trace))
    return Shown(trace, None, pointer_shapes(trace), finding)


def _sentences(desk: Desk) -> Shown:
    trace = _all_kept(desk)
    axis = trace["selector.sentence_scores"].axes[0]
    bars = [
        (f"{number}: {sentence.text}", float(count_tokens(sentence.text)))
        for number, sentence in enumerate(axis.tokens, 1)
    ]
    caption = translate("Each is scored without sight of the others.")
    axes = (translate("Sentence"), translate("Tokens"))
    panel = labelled_bars(translate("Sentences"), caption, bars, axes, desk.palette, ".0f")
    finding = (
        translate("Your passage has {count} sentences.", count=len(bars))
        if len(bars) > 1
        else translate(
            "Your passage is one sentence, so there is nothing to choose. Add some more."
        )
    )
    return Shown(trace, panel, f"N = {len(bars)}", finding, marked=False)


def _alignment(desk: Desk) -> Shown:
    trace = _all_kept(desk)
    field = trace["selector.alignment"]
    t, j = best_cell(field)
    finding = translate(
        "Punctuation aside, the sharpest attention is from {word} to {asked}: {value:.0%}.",
        word=quoted(field.axes[0].tokens[t]),
        asked=quoted(field.axes[1].tokens[j]),
        value=field.values[t, j],
    )
    panel = ReadingViews(trace, desk.palette).alignment(field.name)
    panel = replace(panel, tints=panel.tints[:1])  # the question's tint is the next step's answer
    return Shown(trace, panel, shape("α", field, *BOTH_TEXTS), finding, marked=False)


def _weightiest(desk: Desk) -> Exercise | None:
    field = _all_kept(desk)["selector.question_weights"]
    question = translate(
        "Next the question is boiled down to one vector. Which word will count most?"
    )
    return which(question, by_word(field), ".0%")


def _question(desk: Desk) -> Shown:
    trace = _all_kept(desk)
    field = trace["selector.question_weights"]
    word, weight = strongest(field)
    caption = paragraph(translate(field.point.reading), translate("The bars sum to one."))
    panel = desk.strips(field.point.title, caption, field)
    finding = translate("{word} counts most, with {weight:.0%}.", word=quoted(word), weight=weight)
    return Shown(trace, panel, shape("β", field, "question tokens"), finding, marked=False)


def _numbered(scores: Field) -> dict[str, float]:
    return {
        translate("Sentence {number}", number=number): score
        for number, score in enumerate(scores.values.tolist(), 1)
    }


def _top_sentence(desk: Desk) -> Exercise | None:
    scores = _all_kept(desk)["selector.sentence_scores"]
    options = _numbered(scores)
    best, score = strongest(scores)
    reveal = translate("{sentence} scores {score:.3f}.", sentence=quoted(best), score=score)
    question = translate("Which sentence will score highest?")
    right = highest(options, ".3f")
    return Exercise(question, tuple(options), right, reveal) if len(options) > 1 else None


def _scores(desk: Desk) -> Shown:
    trace = _all_kept(desk)
    panel = ReadingViews(trace, desk.palette).sentences()
    scores, overlaps = trace["selector.sentence_scores"], tfidf_field(trace)
    learned, by_overlap = strongest(scores)[0], strongest(overlaps)[0]
    rival = translate("TF-IDF prefers {by_overlap}", by_overlap=quoted(by_overlap))
    if not overlaps.values.any():
        rival = translate("TF-IDF finds no shared word at all.")
    elif overlaps.values[scores.values.argmax()] == overlaps.values.max():
        rival = translate("TF-IDF agrees.")
    finding = translate("The selector prefers {learned}", learned=quoted(learned))
    return Shown(trace, panel, shape(translate("score"), scores, "sentences"), finding, [rival])


def _keep(desk: Desk) -> Shown:
    trace = _selected(desk)
    judged = trace.prediction.sentences
    cut = _rule(desk).value
    kept = sum(sentence.kept for sentence in judged)
    finding = translate(
        "A sentence needs a score of (1 − {cut:g}) × {best:.3f} = {needed:.3g}. That keeps {kept} "
        "of {count}.",
        cut=cut,
        best=max(sentence.score for sentence in judged),
        needed=trace.prediction.sentence_threshold,
        kept=kept,
        count=len(judged),
    )
    return Shown(trace, None, counted(kept, "sentences"), finding, marked=False)


def _same_answer(desk: Desk) -> Exercise:
    full, minimal = _read(desk), _selected(desk)
    reveal = translate(
        "From everything: {full}. From what was kept: {minimal}.",
        full=answered(full),
        minimal=answered(minimal),
    )
    same = full.prediction.text == minimal.prediction.text
    return yes_or_no(
        translate("Will the reader give the same answer from the kept sentences alone?"),
        same,
        reveal,
    )


def _answer(desk: Desk) -> Shown:
    full, trace = _read(desk), _selected(desk)
    finding = translate(
        "The reader saw {count} of {total} tokens and answers {answer}. From all of them it "
        "answers {full}.",
        count=len(trace["start"].values),
        total=len(full["start"].values),
        answer=answered(trace),
        full=answered(full),
    )
    return Shown(trace, None, pointer_shapes(trace), finding)


STEPS = (
    Step(
        "start",
        translatable("Opening"),
        translatable("Read only what is needed"),
        notices.sentences(
            OPENING,
            translatable(
                "Most questions can be answered from one sentence. Minimal Context (2018) puts a "
                "small selector in front of any reader, to hand it just that."
            ),
        ),
        r"\text{passage} \to \text{selector} \to \text{a few sentences} \to \text{reader}",
        _opening,
    ),
    Step(
        "sentences",
        translatable("Sentences"),
        translatable("Split the passage"),
        translatable(
            "The passage is cut into sentences, and those into tokens. Each sentence is paired "
            "with the question and judged alone, so a long document costs no more for each "
            "sentence than a short one."
        ),
        r"(D^1, Q),\ (D^2, Q),\ \dots,\ (D^N, Q)",
        _sentences,
    ),
    Step(
        "alignment",
        translatable("Alignment"),
        translatable("Each word looks at the question"),
        translatable(
            "Every token has a vector. Attention gives each sentence word a blend of the question "
            "words that it resembles, in shares set by a softmax. A BiLSTM then reads the "
            "sentence together with those blends."
        ),
        r"\alpha_i = \mathrm{softmax}_j(D_i^\top W Q_j) \quad D^q_i = \textstyle\sum_j \alpha_{ij} "
        r"Q_j",
        _alignment,
        _weightiest,
        stages=("selector.alignment",),
    ),
    Step(
        "question",
        translatable("Question"),
        translatable("Boil the question down"),
        translatable(
            "Another BiLSTM reads the question. Pooling makes one vector of it: a blend of its "
            "words, in shares that the model has learned to give."
        ),
        r"\beta = \mathrm{softmax}_j(w \cdot Q_j) \qquad \tilde q = \textstyle\sum_j \beta_j Q_j",
        _question,
        _top_sentence,
        stages=("selector.alignment",),
    ),
    Step(
        "scores",
        translatable("Scores"),
        translatable("Score each sentence"),
        translatable(
            "A bilinear layer matches each word against the question's vector, and the strongest "
            "matches give the sentence its score. A softmax makes the sentences compete. Beside "
            "it stands TF-IDF, which only counts shared words."
        ),
        r"\text{score} = \mathrm{softmax}\big(W_3 \max_i (D_i W_2 \tilde q)\big)",
        _scores,
        stages=("selector.sentence_scores",),
    ),
    Step(
        "keep",
        translatable("Keep"),
        translatable("Keep as many as it takes"),
        translatable(
            "A threshold decides how many sentences pass, so a clear case keeps one and a "
            "doubtful case several. Change th: 0 keeps only the best, and 1 keeps all."
        ),
        r"\text{keep if } \text{score} \ge (1 - th) \times \text{best score}",
        _keep,
        _same_answer,
        (THRESHOLD,),
        stages=("selector.sentence_scores",),
    ),
    Step(
        "reader",
        translatable("Reader"),
        translatable("Read what is left"),
        translatable(
            "The kept sentences go to the reader, in their own order. It cannot know what was "
            "dropped: if the evidence was among that, no reader can recover."
        ),
        r"\text{answer} = \mathrm{BiDAF}(\text{kept sentences}, Q)",
        _answer,
        stages=("start", "end", "answer"),
    ),
)
LESSON = Lesson(
    "minimal-context", translatable("Minimal Context"), INPUTS, (*STEPS, claims.MINIMAL_CONTEXT)
)
