"""What the pages compute and say, run without a browser."""

import json
import re
from unittest.mock import patch

import pytest
from streamlit.testing.v1 import AppTest

import mrc_core
from mrc_core.files.paths import bundled
from mrc_core.predictors import catalog
from mrc_core.predictors.registry import REGISTERED
from mrc_core.serving.links import Scene
from mrc_core.trace.results import Match, Prediction, Ranked, Ranking, Sentence, Span
from samples import GDP, MILL

EXAMPLES = json.loads((bundled("assets") / "examples.json").read_text("utf-8"))


@pytest.fixture(autouse=True)
def app_folder(monkeypatch):
    monkeypatch.syspath_prepend(bundled("demo"))


def opened(page_name, edits=(), **settings):
    page = AppTest.from_file(str(bundled("demo") / "app.py"), default_timeout=300)
    page.query_params["scene"] = Scene(page_name, settings, edits).code()
    page.run()
    if page_name != "read":
        page.switch_page(f"views/{page_name}.py").run()
    return sound(page)


def sound(page):
    assert [(fault.message, fault.stack_trace) for fault in page.exception] == []
    assert [error.value for error in page.error] == []
    return page


def said(page):
    texts = [*page.caption, *page.markdown, *page.warning]
    return re.sub("[\\\\\u2060]", "", " ".join(text.value for text in texts))


def link_of(page):
    page.session_state["share"] = True
    [address] = [code.value for code in sound(page.run()).code if "scene=" in code.value]
    return Scene.of_code(address.partition("=")[2])


def shown_trace(page):
    return page.session_state["offered"].trace


@pytest.mark.parametrize("name", ["read", "match", "rank", "compare"])
def test_every_view_of_a_page_is_drawn(name):
    page = opened(name)
    [bar] = page.segmented_control
    for title in bar.options:
        page.session_state[bar.key] = title
        sound(page.run())
        if title == "Side by side":
            assert any("BM25" in html.proto.body for html in page.get("html"))
        elif title != "Hard negatives":
            assert page.get("plotly_chart")


@pytest.mark.parametrize(
    ("name", "edit"),
    [("read", "off:c2q"), ("match", "silence:word:a=0-5"), ("rank", "silence:word:question=0-5")],
)
def test_an_edit_is_shown_and_handed_out_beside_the_pass_before_it(name, edit):
    page = opened(name, (edit,), **{f"what-if-{name}": "Edit the model"})
    offer = page.session_state["offered"]
    assert offer.trace.edits and not offer.before.edits
    titles = [table[0] for table in offer.handout.tables]
    assert titles == (["Ranking", "Ranking with the edits"] if name == "rank" else [])
    assert link_of(page).edits == (edit,)


@pytest.mark.parametrize(
    ("name", "task"), [("read", "reading"), ("match", "matching"), ("rank", "ranking")]
)
def test_the_script_picks_the_model_unless_one_is_chosen(name, task):
    title, example = next(pair for pair in EXAMPLES[task].items() if "Chinese" in pair[0])
    expected = catalog.default_model(task, *(v for v in example.values() if isinstance(v, str)))
    page = opened(name)
    english = shown_trace(page).model
    page.selectbox(key=f"example-{task}").set_value(title).run()
    assert shown_trace(sound(page)).model == expected
    next(box for box in page.selectbox if box.label == "Model").set_value(english).run()
    assert shown_trace(sound(page)).model == english


def test_a_passage_can_be_left_out_and_the_rest_keep_their_numbers():
    example = EXAMPLES["reading"]["Several passages"]
    page = opened("read", question=example["question"], passage=example["passage"])
    passages = example["passage"].split("\n---\n")
    direct = mrc_core.load("bidaf").predict(example["question"], passages)
    shares = [passage.share for passage in shown_trace(page).prediction.passages]
    assert shares == pytest.approx([passage.share for passage in direct.passages])
    page.button(key="passage-1").click().run()
    rest = mrc_core.load("bidaf").predict(example["question"], passages[::2])
    prediction = shown_trace(sound(page)).prediction
    expected = [rest.passages[0].share, 0, rest.passages[1].share]
    assert [passage.share for passage in prediction.passages] == pytest.approx(expected)
    assert link_of(page).settings["left-out"] == ["2"]
    page.button(key="passage-0").click().run()
    assert sound(page).button(key="passage-2").disabled


def test_a_link_holds_nothing_that_is_not_on_screen():
    bank = "What factors affect the tides?\nWho is my landlord?"
    page = opened("match", bank=bank, **{"match-view": "Search a bank"})
    assert link_of(page).settings["bank"] == bank
    page.session_state["match-view"] = "Attention"
    assert "bank" not in link_of(page).settings


