"""BiDAF's first five steps: from characters to words in context."""

from dataclasses import replace
from typing import TYPE_CHECKING, cast

import numpy as np
from numpy.typing import NDArray

from mrc_core.errors import InputError
from mrc_core.figures.draw import theme
from mrc_core.figures.draw.captions import paragraph, with_commas
from mrc_core.figures.draw.grids import grids
from mrc_core.figures.draw.panel import Panel
from mrc_core.figures.draw.teaching import labelled_bars, token_boxes
from mrc_core.language import Message, translatable, translate
from mrc_core.lessons.exercises import Exercise, highest, yes_or_no
from mrc_core.lessons.findings import (
    UNITS_SHOWN,
    content_positions,
    cosine,
    counted,
    first_units,
    is_chinese,
    listing,
    quoted,
    shape,
)
from mrc_core.lessons.parts import Desk, Input, Shown, Step
from mrc_core.predictors.catalog import load
from mrc_core.text import Token, count_tokens, covering, is_word, occurrences
from mrc_core.trace import Axis, Point, Trace
from mrc_core.trace.results import Prediction

if TYPE_CHECKING:
    from mrc_core.predictors.words.recurrent import RecurrentReader

WORD_WIDTH, FILTER_WIDTH = 16, 5  # of the shipped model
_FILTERS_SHOWN, _UNITS_COMPARED = 7, 12
_ALIKE = 0.01  # mean gates that differ by less are called the same
_BEFORE_AND_AFTER = {
    "context_words": translatable("Before, sentence {number}"),
    "context_encoded": translatable("After, sentence {number}"),
}
_CLICK_A_WORD = translatable("Click a word of the passage to see it instead.")
_NO_SPELLING = translatable(
    "This step means little for Chinese: each token is one character, so there is no spelling to "
    "read. The filters only give that character a second vector."
)
RARE = Input("rare", translatable("A rare word"), "misunderestimate", "饕")
COMMON = Input("common", translatable("A common word"), "table", "人")
WORD = Input("word", translatable("Word"), "tear", "花")
FIRST = Input("first", translatable("Sentence 1"), "A tear ran down her cheek.", "院子里的花开了。")
SECOND = Input("second", translatable("Sentence 2"), "Do not tear the paper.", "他花了很多钱。")


def _tokens(desk: Desk) -> Shown:
    trace = desk.read(detail=True)
    context, question = trace["similarity"].axes
    rows = [
        (translate("Question"), question.tokens, [theme.QUESTION] * len(question)),
        (translate("Passage"), context.tokens, [theme.PASSAGE] * len(context)),
    ]
    marks = [quoted(t) for t in (*question.tokens, *context.tokens) if not is_word(t.text)]
    finding = translate(
        "Your question has {question_tokens} and your passage {passage_tokens}.",
        question_tokens=counted(len(question), "tokens"),
        passage_tokens=len(context),
    )
    if marks:
        finding = paragraph(finding, translate("Marks count too: {items}.", items=listing(marks)))
    panel = token_boxes(
        translate("Tokens"),
        translate("Each box is one token, with its position."),
        rows,
        desk.palette,
    )
    return Shown(trace, panel, f"T = {len(context)}, J = {len(question)}", finding)


def _unknown_words(reader: "RecurrentReader", trace: Trace[Prediction]) -> str:
    assembled = trace["assembled"]
    words = assembled.take(np.flatnonzero(assembled.values)[:3].tolist()).axes[0].tokens
    if not words:
        rare = "龘" if is_chinese(trace.text("context")) else "archipelagic"
        return translate(
            "Every word here is in the vocabulary. Try typing a rare one, such as “{rare}”.",
            rare=rare,
        )
    pieces = {quoted(word): reader.pieces(word.text) for word in words}
    sums = (f"{word} = {' + '.join(parts).replace('##', '')}" for word, parts in pieces.items())
    note = translate("Not in the vocabulary: {items}.", items=listing(sums))
    if any("[UNK]" in parts for parts in pieces.values()):
        return paragraph(note, translate("[UNK] stands for anything unknown."))
    return note


