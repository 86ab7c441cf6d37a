"""What Read, Match, Rank, Compare and Models compute and say, run without a browser."""

import html
import json
from unittest.mock import patch

import pytest

import mrc_core
from headless import (
    choose,
    click,
    go_to,
    html_of,
    labelled,
    link_of,
    new_visit,
    opened,
    said,
    shown_trace,
    sound,
)
from mrc_core.analysis.judging.weights import judge_card
from mrc_core.files.paths import bundled
from mrc_core.predictors import catalog
from mrc_core.predictors.cards import card
from mrc_core.trace.results import Match, Prediction, Ranked, Ranking, Sentence, Span
from samples import GDP, MILL, SINGAPORE

EXAMPLES = json.loads((bundled("assets") / "examples.json").read_text("utf-8"))
MILL_TEXTS = {"question": MILL[0], "passage": MILL[1]}
PAGES = [("read", "reading"), ("match", "matching"), ("rank", "ranking")]


def upload(page, label, name, text):
    file = (name, text.encode(), "text/plain")
    picker = labelled(page.file_uploader, label)
    return sound(picker.set_value([file] if picker.accept_multiple_files else file).run())


@pytest.mark.parametrize("name", ["read", "match", "rank", "compare"])
def test_every_view_of_a_page_is_drawn(name):
    page = opened(name)
    titles = labelled(page.selectbox, "View").options
    assert name == "compare" or titles[0] == "Whole model"
    for index, title in list(enumerate(titles))[name != "compare" :]:
        sound(labelled(page.selectbox, "View").select_index(index).run())
        if title in ("Side by side", "Hard negatives"):
            assert html_of(page).count("<tr>") > 3
        else:
            assert page.get("plotly_chart"), title


@pytest.mark.parametrize(
    ("name", "edit"),
    [("read", "off:c2q"), ("match", "silence:word:a=0-5"), ("rank", "silence:word:question=0-5")],
)
def test_an_edit_applies_in_no_mode_and_can_be_taken_back(name, edit):
    page = opened(name, (edit,))
    offer = page.session_state["offered"]
    assert offer.trace.edits and not offer.before.edits
    titles = [table[0] for table in offer.handout.tables]
    assert titles == (["Ranking with the edits"] if name == "rank" else [])
    assert link_of(page).edits == (edit,)
    assert not shown_trace(click(page, "Undo")).edits
    assert shown_trace(click(page, "Put back")).edits


def test_a_part_is_switched_off_and_an_edit_waits_for_its_text():
    word = "silence:word:context=0-9"
    page = opened("read", (word,), **{"what-if-read": "edit"})
    click(choose(page, "Part to edit", "q2c"), "Switch off")
    assert list(map(str, shown_trace(page).edits)) == [word, "off:q2c"]
    assert "not the paper's ablation" in said(page)
    page.text_area(key="passage").set_value(MILL[1]).run()
    assert list(map(str, shown_trace(page).edits)) == ["off:q2c"] and "Set aside" in said(page)
    assert not shown_trace(click(page, "Reset edits")).edits


@pytest.mark.parametrize("name", ["read", "match", "rank"])
def test_each_trial_runs_and_has_a_way_out(name):
    page = click(opened(name), "Test whether it mattered")
    assert "Rank correlation with attention" in html_of(page)
    assert len(json.loads(page.get("plotly_chart")[0].proto.spec)["data"]) == 7
    choose(page, "What if", "break")
    for kind in ("shorten", "name", "typos"):
        assert html_of(choose(page, "Change", kind)).count("<tr>") == 3
    assert "<ins" in html_of(page) and "dyn" not in html_of(page)
    click(page, "Back to the model")
    assert labelled(page.selectbox, "What if").value is None
    assert labelled(page.selectbox, "View").value == "whole-model"


def test_a_distractor_can_be_rewritten_and_looked_into():
    page = opened("read", **{"what-if-read": "break"})
    labelled(page.text_input, "Distractor").set_value("Oslo is in <b>Norway</b>.").run()
    assert "With the selector (threshold" in html_of(page) and "<b>Norway" not in html_of(page)
    passage = shown_trace(click(page, "Look inside")).text("context")
    assert passage == f"{SINGAPORE[1]} Oslo is in <b>Norway</b>."


def test_the_second_answer_starts_as_a_runner_up():
    page = opened("read", **MILL_TEXTS, **{"what-if-read": "contrast", "contrast-view": "parts"})
    answer = mrc_core.load("bidaf").predict(*MILL).text
    assert f"The model rates “{answer}”" in html_of(page)
    assert "Each part switched off" in html_of(page)


