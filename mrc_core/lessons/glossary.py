"""The lessons' terms and signs. A term is explained at the first step of a lesson that uses it."""

import html
import re
from functools import cache

from mrc_core.language import current_language, speaking, translatable, translate
from mrc_core.lessons.findings import clauses
from mrc_core.lessons.parts import WORDS_OF_A_FORMULA, Lesson, Step

_SIGNS = {
    r"\circ": translatable("a ∘ b multiplies unit by unit"),
    r"\cdot": translatable("a · b multiplies and then adds up"),
    r"\top": translatable("⊤ turns a column into a row, for multiplying"),
    r"\sum": translatable("Σ adds up"),
    ";": translatable("[a; b] joins vectors end to end"),
    "S_{t:}": translatable("S with t: is all of passage word t's scores"),
    "M^2": translatable("M² is M after one more BiLSTM, not a square"),
    "(X)": translatable("X and Q are the passage and the question as the last step left them"),
    r"\tilde C": translatable(
        "C is the passage, which BiDAF calls H; a tilde marks the rewritten form"
    ),
    "[1:c]": translatable("M holds c learned matrices"),
    "A_1": translatable("A is a head's attention, and V the vectors that it blends"),
    "ReLU": translatable("ReLU sets negative numbers to zero"),
    "lVert": translatable("‖u‖ is the length of u"),
    "W": translatable("W is a table of learned numbers"),
    "sqrt d": translatable(
        "Q, K and V are three vectors made from each token's own, of d units each"
    ),
}
GLOSSARY = {
    translatable("extractive"): translatable(
        "Answering with words copied from the passage, not with new ones."
    ),
    translatable("span"): translatable("A run of neighbouring tokens, from a start to an end."),
    translatable("token"): translatable(
        "A word, number or punctuation mark: the unit that a model reads."
    ),
    translatable("vector"): translatable("A list of numbers. Each place in it is called a unit."),
    translatable("cosine"): translatable(
        "How alike two vectors point: 1 is the same way, 0 unrelated, −1 opposite."
    ),
    translatable("vocabulary"): translatable(
        "The fixed list of words and word pieces that a model has vectors for."
    ),
    translatable("word piece"): translatable(
        "A common fragment, such as “mis” or “ing”, from which rare words are built."
    ),
    translatable("CNN"): translatable(
        "Convolutional neural network: small pattern detectors that slide along a sequence."
    ),
    translatable("filter"): translatable("One pattern detector of a CNN."),
    translatable("n-gram"): translatable("A run of n neighbouring characters or words."),
    translatable("layer"): translatable(
        "One stage of a network, with its own learned numbers, which are called weights."
    ),
    translatable("gate"): translatable(
        "A number from 0 to 1 that mixes two things, like a tap between hot and cold."
    ),
    translatable("BiLSTM"): translatable(
        "A layer that reads a text forwards and backwards, keeping a memory as it goes."
    ),
    translatable("matrix"): translatable("A table of numbers."),
    translatable("softmax"): translatable(
        "Turns scores into positive shares that sum to one; high scores get much more. It uses "
        "exp(x), which is 2.718 to the power x."
    ),
    translatable("attention"): translatable(
        "Shares that say how much of each other word a word takes in."
    ),
    translatable("C2Q"): translatable(
        "Context-to-question attention. “Context” is the papers' word for the passage."
    ),
    translatable("Q2C"): translatable(
        "Question-to-context attention: which passage words matter most to the question."
    ),
    translatable("precision"): translatable(
        "Of the words marked, the share that belong in the answer."
    ),
    translatable("recall"): translatable(
        "Of the words that belong in the answer, the share that were marked."
    ),
    translatable("hop"): translatable("One round of attention between passage and question."),
    translatable("TF-IDF"): translatable(
        "A score for shared words in which rare words count most. It needs no training."
    ),
    translatable("threshold"): translatable("A dial that sets how high a score must be."),
    translatable("transformer"): translatable("A network made of stacked self-attention layers."),
    translatable("BERT"): translatable(
        "A transformer that first learned language by filling gaps in a great deal of text."
    ),
    translatable("self-attention"): translatable(
        "Attention within one sequence: any token may look at any token."
    ),
    translatable("head"): translatable(
        "One of several attentions that run side by side in a layer."
    ),
    translatable("[CLS]"): translatable(
        "A marker before the text, whose final vector stands for the whole input."
    ),
    translatable("[SEP]"): translatable("A marker that ends each text."),
    translatable("keyword"): translatable(
        "A word that is typical of one subject, and so likely to decide the meaning."
    ),
    translatable("mask"): translatable("A table of yes and no that says who may look at whom."),
    translatable("pooling"): translatable("Boiling many numbers down to a few."),
    translatable("bilinear"): translatable(
        "Comparing two vectors through a learned matrix that says which units go together."
    ),
    translatable("tensor"): translatable("A stack of matrices."),
    translatable("marker"): translatable(
        "A token that the model adds to your text, to show where a part begins or ends."
    ),
    translatable("PMI"): translatable(
        "Pointwise mutual information: how much more often two things meet than by chance."
    ),
    translatable("diff-idf"): translatable(
        "How much rarer a word is outside a subject than inside it, as a logarithm."
    ),
    translatable("BM25"): translatable(
        "A search engine's score for shared words, in which rare words count most."
    ),
    translatable("hard negative"): translatable("A pair that looks alike but differs in meaning."),
    translatable("prompt"): translatable("The one text that a generator is given."),
    translatable("generator"): translatable(
        "A model that writes its answer, one word piece after another."
    ),
    translatable("slice"): translatable("One of several matrices that are learned side by side."),
}