def _word_vectors(desk: Desk) -> Shown:
    trace = desk.read(detail=True)
    field = trace["word_vectors"]
    words = field.axes[0]
    word = words.tokens[desk.position(words, content_positions(words)[0])]
    reader = cast("RecurrentReader", load(trace.model))
    near = with_commas(f"{name} {value:.2f}" for name, value in reader.neighbours(word.text))
    caption = translate(
        "One column for each word: the first {shown} of its {count} units.",
        shown=UNITS_SHOWN,
        count=len(field.axes[1]),
    )
    panel = desk.strips(translate("Word vectors"), caption, first_units(field))
    finding = translate(
        "Nearest to {word}, by cosine: {neighbours}.",
        word=quoted(word),
        neighbours=near or translate("none"),
    )
    return Shown(
        trace,
        panel,
        shape("e", field, "tokens", "units"),
        finding,
        [_unknown_words(reader, trace)],
        hint=translate(_CLICK_A_WORD),
        focus=word,
    )


def n_gram(word: str, place: int) -> str:
    """The characters under a filter. Dots are the padding after a short word."""
    return word[:WORD_WIDTH].ljust(WORD_WIDTH, "·")[place : place + FILTER_WIDTH]


def _characters(desk: Desk) -> Shown:
    trace = desk.read(detail=True)
    field = trace["char_vectors"]
    words = field.axes[0]
    i = desk.position(words, content_positions(words)[0])
    word, values, places = words.tokens[i], field.values[i], trace["filter_places"].values[i]
    best = np.argsort(-values, kind="stable")[:_FILTERS_SHOWN]
    bars = [(f"{k + 1}: {n_gram(word.text, int(places[k]))}", float(values[k])) for k in best]
    caption = translate(
        "The filters that respond most, each with the characters it fired on. Dots fill up a "
        "short word."
    )
    panel = labelled_bars(
        translate("Filters on {word}", word=quoted(word)),
        caption,
        bars,
        (translate("Filter: n-gram"), translate("Response")),
        desk.palette,
    )
    finding = translate(
        "{count} of the {total} filters respond to {word}.",
        count=int((values > 0).sum()),
        total=len(values),
        word=quoted(word),
    )
    if values.max() > 0:
        gram = quoted(n_gram(word.text, int(places[best[0]])))
        strongest_filter = translate(
            "The strongest, number {number}, fired on {gram}.", number=best[0] + 1, gram=gram
        )
        finding = paragraph(finding, strongest_filter)
    remarks = [translate(_NO_SPELLING)] if is_chinese(word.text) else []
    panel = replace(panel, fields=(field,))  # which makes the passage's words clickable
    hint = translate(_CLICK_A_WORD)
    return Shown(trace, panel, shape("c", field, "tokens", "filters"), finding, remarks, hint=hint)


def _gates(desk: Desk) -> tuple[Trace[Prediction], list[Token], list[float]]:
    """The two words' trace, and each one's mean gate. Gates do not depend on the neighbours."""
    typed = [desk.text(box).strip() for box in (RARE, COMMON)]
    if any(count_tokens(word) != 1 for word in typed):
        raise InputError(
            "Type a single word into each of the two boxes; in Chinese, one character."
        )
    trace = desk.trace("bidaf", "?", " ".join(typed), detail=True)
    means = np.mean([trace[f"highway{n}.gate"].values.mean(1) for n in (1, 2)], 0)
    return trace, list(trace["highway1.gate"].axes[0].tokens), means.tolist()


def _which_is_rewritten(desk: Desk) -> Exercise | None:
    _, words, means = _gates(desk)
    if words[0].text == words[1].text:
        return None
    question = translate("The next step may rewrite a vector. Whose will it rewrite more?")
    reveal = translate(
        "The share that is rewritten is {share:.1%} for {word} and {other_share:.1%} for "
        "{other_word}.",
        share=means[0],
        word=quoted(words[0]),
        other_share=means[1],
        other_word=quoted(words[1]),
    )
    shares = {word.text: mean for word, mean in zip(words, means, strict=True)}
    alike, right = translate("About the same"), highest(shares, ".1%")
    if abs(means[0] - means[1]) < _ALIKE:
        right += (alike,)
    return Exercise(question, (*shares, alike), right, reveal)