def test_edited_keywords_reach_the_bank_and_the_query_is_no_part_of_it():
    from mrc_app.match.keyword_choice import _EditedDictionary

    texts = {"text_a": GDP[0], "text_b": GDP[1], "own-keywords": ["affect"]}
    page = opened("match", **texts, **{"match-view": "Search a bank"})
    assert "with yours" in said(page)
    page.session_state["match-view"] = "Hard negatives"
    with patch("mrc_app.match.bank._made_pairs", return_value=[]) as made:
        sound(page.run())
    bank, dictionary, *_ = made.call_args.args
    assert isinstance(dictionary, _EditedDictionary)
    assert list(bank) == [question for question in EXAMPLES["bank"] if question.isascii()]
    assert [keyword.text for keyword in dictionary.find(GDP[0])] == ["affect"]


def test_keywords_settings_go_into_a_link_and_a_dictionary_goes_to_match():
    settings = {"corpus": "Chinese example", "diff-idf": 1.5, "look-up": "银行"}
    page = opened("keywords", **settings)
    assert link_of(page).settings.items() >= settings.items()
    next(button for button in page.button if button.label == "Use it on Match").click().run()
    page.switch_page("views/match.py").run()
    page.session_state["match-view"] = "Search a bank"
    assert link_of(page).settings["own-keywords"] is not None
    assert "does not hold your dictionary" in said(page)


def test_a_dear_ranking_of_few_characters_does_not_take_the_quick_queue():
    from mrc_app.widgets import models, work

    with patch.object(models, "computed", wraps=models.computed) as computed:
        opened("rank", rank_question="?" * 300, candidates="\n".join("abcdefghijklmnopqrst"))
    lanes = [call.args[2] for call in computed.call_args_list if "rank" in call.args[0]]
    assert lanes and set(lanes) == {work.heavy}


def test_a_plug_in_is_listed_by_its_title_for_a_guest_too(monkeypatch):
    monkeypatch.setenv("MRC_SHARED", "1")
    with patch.dict(REGISTERED):
        mrc_core.register("mine", lambda: "bidaf", task="reading", title="My reader")
        page = opened("read", reader="mine", question=MILL[0], passage=MILL[1])
        assert "My reader" in page.selectbox(key="reader").options
        assert shown_trace(page).model == "mine"


def test_every_card_is_shown():
    page = opened("models")
    for name in catalog.SHIPPED:
        page.session_state["card"] = name
        assert sound(page.run()).subheader[0].value == catalog.title_of(name)


def test_a_remark_follows_the_result():
    from mrc_app.widgets import remarks

    wechat = EXAMPLES["matching"]["Chinese: WeChat"]
    assert not remarks.on_verdict(wechat, "keyword-bert-zh", Match(0.1, False, (), ()))
    wrong = Match(0.9, True, (), ())
    assert "against the paper" in remarks.on_verdict(wechat, "keyword-bert-zh", wrong)
    assert "paper" not in remarks.on_verdict(wechat, "hf:some/embedder", wrong)

    cup = EXAMPLES["ranking"]["World Cup"]
    order = [Ranked(0, "", 2.0), Ranked(cup["best"], "", 1.0)]
    assert "place 2" in remarks.on_ranking(cup, "mv-lstm", Ranking(tuple(order)))
    assert not remarks.on_ranking(cup, "mv-lstm", Ranking(tuple(order[::-1])))

    curie = EXAMPLES["reading"]["Hard: a distractor"]
    start = curie["passage"].index(curie["distractor"])
    for kept in (True, False):
        sentences = (Sentence(0, start - 1, 0.5, True), Sentence(start, 200, 0.5, kept))
        vienna = Prediction((Span("Vienna", 0, 6, 0.9),), sentences=sentences)
        assert bool(remarks.on_selection(curie, vienna)) == kept
    assert "against the paper" in remarks.on_answer(curie, "ruminating", vienna)


def test_documents_give_the_passages_and_stay_out_of_a_link():
    page = opened("read", question=MILL[0], passage="A text that is not on screen.")
    next(button for button in page.button if button.label == "Documents").click().run()
    assert "passage" not in link_of(page).settings
    picker = next(box for box in page.file_uploader if box.label.startswith("PDFs"))
    picker.set_value([("mill.txt", MILL[1].encode(), "text/plain")]).run()
    assert sound(page).segmented_control(key="view").value == "Stages"
    assert link_of(page).settings["passage"] == MILL[1]
    assert "does not hold your files" in said(page)
    next(button for button in page.button if button.label == "Back to the passage").click().run()
    assert shown_trace(sound(page)).text("context") == "A text that is not on screen."
