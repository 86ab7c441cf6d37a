"""Keyword-BERT's other two ideas: where keywords come from, and where hard pairs do."""

import json
import random
from collections.abc import Iterable
from functools import cache

from mrc_core.errors import InputError
from mrc_core.figures.draw.teaching import labelled_bars
from mrc_core.files import read_text
from mrc_core.files.paths import bundled
from mrc_core.keywords.dictionary import Dictionary, Phrase, phrase_text, shipped_dictionary
from mrc_core.keywords.mining import DEFAULT_DIFF_IDF, Mining
from mrc_core.language import translatable, translate
from mrc_core.lessons.exercises import Exercise, highest, yes_or_no
from mrc_core.lessons.findings import counted, listing, quoted
from mrc_core.lessons.parts import Desk, Input, Shown, Step
from mrc_core.notices import either
from mrc_core.text import language_of

BARS = 6
PHRASE = Input("phrase", translatable("Phrase"), "interest rate", "利率")
WORD = Input("domain-word", translatable("Word"), "capital", "杠杆")
SEARCHED = Input(
    "searched",
    translatable("Question to search for"),
    "What factors affect China's GDP?",
    "哪些因素会影响中国的GDP",
)


@cache
def _mining(language: str) -> Mining:
    from mrc_core.data.datasets import load_corpus  # it imports pandas

    name = "corpus-zh.csv" if language == "Chinese" else "corpus-en.csv"
    documents = load_corpus(bundled("assets") / name).examples
    return Mining((document.domain, document.text) for document in documents)


def _suggestions(phrases: Iterable[Phrase]) -> str:
    return either([quoted(phrase_text(phrase)) for phrase in list(phrases)[:2]])


def _not_in_the_corpus(text: str, others: Iterable[Phrase]) -> InputError:
    return InputError(
        "{text} is not in the lesson's small corpus. Try {others}.",
        text=quoted(text),
        others=_suggestions(others),
    )


def _pmi(desk: Desk) -> Shown:
    text = desk.text(PHRASE).strip()
    mining = _mining(language_of(text))
    spreads, cohesion = mining.look_up(text)
    if not spreads:
        raise _not_in_the_corpus(text, mining.phrases)
    if cohesion is None:
        raise InputError(
            "PMI needs two or more words, such as {phrases}.", phrases=_suggestions(mining.phrases)
        )
    phrase = spreads[0].phrase
    left = quoted(phrase_text(phrase[: cohesion.split]))
    right = quoted(phrase_text(phrase[cohesion.split :]))
    others = [(phrase_text(p), held.pmi) for p, held in mining.phrases.items() if p != phrase]
    bars = sorted([(text, cohesion.pmi), *others[: BARS - 1]], key=lambda bar: -bar[1])
    caption = translate("Your phrase, beside some that were found in the lesson's corpus.")
    panel = labelled_bars("PMI", caption, bars, (translate("Phrase"), "PMI"), desk.palette)
    counts = translate(
        "Together {together}, {left} {left_count}, {right} {right_count}, all tokens {total}",
        together=cohesion.together,
        left=left,
        left_count=cohesion.left,
        right=right,
        right_count=cohesion.right,
        total=cohesion.total,
    )
    ratio = f"{cohesion.together} × {cohesion.total} / ({cohesion.left} × {cohesion.right})"
    title = translate("PMI of {text}", text=quoted(text))
    working = (title, counts, f"ln({ratio}) ≈ {cohesion.pmi:.2f}")
    verdict = translatable("{text} is not taken as one unit. Its PMI is {pmi:.2f}.")
    if phrase in mining.phrases:
        verdict = translatable("{text} is taken as one unit. Its PMI is {pmi:.2f}.")
    finding = translate(verdict, text=quoted(text), pmi=cohesion.pmi)
    size = translate("{total} tokens in the corpus", total=cohesion.total)
    return Shown(None, panel, size, finding, working=working)


def _diff_idf(desk: Desk) -> Shown:
    word = desk.text(WORD).strip()
    mining = _mining(language_of(word))
    spreads, _ = mining.look_up(word)
    if not spreads:
        keywords = (spread.phrase for spread in mining.candidates)
        raise _not_in_the_corpus(word, keywords)
    best = spreads[0]
    bars = [(spread.domain, spread.diff_idf) for spread in spreads]
    caption = translate("One bar for each subject that has {word}.", word=quoted(word))
    panel = labelled_bars(
        "diff-idf", caption, bars, (translate("Subject"), "diff-idf"), desk.palette
    )
    counts = translate(
        "In {inside} of its {count} texts, and in {outside} of the other {others}",
        inside=best.inside,
        count=best.size,
        outside=best.outside,
        others=best.others,
    )
    formula = f"ln({best.others} / ({best.outside} + 1)) − ln({best.size} / ({best.inside} + 1))"
    title = translate("diff-idf of {word} in {domain}", word=quoted(word), domain=best.domain)
    working = (title, counts, f"{formula} ≈ {best.diff_idf:.2f}")
    verdict = translatable("{word} is a keyword of {domain}: it reaches {threshold}.")
    if best.diff_idf < DEFAULT_DIFF_IDF:
        verdict = translatable("{word} is no keyword: it stays below {threshold} everywhere.")
    elif not mining.dictionary().entry(word):
        verdict = translatable(
            "{word} reaches {threshold}, but is no keyword: it is too rare to judge, or is not "
            "the kind of word or phrase that can be one."
        )
    finding = translate(verdict, word=quoted(word), domain=best.domain, threshold=DEFAULT_DIFF_IDF)
    size = translate("{count} texts", count=mining.sizes.total())
    return Shown(None, panel, size, finding, working=working)


