"""From marking an answer to writing one, with retrieval."""

from typing import Any

from mrc_core.errors import InputError
from mrc_core.figures.draw.teaching import labelled_bars
from mrc_core.figures.views import views_of
from mrc_core.language import translatable, translate
from mrc_core.lessons.bidaf import pointer_shapes
from mrc_core.lessons.exercises import Exercise, yes_or_no
from mrc_core.lessons.findings import answered, counted, listing, quoted
from mrc_core.lessons.parts import Desk, Input, Lesson, Shown, Step
from mrc_core.text import is_word, tokenize, words_of
from mrc_core.text.sentences import split_sentences
from mrc_core.trace import Trace

GENERATOR = "hf:google/flan-t5-small"
KEPT = 2  # sentences that retrieval passes on
ASKED = Input("library-question", translatable("Question"), "Who repaired the lighthouse?")
LIBRARY = Input(
    "library",
    translatable("Library"),
    "The ferry leaves at noon. A storm broke the lighthouse in 1930. Orla Venn repaired the "
    "lighthouse a year later. Barley grows on the hill.",
)


def _scored_sentences(desk: Desk) -> list[tuple[str, float]]:
    """The library's sentences with their BM25 scores, in their own order."""
    from mrc_core.keywords.search import Bank

    library = desk.text(LIBRARY)
    tokens = tokenize(library)
    sentences = [
        library[tokens[run[0]].start : tokens[run[-1]].end]
        for run in split_sentences(library, tokens)
    ]
    return list(zip(sentences, Bank(sentences).scores(desk.text(ASKED)).tolist(), strict=True))


def _retrieval(desk: Desk) -> tuple[str, str]:
    """The sentences that are passed on, and the others."""
    scored = _scored_sentences(desk)
    best = sorted(range(len(scored)), key=lambda i: -scored[i][1])[:KEPT]
    kept = " ".join(text for i, (text, _) in enumerate(scored) if i in best)
    return kept, " ".join(text for i, (text, _) in enumerate(scored) if i not in best)


def _written(desk: Desk, passage: str | None = None) -> Trace[Any]:
    return desk.trace(GENERATOR, desk.text(ASKED), passage or _retrieval(desk)[0])


def _view(desk: Desk, trace: Trace[Any], view: str, finding: str, *remarks: str) -> Shown:
    views = views_of(trace, desk.palette)
    panel = views.get(view, views["answer-words"])()  # an empty answer has no sources
    return Shown(trace, panel, counted(len(trace.prediction.words), "words"), finding, remarks)


def _marking(desk: Desk) -> Shown:
    trace = desk.trace("bidaf", desk.text(ASKED), desk.text(LIBRARY))
    finding = translate("BiDAF answers {answer}.", answer=answered(trace))
    return Shown(trace, None, pointer_shapes(trace), finding)


def _retrieve(desk: Desk) -> Shown:
    scored = _scored_sentences(desk)
    caption = translate("One bar for each sentence. The best {kept} are passed on.", kept=KEPT)
    panel = labelled_bars(
        translate("Retrieval"), caption, scored, (translate("Sentence"), "BM25"), desk.palette
    )
    finding = translate(
        "The generator will see only this: {text}", text=quoted(_retrieval(desk)[0])
    )
    return Shown(None, panel, counted(len(scored), "sentences"), finding)


def _write(desk: Desk) -> Shown:
    trace = _written(desk)
    given = translate("It was given {text}", text=quoted(trace.prediction.full_prompt))
    finding = translate("It writes {answer}.", answer=answered(trace))
    return _view(desk, trace, "answer-words", finding, given)


def _same_as_marked(desk: Desk) -> Exercise:
    marked = desk.trace("bidaf", desk.text(ASKED), desk.text(LIBRARY))
    written = _written(desk)
    words = [
        [word.lower() for word in words_of(trace.prediction.text) if is_word(word)]
        for trace in (marked, written)
    ]
    return yes_or_no(
        translate("Did BiDAF mark exactly the words that the generator writes?"),
        words[0] == words[1],
        translate(
            "BiDAF answers {marked}, and the generator {written}.",
            marked=answered(marked),
            written=answered(written),
        ),
    )


