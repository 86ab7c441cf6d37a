"""The stages of any reader's trace: its selector, its own network, and its answer."""

from dataclasses import replace

import numpy as np

from mrc_core.figures.draw import captions
from mrc_core.figures.draw.captions import percent
from mrc_core.figures.headlines import result_line
from mrc_core.figures.views.generating import written_words
from mrc_core.figures.views.selecting import sentence_axis
from mrc_core.figures.whole.stages import (
    Hue,
    Plan,
    Stage,
    Working,
    derived,
    layers,
    plain_chain,
    recorded,
    result,
)
from mrc_core.figures.whole.word_readers import word_reader
from mrc_core.language import translate
from mrc_core.trace import Axis, Field, Trace
from mrc_core.trace.attention import SELECTOR, self_attention
from mrc_core.trace.generation import ANSWER_ATTENTION, SOURCE_ATTENTION, WORD_USE, Generated
from mrc_core.trace.results import Prediction
from mrc_core.trace.roles import WORD_PAIRS


def reading_plan(trace: Trace[Prediction]) -> Plan:
    if isinstance(trace.prediction, Generated):
        plan = _generator(trace, trace.prediction)
    else:
        plan = word_reader(trace) or _transformer(trace) or _plain_reader(trace)
        plan = replace(plan, stages=[*plan.stages, *_pointers(trace, plan)])
    sentences = trace.prediction.sentences
    if not sentences and not plan.stages:
        chance = max((span.score for span in trace.prediction.answers), default=0.0)
        says = result_line(trace.prediction)
        return Plan(plan.idea, [result("answer", translate("Answer"), percent(chance), says)])
    if not sentences:
        return plan
    idea = translate(
        "Every sentence is scored first, and only the best go on: {kept:,} of {count:,}.",
        kept=sum(sentence.kept for sentence in sentences),
        count=len(sentences),
    )
    return Plan(idea, [*_selector(trace), *plan.stages])


def _plain_reader(trace: Trace[Prediction]) -> Plan:
    before_the_pointers = [
        field
        for field in trace.fields
        if field.role not in ("start", "end") and not field.name.startswith(SELECTOR)
    ]
    return plain_chain(before_the_pointers)


def _pointers(trace: Trace[Prediction], before: Plan) -> list[Stage]:
    """The start and end bars, which both read the last of the stages before, and the answer."""
    starts, ends = trace.with_role("start", "context"), trace.with_role("end", "context")
    if not starts or not ends:
        return []
    names = [stage.name for stage in before.stages]
    sources = names[-1:]
    if sources and sources[0].endswith("q2c"):  # a trace that holds no vectors
        sources.append(sources[0].removesuffix("q2c") + "c2q")

    def pointer(role: Hue, field: Field, title: str, says: str, cell: str) -> Stage:
        scores = recorded(trace, f"{role}_scores", "context")
        after = [f"layer_{role}"] if f"layer_{role}" in names else sources
        working = Working("softmax", (scores,)) if scores else None
        under = translate("if any") if trace.prediction.abstains else translate("probability")
        return Stage(field, title, under, says, role, after, cell, working)

    start = pointer(
        "start",
        starts[-1],
        translate("Start"),
        translate("Each word gets its probability of being the answer's first."),
        translate("If there is an answer, it starts at “{row}” with probability {value}."),
    )
    end = pointer(
        "end",
        ends[-1],
        translate("End"),
        translate("Each word gets its probability of being the answer's last."),
        translate("If there is an answer, it ends at “{row}” with probability {value}."),
    )
    return [start, end, *_answer(trace.prediction, start, end)]


def _answer(prediction: Prediction, start: Stage, end: Stage) -> list[Stage]:
    """The passage's words once more, with the best span marked."""
    words = start.drawn.axes[0]
    spans = [span for span in prediction.answers[:1] if span.in_passage]
    inside = [
        i
        for span in spans
        for i, word in enumerate(words.tokens)
        if word.end > span.start and word.start < span.end
    ]
    if not inside or prediction.evidence:
        return []
    opens, closes = float(start.drawn.values[inside[0]]), float(end.drawn.values[inside[-1]])
    says = translate(
        "The span with the highest start × end wins: {start} × {end} ≈ {score} for “{text}”.",
        start=percent(opens),
        end=percent(closes),
        score=percent(opens * closes),
        text=spans[0].text[:80],
    )
    marked = derived("answer", "mask", np.isin(range(len(words)), inside), words)
    title = translate("Best guess") if prediction.abstains else translate("Answer")
    after = [start.name, end.name]
    return [Stage(marked, title, translate("start × end"), says, "start", after, spare=5)]