def _bank_for(question: str) -> tuple[list[str], Dictionary]:
    """The built-in questions in this one's language, and that language's dictionary."""
    language = language_of(question)
    stored = json.loads(read_text(bundled("assets") / "examples.json"))["bank"]
    texts = [text for text in stored if (language_of(text) == "Chinese") == (language == "Chinese")]
    return texts, shipped_dictionary("keyword-bert-zh" if language == "Chinese" else "keyword-bert")


def _hits(desk: Desk, boosted: bool) -> list[tuple[str, float]]:
    """The best stored questions for the searched one, with their scores."""
    from mrc_core.keywords.search import Bank  # it imports SciPy

    question = desk.text(SEARCHED)
    texts, dictionary = _bank_for(question)
    hits = Bank(texts).search(question, BARS, dictionary if boosted else None)
    return [(texts[i], score) for i, score in hits]


def _search(desk: Desk) -> Shown:
    question = desk.text(SEARCHED)
    texts, dictionary = _bank_for(question)
    keywords, boosted = dictionary.find(question), _hits(desk, boosted=True)
    bars = boosted or [(translate("Nothing found"), 0.0)]
    caption = translate("The best of the built-in bank, with keywords counted twice.")
    panel = labelled_bars(
        translate("Boosted search"), caption, bars, (translate("Question"), "BM25"), desk.palette
    )
    finding = translate("No stored question shares a word with yours.")
    if boosted:
        doubled = listing(quoted(keyword.text) for keyword in keywords) or translate("nothing")
        finding = translate(
            "Counted twice: {doubled}. The best is {text}",
            doubled=doubled,
            text=quoted(boosted[0][0]),
        )
    return Shown(None, panel, translate("{count} stored questions", count=len(texts)), finding)


def _does_the_boost_matter(desk: Desk) -> Exercise | None:
    plain, boosted = _hits(desk, boosted=False), _hits(desk, boosted=True)
    if not plain or not boosted:
        return None
    first = highest(dict(plain), ".2f")
    question = translate("Without the boost, would the same question come first?")
    reveal = translate("Plain BM25 puts first {text}", text=listing(map(quoted, first)))
    stays = boosted[0][0] in first
    return yes_or_no(question, None if stays and len(first) > 1 else stays, reveal)


def _negatives(desk: Desk) -> Shown:
    from mrc_core.keywords.negatives import NegativeMaker

    question = desk.text(SEARCHED)
    texts, dictionary = _bank_for(question)
    maker = NegativeMaker([question, *texts], dictionary)
    rules = {"overlap": translate("overlap"), "swap": translate("swap")}
    made = (maker.by_rule(rule, 0, random.Random(0)) for rule in rules)
    pairs = [pair for pair in made if pair]
    bars, lines = [], []
    for pair in pairs:
        score = desk.trace("keyword-bert", pair.text_a, pair.text_b).prediction.score
        bars.append((pair.text_b, score))
        lines.append(
            translate(
                "By {method}: {text} {reason}",
                method=rules[pair.method],
                text=quoted(pair.text_b),
                reason=translate(pair.reason),
            )
        )
    caption = translate("Each should differ from the searched question, so low is good.")
    axes = (translate("Made question"), translate("Likely the same"))
    bars = bars or [(translate("None made"), 0.0)]
    panel = labelled_bars(
        translate("The model's verdicts"), caption, bars, axes, desk.palette, ".1%"
    )
    first, *rest = lines or [translate("Neither rule applies. Try a question with a name in it.")]
    return Shown(None, panel, counted(len(pairs), "pairs"), first, rest)


STEPS = (
    Step(
        "pmi",
        translatable("PMI"),
        translatable("Find the words that belong together"),
        translatable(
            "Where did the dictionary come from? First, a keyword may be several words. PMI finds "
            "them: it is high if two words stand together far more often than chance would put "
            "them. Chinese has no spaces, so there it finds the words among the characters."
        ),
        r"\mathrm{PMI}(a, b) = \ln \frac{p(a\,b)}{p(a)\,p(b)}",
        _pmi,
        inputs=(PHRASE,),
    ),
    Step(
        "diff-idf",
        translatable("diff-idf"),
        translatable("Keep those that mark a subject"),
        translatable(
            "Then each word is counted inside one subject and outside it. Its diff-idf is high if "
            "it is common inside and rare elsewhere. Try “leverage”, “market” and “how”."
        ),
        r"\ln \frac{N_{\text{out}}}{n_{\text{out}} + 1}"
        r" - \ln \frac{N_{\text{in}}}{n_{\text{in}} + 1}",
        _diff_idf,
        inputs=(WORD,),
    ),
    Step(
        "search",
        translatable("Search"),
        translatable("Search with the keywords doubled"),
        translatable(
            "The model is too slow to meet every stored question, so BM25 first picks a few. The "
            "paper repeats the question's keywords after it, which makes them count twice."
        ),
        r"\mathrm{BM25}(\text{question} + \text{its keywords})",
        _search,
        _does_the_boost_matter,
        (SEARCHED,),
    ),
    Step(
        "negatives",
        translatable("Negatives"),
        translatable("Make look-alikes to train on"),
        translatable(
            "Random pairs are too easy to learn from. A hard negative is taken from the search "
            "results, if its score is low enough and its keywords and subject differ. Or it is "
            "made by swapping a name."
        ),
        r"\frac{\text{score}}{\text{own score}} < \alpha,\ \ "
        r"\frac{\text{keywords not shared}}{\text{shared}} > \beta",
        _negatives,
        inputs=(SEARCHED,),
    ),
)