def _attention(desk: Desk) -> Shown:
    finding = translate(
        "Click a word of the answer to see where the model looked while it wrote that."
    )
    return _view(desk, _written(desk), "answer-to-passage", finding)


def _sources(desk: Desk) -> Shown:
    trace = _written(desk)
    finding = translate("It wrote nothing that has a source.")
    if trace.prediction.sources:
        first = trace.prediction.sources[0]
        sentence = quoted(trace.text("context")[first.start : first.end])
        finding = translate(
            "With {score:.0%}, the first source is {sentence}", score=first.score, sentence=sentence
        )
    return _view(desk, trace, "sources", finding)


def _misled(desk: Desk) -> Trace[Any]:
    _, others = _retrieval(desk)
    if not others:
        raise InputError("This step needs a library of more than {kept} sentences.", kept=KEPT)
    return _written(desk, others)


def _wrong_sentences(desk: Desk) -> Shown:
    trace = _misled(desk)
    finding = translate("From the other sentences it writes {answer}.", answer=answered(trace))
    absent = listing(quoted(word.text) for word in trace.prediction.words if word.absent)
    remarks = [translate("Nowhere in them: {absent}.", absent=absent)] if absent else []
    return _view(desk, trace, "answer-words", finding, *remarks)


def _would_bidaf_notice(desk: Desk) -> Exercise:
    trace = desk.trace("bidaf", desk.text(ASKED), _misled(desk).text("context"))
    return yes_or_no(
        translate("Given these sentences, would BiDAF say that the answer is not there?"),
        trace.prediction.abstains,
        translate("It answers {answer}.", answer=answered(trace)),
    )


STEPS = (
    Step(
        "start",
        translatable("Opening"),
        translatable("From marking an answer to writing one"),
        translatable(
            "An extractive reader marks a span, so it can only say what the text says. A chat "
            "model writes its answer, from the few passages that a search found. From step 2 on, "
            "this lesson runs Flan-T5 small, an English model that is downloaded once (about 300 "
            "MB)."
        ),
        r"\text{answer} = \text{text}[\,\text{start} : \text{end}\,]",
        _marking,
    ),
    Step(
        "retrieve",
        translatable("Retrieve"),
        translatable("Find what is worth reading"),
        translatable(
            "A real library is too large for any model to read. So BM25 scores each part of it "
            "against the question, and only the best are passed on. What it misses, no later step "
            "can use."
        ),
        r"\text{passage} = \text{the best } k \text{ by } \mathrm{BM25}(\text{question})",
        _retrieve,
    ),
    Step(
        "write",
        translatable("Write"),
        translatable("Write the answer piece by piece"),
        translatable(
            "Passage and question go into one text, the prompt. A generator then gives every word "
            "piece of its vocabulary a probability of coming next, takes the likeliest, and "
            "repeats."
        ),
        r"y_t = \arg\max_y P(y \mid \text{prompt},\, y_1 \ldots y_{t-1})",
        _write,
        _same_as_marked,
    ),
    Step(
        "attention",
        translatable("Attention"),
        translatable("Look back at the passage"),
        translatable(
            "For each piece that it writes, every head of every layer attends to the prompt. That "
            "is BiDAF's matrix again, with the answer in the place of the question. Q comes from "
            "the answer so far, and K and V from the prompt."
        ),
        r"\mathrm{softmax}\big(Q K^\top\big)\, V",
        _attention,
    ),
    Step(
        "sources",
        translatable("Sources"),
        translatable("Ask where the answer came from"),
        translatable(
            "A written answer has no place in the text. Adding up the attention of a few trusted "
            "heads gives each sentence a share. That is a guess: on Read you can test it by "
            "removing each."
        ),
        r"\text{share} = \textstyle\sum_{\text{words of the sentence}} \text{attention}",
        _sources,
    ),
    Step(
        "a-bad-search",
        translatable("A bad search"),
        translatable("When retrieval fails"),
        translatable(
            "Here the generator gets the sentences that the search passed over. Nothing in it "
            "forces an answer to come from the passage, or to be true."
        ),
        r"\text{passage} = \text{all but the best } k",
        _wrong_sentences,
        _would_bidaf_notice,
    ),
)
LESSON = Lesson(
    "to-generators", translatable("To generators"), (ASKED, LIBRARY), STEPS, reads_chinese=False
)