@pytest.mark.parametrize(("name", "task"), PAGES)
def test_the_script_picks_the_model_unless_another_is_chosen(name, task):
    chinese = next(key for key, example in EXAMPLES[task].items() if example["language"] == "zh")
    page = opened(name)
    english = shown_trace(page).model
    choose(page, "Example", chinese)
    assert labelled(page.selectbox, "Model").value == shown_trace(page).model == f"{english}-zh"
    assert shown_trace(choose(page, "Model", english)).model == english


def test_each_page_opens_on_its_own_example_until_one_is_chosen():
    page = new_visit()
    assert page.text_area(key="passage").value == SINGAPORE[1]
    go_to(page, "compare")
    assert EXAMPLES["reading"][labelled(page.selectbox, "Example").value]["opens"] == ["compare"]
    assert go_to(page, "read").text_area(key="passage").value == SINGAPORE[1]
    go_to(page, "compare").text_area(key="passage").set_value(SINGAPORE[1])
    page.text_input(key="question").set_value(SINGAPORE[0]).run()
    assert go_to(go_to(page, "read"), "compare").text_area(key="passage").value == SINGAPORE[1]
    linked = opened("compare", question=SINGAPORE[0], passage=SINGAPORE[1])
    assert linked.text_area(key="passage").value == SINGAPORE[1]


def test_minimal_context_stands_beside_the_full_passage():
    page = opened("read", **MILL_TEXTS, minimal=True, rule="top", keep=2)
    assert "Full</b> (5 of 5" in html_of(page) and "Minimal</b> (2 of 5" in html_of(page)
    assert sum(sentence.kept for sentence in shown_trace(page).prediction.sentences) == 2


def test_a_passage_can_be_left_out_and_the_rest_keep_their_numbers():
    example = EXAMPLES["reading"]["several-passages"]
    page = opened("read", question=example["question"], passage=example["passage"])
    passages = example["passage"].split("\n---\n")
    direct = mrc_core.load("bidaf").predict(example["question"], passages)
    shares = [passage.share for passage in shown_trace(page).prediction.passages]
    assert shares == pytest.approx([passage.share for passage in direct.passages], abs=1e-5)
    page.button(key="passage-1").click().run()
    rest = mrc_core.load("bidaf").predict(example["question"], passages[::2])
    prediction = shown_trace(sound(page)).prediction
    expected = [rest.passages[0].share, 0, rest.passages[1].share]
    assert [passage.share for passage in prediction.passages] == pytest.approx(expected, abs=1e-5)
    assert link_of(page).settings["left-out"] == ["2"]
    page.button(key="passage-0").click().run()
    assert sound(page).button(key="passage-2").disabled


def test_documents_wait_for_a_question_of_their_own_and_reach_compare():
    page = click(new_visit(), "Ask about your documents")
    assert "passage" not in link_of(page).settings
    upload(page, "PDF, Word", "mill.txt", MILL[1])
    assert "Now ask a question" in said(page)
    sound(labelled(page.text_input, "Question").set_value(MILL[0]).run())
    assert "from mill.txt" in html_of(page)
    assert link_of(page).settings.items() >= MILL_TEXTS.items()
    assert "does not hold your files" in said(page)
    choose(page, "Picked by", "selector")
    assert "Best sentence" in html_of(page)

    assert link_of(go_to(page, "compare")).settings.items() >= MILL_TEXTS.items()
    click(go_to(page, "read"), "Remove mill.txt")
    assert "Add your files" in said(page)
    assert "from mill.txt" in html_of(click(page, "Undo"))
    assert shown_trace(click(page, "Back to the passage")).text("question") == SINGAPORE[0]


def test_a_link_holds_nothing_that_is_not_on_screen():
    bank = "What factors affect the tides?\nWho is my landlord?"
    page = opened("match", bank=bank, **{"match-view": "search"})
    assert link_of(page).settings["bank"] == bank
    assert "bank" not in link_of(choose(page, "View", "attention")).settings


def test_edited_keywords_reach_the_bank_and_the_query_is_no_part_of_it(matcher):
    texts = {"text_a": GDP[0], "text_b": GDP[1], "own-keywords": ["affect"]}
    page = opened("match", **texts, **{"match-view": "search"})
    assert f"{matcher.predict(*GDP, keywords=['affect']).score:.2%} with yours" in said(page)
    with patch("mrc_app.match.bank._made_pairs", return_value=[]) as made:
        choose(page, "View", "negatives")
    bank, dictionary, *_ = made.call_args.args
    assert list(bank) == [question for question in EXAMPLES["bank"] if question.isascii()]
    assert [keyword.text for keyword in dictionary.find(GDP[0])] == ["affect"]


