"""The lessons' terms. Each is explained at the first step of a lesson that uses it."""

import html
import re

from mrc_core.lessons.parts import Lesson, Step

GLOSSARY = {
    "extractive": "Answering with words copied from the passage, not with new ones.",
    "span": "A run of neighbouring tokens, from a start to an end.",
    "token": "A word, number or punctuation mark: the unit that a model reads.",
    "vector": "A list of numbers. Each place in it is called a unit.",
    "cosine": "How alike two vectors point: 1 is the same way, 0 unrelated, −1 opposite.",
    "vocabulary": "The fixed list of words and word pieces that a model has vectors for.",
    "word piece": "A common fragment, such as “mis” or “ing”, from which rare words are built.",
    "CNN": "Convolutional neural network: small pattern detectors that slide along a sequence.",
    "filter": "One pattern detector of a CNN.",
    "n-gram": "A run of n neighbouring characters or words.",
    "layer": "One stage of a network, with its own learned numbers, which are called weights.",
    "gate": "A number from 0 to 1 that mixes two things, like a tap between hot and cold.",
    "BiLSTM": "A layer that reads a text forwards and backwards, keeping a memory as it goes.",
    "matrix": "A table of numbers.",
    "softmax": "Turns scores into positive shares that sum to one; high scores get much more. "
    "It uses exp(x), which is 2.718 to the power x.",
    "attention": "Shares that say how much of each other word a word takes in.",
    "C2Q": "Context-to-question attention. “Context” is the papers' word for the passage.",
    "Q2C": "Question-to-context attention: which passage words matter most to the question.",
    "precision": "Of the words marked, the share that belong in the answer.",
    "recall": "Of the words that belong in the answer, the share that were marked.",
    "hop": "One round of attention between passage and question.",
    "TF-IDF": "A score for shared words in which rare words count most. It needs no training.",
    "threshold": "A dial that sets how high a score must be.",
    "transformer": "A network made of stacked self-attention layers.",
    "BERT": "A transformer that first learned language by filling gaps in a great deal of text.",
    "self-attention": "Attention within one sequence: any token may look at any token.",
    "head": "One of several attentions that run side by side in a layer.",
    "[CLS]": "A marker before the text, whose final vector stands for the whole input.",
    "[SEP]": "A marker that ends each text.",
    "keyword": "A word that is typical of one subject, and so likely to decide the meaning.",
    "mask": "A table of yes and no that says who may look at whom.",
    "pooling": "Boiling many numbers down to a few.",
    "bilinear": "Comparing two vectors through a learned matrix that says which units go together.",
    "tensor": "A stack of matrices.",
    "marker": "A token that the model adds to your text, to show where a part begins or ends.",
    "PMI": "Pointwise mutual information: how much more often two things meet than by chance.",
    "diff-idf": "How much rarer a word is outside a subject than inside it, as a logarithm.",
    "BM25": "A search engine's score for shared words, in which rare words count most.",
    "hard negative": "A pair that looks alike but differs in meaning.",
    "prompt": "The one text that a generator is given.",
    "generator": "A model that writes its answer, one word piece after another.",
    "slice": "One of several matrices that are learned side by side.",
}
_TERM = re.compile(
    r"(?<![\w-])("
    + "|".join(map(re.escape, sorted(GLOSSARY, key=len, reverse=True)))
    + r")s?(?![\w-])",
    re.IGNORECASE,
)
_BY_LOWER_CASE = {term.lower(): term for term in GLOSSARY}


def _terms(text: str) -> list[str]:
    return list(dict.fromkeys(_BY_LOWER_CASE[term.lower()] for term in _TERM.findall(text)))


def new_terms(lesson: Lesson, step: Step) -> dict[str, str]:
    earlier = lesson.steps[: lesson.steps.index(step)]
    known = {term for past in earlier for term in _terms(f"{past.title}. {past.text}")}
    return {t: GLOSSARY[t] for t in _terms(f"{step.title}. {step.text}") if t not in known}


def with_hints(text: str) -> str:
    """HTML in which hovering over any term shows its meaning again."""

    def hinted(term_match: re.Match[str]) -> str:
        meaning = html.escape(GLOSSARY[_BY_LOWER_CASE[term_match[1].lower()]])
        return f'<abbr title="{meaning}">{term_match[0]}</abbr>'

    return _TERM.sub(hinted, html.escape(text, quote=False))
