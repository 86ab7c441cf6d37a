"""Match: do these two questions mean the same, and which keywords decided it?"""

from functools import partial
from typing import Any

from mrc_app.flow import remarks
from mrc_app.flow.page import Outcome, OwnView, Places, show_page
from mrc_app.match import bank, mining
from mrc_app.match.keyword_choice import Keywords, choose_keywords, keywords_of
from mrc_app.state import settings
from mrc_app.what_if import Subject
from mrc_app.widgets.inputs import example_of, example_picker, line_box
from mrc_app.widgets.models import choose_model, open_model, traced
from mrc_core.language import translatable, translate
from mrc_core.tasks import Task
from mrc_core.text import check_pair_input


def remark_on(subject: Subject, keywords: Keywords | None) -> str:
    verdict = subject.trace.prediction
    if keywords and keywords.chosen is not None:
        return translate(
            "Probability of the same meaning: {before:.2%} with the dictionary's keywords, "
            "{after:.2%} with yours.",
            before=keywords.by_dictionary.score,
            after=verdict.score,
        )
    if keywords and keywords.is_users:
        return translate("The keywords are from your dictionary, which is under Options.")
    example = example_of(Task.MATCHING, subject.question, subject.others)
    return remarks.on_verdict(example, subject.name, verdict) if example else ""


def own_views(subject: Subject, keywords: Keywords | None) -> dict[str, OwnView]:
    dictionary = keywords.for_the_bank() if keywords else None
    search = partial(bank.show_search, subject, dictionary)
    views = {"search": OwnView(translatable("Search a bank"), search, with_result=False)}
    if dictionary:
        negatives = partial(bank.show_negatives, subject, dictionary)
        views["negatives"] = OwnView(translatable("Hard negatives"), negatives, with_result=False)
    title = translatable("Keywords of a corpus")
    return views | {"keywords": OwnView(title, mining.show, with_result=False)}


def run(places: Places) -> Outcome:
    with places.example:
        example_picker(Task.MATCHING, "match")
    with places.inputs:
        text_a = line_box(translate("First question"), settings.TEXT_A)
        text_b = line_box(translate("Second question"), settings.TEXT_B)
    with places.model:
        name = choose_model(Task.MATCHING, settings.MATCHER, text_a, text_b)
    check_pair_input(text_a, text_b)
    keywords = None
    if (dictionary := open_model(name, Task.MATCHING).dictionary) is not None:
        keywords = choose_keywords(name, text_a, text_b, dictionary, places.options)
    options = keywords.options if keywords else {}
    trace = traced(name, Task.MATCHING, text_a, text_b, **options)
    subject = Subject(name, Task.MATCHING, text_a, (text_b,), trace, settings=options)

    # A link carries the keywords that the user's dictionary found, but not the dictionary.
    link_values: dict[str, Any] = {settings.BANK.key: None} if bank.is_built_in() else {}
    not_in_link = []
    view = settings.VIEW["match"].value
    if keywords and keywords.is_users:
        link_values[settings.KEYWORDS.key] = keywords_of(trace.prediction)
        if view in ("search", "negatives"):
            not_in_link.append(translatable("your dictionary, so the bank's results may differ"))
    if view == "keywords" and settings.CORPUS_FILE.value:
        not_in_link.append(translatable("your corpus, so it opens with an example"))
    return Outcome(
        subject,
        [remark_on(subject, keywords)],
        views=own_views(subject, keywords),
        link_values=link_values,
        not_in_link=not_in_link,
    )


show_page(Task.MATCHING, run)