@cache
def _terms_in(language: str) -> tuple[re.Pattern[str], dict[str, str]]:
    """What finds the terms in a text of that language, and each spelling's English term."""
    with speaking(language):
        terms = {translate(term).lower(): term for term in GLOSSARY}
    spellings = "|".join(map(re.escape, sorted(terms, key=len, reverse=True)))
    # With re.ASCII a Chinese character is not part of a word, so a term may stand beside one.
    return re.compile(rf"(?<![\w-])({spellings})s?(?![\w-])", re.IGNORECASE | re.ASCII), terms


def _terms(step: Step) -> list[str]:
    pattern, terms = _terms_in("en")
    return [terms[spelling.lower()] for spelling in pattern.findall(f"{step.title}. {step.text}")]


def _named(term: str) -> str:
    """A translated term has the English one beside it."""
    translated = translate(term)
    return translated if translated.lower() == term.lower() else f"{translated}（{term}）"


def formula_of(step: Step) -> str:
    """A step's LaTeX, with its words translated."""
    return WORDS_OF_A_FORMULA.sub(lambda words: translate(words[0]), step.formula)


def signs_of(step: Step) -> str:
    """What the signs of a step's formula mean."""
    return clauses(translate(meaning) for sign, meaning in _SIGNS.items() if sign in step.formula)


def new_terms(lesson: Lesson, step: Step) -> dict[str, str]:
    """The terms that no earlier step of the lesson has used, each with its meaning."""
    earlier = lesson.steps[: lesson.steps.index(step)]
    known = {term for past in earlier for term in _terms(past)}
    return {_named(term): translate(GLOSSARY[term]) for term in _terms(step) if term not in known}


def with_hints(text: str) -> str:
    """A step's text as HTML in which any term shows its meaning again when it is tapped."""
    pattern, terms = _terms_in(current_language())

    def hinted(term_match: re.Match[str]) -> str:
        meaning = html.escape(translate(GLOSSARY[terms[term_match[1].lower()]]))
        return f'<abbr title="{meaning}" tabindex="0">{term_match[0]}</abbr>'

    return pattern.sub(hinted, html.escape(translate(text), quote=False))