def test_the_old_address_of_keywords_opens_them_on_match():
    page = new_visit("keywords")
    assert labelled(page.selectbox, "View").value == "keywords"
    labelled(go_to(page, "match").text_input, "Look up").set_value("interest rate").run()
    assert "ln(48 / (0 + 1)) − ln(16 / (2 + 1))" in page.text[0].value
    assert link_of(page).settings["look-up"] == "interest rate"


def test_a_corpus_asks_for_its_columns_and_its_dictionary_goes_to_the_pair():
    page = opened("match", **{"match-view": "keywords"})
    upload(page, "A table with", "few.csv", "领域,文本\n甲,苹果\n乙,汽车\n甲,香蕉\n乙,火车\n")
    assert "Add more rows" in said(page)
    upload(page, "A table with", "own.csv", "x;y\n" + "<b>a</b>;Which *city*\nb;rope\n" * 5)
    choose(choose(page, "Column with the domain", "x"), "Column with the text", "y")
    assert "&lt;b&gt;a" in html_of(page) and "**2 keywords**" in said(page)
    verdict = shown_trace(click(page, "Use it on this pair")).prediction
    assert [keyword.text for keyword in verdict.keywords_a] == ["city"]
    assert link_of(choose(page, "View", "search")).settings["own-keywords"] == ["city"]
    assert "does not hold your dictionary" in said(page)


def test_a_candidate_opens_from_the_ranking_and_k_can_be_lowered():
    page = opened("rank")
    example = EXAMPLES["ranking"]["world-cup"]
    candidates = example["candidates"].splitlines()
    ranking = mrc_core.load("mv-lstm").rank(example["rank_question"], candidates).ranking
    assert all(map(str.__contains__, page.radio[0].options, (each.text for each in ranking)))
    sound(page.radio[0].set_value(4).run())
    assert shown_trace(page).text("candidate") == candidates[4]
    sound(labelled(page.slider, "Cells pooled").set_value(1).run())
    cells = shown_trace(page).prediction.cells
    assert len(cells) == len({cell.slice for cell in cells}) and "With k at 1" in said(page)
    assert shown_trace(page).text("candidate") == candidates[4]


def test_equal_scores_share_a_place():
    from mrc_app.rank.ranking import Order

    order = Order.by([0.5, 2.0, 0.5, -1.0])
    assert (order.places, order.best_first) == ([2, 1, 2, 4], [1, 0, 2, 3])


def test_a_dear_ranking_of_few_characters_does_not_take_the_quick_queue():
    from mrc_app.widgets import models, work

    with patch.object(models, "computed", wraps=models.computed) as computed:
        opened("rank", rank_question="?" * 300, candidates="\n".join("abcdefghijklmnopqrst"))
    lanes = [call.args[2] for call in computed.call_args_list if "rank" in call.args[0]]
    assert lanes and set(lanes) == {work.heavy}


def test_every_card_is_shown_with_its_scores():
    page = opened("models")
    for name in catalog.SHIPPED:
        assert choose(page, "Model", name).subheader[0].value == catalog.title_of(name)
        assert all(f"{score['value']:.1f}" in html_of(page) for score in card(name)["scores"])
        assert card(name)["command"] in page.code[0].value
    assert judge_card()["scores"][0]["data"] in html.unescape(
        html_of(choose(page, "Model", "judge"))
    )


def test_a_remark_follows_the_result():
    from mrc_app.flow import remarks

    wechat = EXAMPLES["matching"]["wechat"]
    assert not remarks.on_verdict(wechat, "keyword-bert-zh", Match(0.1, False, (), ()))
    wrong = Match(0.9, True, (), ())
    assert "against the paper" in remarks.on_verdict(wechat, "keyword-bert-zh", wrong)
    assert "paper" not in remarks.on_verdict(wechat, "hf:some/embedder", wrong)

    cup = EXAMPLES["ranking"]["world-cup"]
    order = [Ranked(0, "", 2.0), Ranked(cup["best"], "", 1.0)]
    assert "place 2" in remarks.on_ranking(cup, "mv-lstm", Ranking(tuple(order)))
    assert not remarks.on_ranking(cup, "mv-lstm", Ranking(tuple(order[::-1])))

    curie = EXAMPLES["reading"]["distractor"]
    start = curie["passage"].index(curie["distractor"])
    for kept in (True, False):
        sentences = (Sentence(0, start - 1, 0.5, True), Sentence(start, 200, 0.5, kept))
        vienna = Prediction((Span("Vienna", 0, 6, 0.9),), sentences=sentences)
        assert bool(remarks.on_selection(curie, vienna)) == kept
    assert "against the paper" in remarks.on_answer(curie, "ruminating", vienna)