def _highway(desk: Desk) -> Shown:
    trace, words, means = _gates(desk)
    size = len(trace["word_vectors"].axes[1])
    gates = np.mean([trace[f"highway{n}.gate"].values for n in (1, 2)], 0)
    groups = {
        translate("all units"): np.s_[:],
        translate("word vector"): np.s_[:size],
        translate("spelling"): np.s_[size:],
    }
    longest = 6 if desk.palette.narrow else 20
    bars = []
    for name, units in groups.items():
        for word, word_gates in zip(words, gates, strict=True):
            label = f"{theme.shortened(word.text, longest)}: {name}"
            bars.append((label, float(word_gates[units].mean())))
    caption = translate("The mean gate of both layers. 0% would pass the word through unchanged.")
    panel = labelled_bars(
        translate("Highway gates"),
        caption,
        bars,
        (translate("Word: units"), translate("Rewritten")),
        desk.palette,
        ".1%",
    )
    more = int(np.argmax(means))
    gap = abs(means[0] - means[1])
    finding = (
        translate(
            "Over all units, both are rewritten about equally ({first:.1%} and {second:.1%}).",
            first=means[0],
            second=means[1],
        )
        if gap < _ALIKE
        else translate(
            "Over all units, {word} is rewritten more: {highest:.1%} against {lowest:.1%}.",
            word=quoted(words[more]),
            highest=max(means),
            lowest=min(means),
        )
    )
    remark = translate(
        "It is often said that these gates choose spelling for rare words and the word vector for "
        "common ones. Nothing in the formula makes them; judge it from the bars."
    )
    return Shown(
        None, panel, shape("g", trace["highway1.gate"], "tokens", "units"), finding, [remark]
    )


def _two_senses(desk: Desk, name: str) -> list[NDArray[np.float32]]:
    """The word's vector in each sentence, from the field `name`. Of several tokens, their mean."""
    word, texts = desk.text(WORD).strip(), [desk.text(FIRST), desk.text(SECOND)]
    model = "bidaf-zh" if is_chinese(*texts) else "bidaf"
    vectors = []
    for box, text in zip((FIRST, SECOND), texts, strict=True):
        if not (extents := occurrences(word, text)):
            raise InputError(
                "“{label}” must hold the word {word}.", label=Message(box.label), word=quoted(word)
            )
        field = desk.run(model, "?", text, detail=True)[name]
        vectors.append(field.values[covering(field.axes[0].tokens, *extents[0])].mean(0))
    return vectors


def _context(desk: Desk) -> Shown:
    word = desk.text(WORD).strip()
    rows = {
        translate(label, number=number): vector
        for name, label in _BEFORE_AND_AFTER.items()
        for number, vector in enumerate(_two_senses(desk, name), 1)
    }
    vectors = list(rows.values())
    before, after = cosine(*vectors[:2]), cosine(*vectors[2:])
    axes = (
        Axis("part", tuple(Token(name, 0, 0, "label") for name in rows)),
        Axis.numbered("unit", _UNITS_COMPARED),
    )
    point = Point("senses", ("part", "unit"), "scores", translate("One word in two sentences"), "")
    field = point.field(np.stack([vector[:_UNITS_COMPARED] for vector in vectors]), axes)
    caption = translate(
        "The first {shown} units of its vector. Compare each pair of rows.",
        shown=_UNITS_COMPARED,
    )
    if (count := count_tokens(word)) > 1:
        mean = translate("Each row is the mean over its {count} tokens.", count=count)
        caption = paragraph(caption, mean)
    figure = grids([field], (translate("The BiLSTM"), translate("Unit")), desk.palette)
    effect = (
        translate("have pulled the two apart")
        if after < before - 0.01
        else translate("have not pulled the two apart")
    )
    finding = translate(
        "The two vectors of {word} have a cosine of {before:.2f} before the BiLSTM and "
        "{after:.2f} after it: the words around them {effect}.",
        word=quoted(word),
        before=before,
        after=after,
        effect=effect,
    )
    shapes = shape("H", desk.read(detail=True)["context_encoded"], "tokens", "units")
    return Shown(
        None,
        Panel(translate("{word} in two sentences", word=quoted(word)), caption, figure, (field,)),
        shapes,
        finding,
    )