def _selector(trace: Trace[Prediction]) -> list[Stage]:
    prediction = trace.prediction
    rows = sentence_axis(trace)
    stages = []
    if alignment := recorded(trace, f"{SELECTOR}alignment", *WORD_PAIRS):
        starts = [word.start for word in alignment.axes[0].tokens]
        firsts = np.searchsorted(starts, [sentence.start for sentence in prediction.sentences])
        means = [part.mean(0) for part in np.split(alignment.values, firsts[1:])]
        says = translate(
            "In the selector, each passage word shares its attention among the question words. A "
            "cell is the mean over a sentence's words."
        )
        drawn = derived(alignment.name, "distribution", means, rows, alignment.axes[1])
        stages.append(Stage(drawn, translate("Alignment"), translate("selector"), says, "question"))
    learned = trace.with_role("sentences", "sentence")
    scores = [sentence.score for sentence in prediction.sentences]
    kept = [(i,) for i, sentence in enumerate(prediction.sentences) if sentence.kept]
    threshold = prediction.sentence_threshold
    says = translate("Each sentence gets a score. Only the ringed ones are given to the reader.")
    subtitle = translate("best {count} kept", count=len(kept))
    if threshold is not None:
        subtitle = translate("threshold {score}", score=percent(threshold))
    drawn = derived(learned[0].name if learned else "sentences", "gate", scores, rows)
    title = translate("Score") if learned else "TF-IDF"
    return [*stages, Stage(drawn, title, subtitle, says, ringed=kept, threshold=threshold)]


def _transformer(trace: Trace[Prediction]) -> Plan | None:
    attention = self_attention(trace)
    if attention is None:
        return None
    tokens = attention.axes[2]
    passage = tokens.positions("context")
    words = Axis("context", tuple(tokens.tokens[i] for i in passage))
    received = attention.values[:, :, tokens.positions("question")].mean((1, 2))[:, passage]
    stages = [layers(attention.name, translate("Attention from the question"), words, received)]
    idea = translate("Both texts are read together, layer after layer.")
    titles: dict[Hue, str] = {
        "start": translate("Start, if it stopped here"),
        "end": translate("End, if it stopped here"),
    }
    for role, title in titles.items():
        lens = recorded(trace, f"layer_{role}", "layer", "context")
        if lens is None:
            continue
        best = lens.values.argmax(1)
        settled = int(np.flatnonzero(np.append(True, best != best[-1]))[-1])  # counted from 0
        says = translate(
            "The answer head, applied after each layer. From layer {number} on, it points at "
            "“{word}”.",
            number=settled + 1,
            word=lens.axes[1].tokens[best[-1]].text,
        )
        cell = translate("After layer {column}, “{row}” would get {value}.")
        drawn = lens.arranged("context", "layer")
        stage = Stage(drawn, title, stages[0].subtitle, says, role, [attention.name], cell)
        stages.append(replace(stage, ringed=[(int(best[-1]), settled)]))
        if role == "start":
            emerges = translate("The answer's start emerges at layer {number}.", number=settled + 1)
            idea = captions.paragraph(idea, emerges)
    return Plan(idea, stages)


def _generator(trace: Trace[Prediction], prediction: Generated) -> Plan:
    stages = []
    idea = translate("It writes its answer word by word, looking back at the passage.")
    if ANSWER_ATTENTION.name in trace:
        attention = trace[ANSWER_ATTENTION.name]
        words, means = attention.axes[3], attention.values.mean((1, 2))
        layer, word = map(int, np.unravel_index(means.argmax(), means.shape))
        stage = layers(attention.name, translate("Attention while writing"), words, means)
        stages.append(replace(stage, ringed=[(word, layer)]))
        sharpest = translate(
            "It looks hardest in layer {number}, at “{word}”.",
            number=layer + 1,
            word=words.tokens[word].text,
        )
        idea = captions.paragraph(idea, sharpest)
        heads = translate("chosen heads") if prediction.trusted_heads else translate("all heads")
        says = translate("The same attention, apart for each word that was written.")
        cell = translate("While “{column}” is written, “{row}” gets {value} of the attention.")
        title = translate("For each written word")
        stages.append(Stage(trace[SOURCE_ATTENTION.name], title, heads, says, "score", cell=cell))
        says = translate("Over the whole answer, each passage word's share of that attention.")
        stages.append(Stage(trace[WORD_USE.name], translate("In all"), heads, says, "score"))
    written = written_words(prediction)
    says = translate(written.point.reading)
    stages.append(Stage(written, translate("Written"), translate("probability"), says, "start"))
    return Plan(idea, stages)