def _same_before_context(desk: Desk) -> Exercise:
    value = cosine(*_two_senses(desk, "context_words"))
    question = translate(
        "So far, does {word} have the same vector in {text} as in {other_text}?",
        word=quoted(desk.text(WORD).strip()),
        text=quoted(desk.text(FIRST)),
        other_text=quoted(desk.text(SECOND)),
    )
    reveal = translate(
        "Their cosine is {value:.3f}. No step so far looks beyond the token's own characters.",
        value=value,
    )
    if round(value, 3) == 1:
        return yes_or_no(question, True, reveal)
    why = translate("These are not spelled quite alike, as with a capital, which the filters see.")
    return yes_or_no(question, False, paragraph(reveal, why))


STEPS = (
    Step(
        "tokens",
        translatable("Tokens"),
        translatable("Cut the text into tokens"),
        translatable(
            "A model cannot take in a sentence whole. Both texts are first cut into tokens, and "
            "each token remembers where it stood. That is how the answer can later be cut from "
            "your own text, exactly as you typed it."
        ),
        r"\text{passage } x_1 \dots x_T \qquad \text{question } q_1 \dots q_J",
        _tokens,
    ),
    Step(
        "word-vectors",
        translatable("Word vectors"),
        translatable("Look up a vector for each word"),
        translatable(
            "Each token is looked up in a table that gives it a vector. Words with like uses have "
            "like vectors, which the cosine measures. A word outside the vocabulary is unknown: "
            "here its vector is the sum of its word pieces, where the paper has one vector for "
            "all such words."
        ),
        r"e_t = \mathrm{table}[x_t]",
        _word_vectors,
        stages=("context_words",),
    ),
    Step(
        "characters",
        translatable("Characters"),
        translatable("Read each word's spelling"),
        Message(
            "A second vector comes from the letters alone, so even a word never seen gets one. A "
            "CNN slides its filters along the word, {width} characters at a time. Each filter "
            "keeps only its strongest response, so one n-gram speaks for it.",
            width=FILTER_WIDTH,
        ),
        r"c_{t,k} = \max_i \mathrm{ReLU}(f_k \cdot x_t[i \dots i{+}4] + b_k)",
        _characters,
        _which_is_rewritten,
        stages=("context_words",),
    ),
    Step(
        "highway",
        translatable("Highway"),
        translatable("Mix the two through gates"),
        translatable(
            "The word vector and the spelling vector are joined end to end, and pass two highway "
            "layers. In each, a gate g decides for every unit how much is rewritten and how much "
            "drives straight through."
        ),
        r"y = g \circ \mathrm{ReLU}(Wx + b) + (1 - g) \circ x",
        _highway,
        _same_before_context,
        (RARE, COMMON),
        stages=("context_words",),
    ),
    Step(
        "neighbours",
        translatable("Neighbours"),
        translatable("Let the neighbours have a say"),
        translatable(
            "Until now a word, spelled the same, had the same vector in every sentence. A BiLSTM "
            "gives each token a new one that depends on the words before and after it. The "
            "passage becomes H and the question U; neither has seen the other yet."
        ),
        r"H = \mathrm{BiLSTM}(X) \qquad U = \mathrm{BiLSTM}(Q)",
        _context,
        inputs=(WORD, FIRST, SECOND),
        stages=("context_encoded",),
    ),
)
