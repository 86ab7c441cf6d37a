"""Every page in Chromium. The `page` fixture fails a test whose requests leave loopback."""

import html
import re

import pytest
from playwright.sync_api import expect

import mrc_core
from browsing import PLOT, ask, enter, go_to, pick, press, settle, view, visit
from mrc_core.figures.draw.theme import DARK
from mrc_core.figures.export.handout import save_html
from mrc_core.figures.views import views_of
from mrc_core.predictors.cards import cards
from samples import CRATES, GDP, MARKUP, MILL, SINGAPORE

pytestmark = pytest.mark.browser


def word(page, part, text):
    return page.locator(f".mrc-{part} .mrc-word").get_by_text(text, exact=True).first


def weights(page, part):
    return page.locator(f".mrc-{part} .mrc-word").evaluate_all(
        "words => words.map(word => Number(word.style.getPropertyValue('--weight')))"
    )


def every_view_is_drawn(page, expected, more=()):
    buttons = page.get_by_test_id("stButtonGroup").locator("button")
    assert [title.strip() for title in buttons.all_inner_texts()] == [*expected, *more]
    for title in expected:
        view(page, title)
        expect(page.locator(f"{PLOT} .hm image, {PLOT} .bars .point").first).to_be_attached()
        expect(page.get_by_test_id("stException")).to_have_count(0)


def test_read_opens_answered_and_fits_the_screen(page, app):
    visit(page, app)
    expect(page.locator("mark.answer")).to_have_text("Southeast Asia")
    runners_up = mrc_core.load("bidaf").predict(*SINGAPORE).answers[1:]
    expect(page.locator(".mrc-chip")).to_contain_text([span.text for span in runners_up])
    expect(page.locator(PLOT)).to_be_in_viewport(ratio=1)
    every_view_is_drawn(
        page, ["Similarity", "C2Q attention", "Q2C attention", "Start and end", "Span grid"]
    )


def test_a_change_of_view_draws_its_heatmap_once_and_is_kept(page, app):
    visit(page, app)
    page.evaluate("""() => {
      const encode = HTMLCanvasElement.prototype.toDataURL;
      window.heatmaps = 0;
      HTMLCanvasElement.prototype.toDataURL = function (...options) {
        window.heatmaps += 1;
        return encode.apply(this, options);
      };
    }""")
    view(page, "C2Q attention")
    expect(page.locator(".mrc-heading b")).to_contain_text("C2Q")
    assert page.evaluate("heatmaps") == 1
    page.reload()
    expect(page.locator(".mrc-heading b")).to_contain_text("C2Q")


def test_a_click_on_a_view_takes_along_a_question_that_was_not_entered(page, app):
    visit(page, app)
    page.get_by_role("textbox", name="Question").fill("What is small?")
    view(page, "C2Q attention")
    expect(page.locator(".mrc-heading b")).to_contain_text("C2Q")
    expect(page.locator(".mrc-question")).to_have_text("What is small?")
    expect(page.locator(f"{PLOT} .ytick text")).to_have_text(["What", "is", "small", "?"])


def test_a_button_beside_the_views_can_change_what_is_read(page, app):
    visit(page, app)
    ask(page, MILL[0], f"{MILL[1]}\n---\n{SINGAPORE[1]}")
    view(page, "Start and end")
    assert page.locator(".mrc-best").inner_text() in MILL[1]
    page.locator(".st-key-passage-0 button").first.click()
    expect(page.locator(".mrc-best")).to_have_text("Probably not in the passage")


def test_a_hover_keeps_its_frame_when_the_figure_is_handed_over_again(page, app):
    visit(page, app)
    word(page, "question", "situated").hover()
    page.locator(PLOT).evaluate("plot => void Plotly.react(plot, plot.data, plot.layout)")
    page.evaluate("document.body.append(document.createElement('i'))")
    settle(page)
    assert page.locator(".mrc-line").count() == 1


def test_pointing_links_texts_and_figure_without_the_server(page, app):
    sent = []
    page.on("websocket", lambda socket: socket.on("framesent", lambda frame: sent.append(frame)))
    visit(page, app)
    view(page, "C2Q attention")
    sent.clear()
    c2q = mrc_core.load("bidaf").trace(*SINGAPORE)["c2q"].values
    word(page, "question", "situated").hover()
    assert weights(page, "context") == pytest.approx(c2q[:, 3] / c2q[:, 3].max(), abs=0.01)
    line, cells = page.locator(".mrc-line").bounding_box(), page.locator(".nsewdrag").bounding_box()
    assert line["y"] == pytest.approx(cells["y"] + cells["height"] * 3 / 5, abs=2)
    word(page, "context", "located").hover()
    assert weights(page, "question") == pytest.approx(c2q[5] / c2q[5].max(), abs=0.01)

    page.mouse.move(cells["x"] + cells["width"] * 0.45, cells["y"] + cells["height"] * 0.1, steps=3)
    expect(page.locator(".mrc-pointed")).to_have_text(["Where", "country"])

    word(page, "question", "Where").focus()
    page.keyboard.press("ArrowRight")
    page.keyboard.press("Enter")
    page.mouse.move(5, 5)
    expect(page.locator(".mrc-pinned")).to_have_text("is")
    page.keyboard.press("Escape")
    expect(page.locator(".mrc-pinned")).to_have_count(0)
    word(page, "context", "small").click()
    expect(page.locator(".mrc-pinned")).to_have_text("small")
    assert not sent


def test_text_stays_text_and_survives_errors_pages_and_examples(page, app):
    visit(page, app)
    ask(page, "What is <i>hot</i>?", MARKUP)
    assert page.locator(".mrc-context").text_content() == MARKUP
    assert "".join(page.locator(f"{PLOT} .xtick").all_text_contents()) == MARKUP.replace(" ", "")
    enter(page, "Question", " ")
    expect(page.get_by_role("alert")).to_contain_text("question has no text")
    go_to(page, "Models")
    go_to(page, "Read")
    passage = page.get_by_role("textbox", name="Passage")
    expect(passage).to_have_value(MARKUP)
    pick(page, "Example", "Singapore")
    expect(passage).to_have_value(SINGAPORE[1])
    pick(page, "Example", "Your own text")
    expect(passage).to_have_value(MARKUP)


def test_a_long_passage_from_a_file(page, app):
    visit(page, app)
    enter(page, "Question", CRATES[0])
    page.get_by_role("button", name="File").click()
    upload = {"name": "crates.txt", "mimeType": "text/plain", "buffer": CRATES[1].encode("utf-16")}
    page.locator("input[type=file]").set_input_files(upload)
    expect(page.locator("mark.answer")).to_contain_text("blue anchor")
    page.keyboard.press("Escape")
    settle(page)
    expect(page.get_by_text(re.compile(r"window 5 answered"))).to_be_visible()
    page.locator(".st-key-figure").evaluate("figure => figure.scrollIntoView({block: 'center'})")
    expect(page.locator(f"{PLOT} .xtick").get_by_text("anchor")).to_be_in_viewport()
    page.locator(".st-key-overview .nsewdrag").click(position={"x": 4, "y": 20}, force=True)
    expect(page.locator(".st-key-figure .xtick").get_by_text("0", exact=True)).to_be_in_viewport()


@pytest.mark.parametrize(
    ("kind", "head"), [("SVG", b"<svg"), ("PNG", b"\x89PNG"), ("CSV", b"\xef\xbb\xbfcontext,")]
)
def test_saving_a_figure(page, app, kind, head):
    visit(page, app)
    with page.expect_download() as download:
        page.get_by_role("button", name=kind).click()
    assert download.value.suggested_filename == f"similarity-matrix.{kind.lower()}"
    assert download.value.path().read_bytes().startswith(head)


def test_figures_follow_the_theme(page, app):
    visit(page, app)
    page.emulate_media(color_scheme="dark")
    page.wait_for_function(
        f"document.querySelector('{PLOT}')?.layout?.paper_bgcolor === '{DARK.paper}'"
    )
    expect(page.locator("mark.answer")).to_have_text("Southeast Asia")


def test_ruminating_with_minimal_context(page, app):
    visit(page, app)
    ask(page, *MILL)
    pick(page, "Model", "ruminating")
    expect(page.locator(f"{PLOT} .annotation")).to_have_text(
        ["Hop 1", "Hop 2", "Hop 2 minus hop 1"]
    )
    page.get_by_text("Minimal context").click()
    expect(page.locator(".mrc-runs")).to_contain_text(
        re.compile(r"Full \(5 of 5.*Edda Thorn.*Minimal \([1-4] of 5.*Edda Thorn")
    )
    expect(page.locator(".dropped").first).to_be_visible()
    settle(page)
    trace = mrc_core.load("ruminating", select="dyn:0.98").trace(*MILL)
    every_view_is_drawn(page, list(views_of(trace)))
    last_view = page.get_by_test_id("stButtonGroup").locator("button").last
    expect(last_view).to_be_in_viewport(ratio=1)
    for _ in range(5):
        page.get_by_role("slider").press("ArrowRight")
    expect(page.locator(".mrc-runs")).to_contain_text("Minimal (5 of 5")


def test_a_transformers_heads(page, app):
    visit(page, app)
    pick(page, "Model", "tiny-qa")
    every_view_is_drawn(
        page, ["Passage to question", "Question to passage", "Heads", "Start and end", "Span grid"]
    )
    view(page, "Heads")
    page.locator(".scatterlayer .point").nth(2).click(force=True)
    expect(page.locator(".mrc-heading")).to_contain_text(
        "Question-to-passage self-attention (layer 2, head 1)"
    )
    page.get_by_text("Rollout", exact=True).click()
    expect(page.locator(".mrc-heading")).to_contain_text("rollout through layer 2")


def test_match(page, app, matcher):
    visit(page, f"{app}/match")
    expect(page.locator(".mrc-best")).to_have_text("Different meaning")
    pick(page, "Example", "One word apart")
    expect(page.locator("mark.keyword")).to_contain_text(["China", "America"])
    every_view_is_drawn(
        page, ["Keyword mask", "Attention"], more=["Search a bank", "Hard negatives"]
    )
    pick(page, "Head", "Head 3")
    expect(page.locator(".mrc-heading")).to_contain_text("head 3")
    pick(page, "Keywords", "affect")
    mined = matcher.predict(*GDP)
    own = matcher.predict(
        *GDP, keywords=["affect", *(k.text for k in mined.keywords_a + mined.keywords_b)]
    )
    expect(page.get_by_text(f"{own.score:.2%} with yours")).to_be_visible()
    page.keyboard.press("Escape")
    pick(page, "Example", "No keyword")
    expect(page.get_by_role("alert")).to_contain_text("first text has no keyword")


def test_search_and_negatives(page, app):
    visit(page, f"{app}/match")
    view(page, "Search a bank")
    judged = page.locator(".st-key-results-2 button")
    expect(judged.filter(has_text="What is China's capital?")).to_have_count(1)
    chances = [float(text.partition("%")[0].strip("<> ")) for text in judged.all_inner_texts()]
    assert chances == sorted(chances, reverse=True)
    page.locator(".st-key-results-0 button").filter(has_text="Japan").click()
    expect(page.locator(f"{PLOT} .xtick").get_by_text("Japan")).to_be_attached()
    page.get_by_role("button", name="Question bank").click()
    enter(page, "Questions, one on each line", f"capital -> {MARKUP} www.a.org :smile:")
    page.keyboard.press("Escape")
    shown = page.locator(".st-key-results-0 button").first
    expect(shown).to_contain_text("snake_case_names")
    assert f"capital -> {MARKUP} www.a.org :smile:" in shown.text_content().replace("\u2060", "")
    press(page, "Question bank")
    press(page, "Back to the built-in bank")
    page.keyboard.press("Escape")
    view(page, "Hard negatives")
    with page.expect_download() as download:
        page.get_by_role("button", name="Download for training").click()
    assert '"label": 0' in download.value.path().read_text("utf-8")


def test_chinese_on_match_and_in_its_export(page, app):
    visit(page, f"{app}/match")
    pick(page, "Example", "Chinese: WeChat")
    expect(page.locator("mark.keyword")).to_contain_text(["微信", "微信"])
    expect(page.get_by_text("Model: Keyword-BERT, Chinese")).to_be_visible()
    with page.expect_download() as download:
        page.get_by_role("button", name="SVG").click()
    assert "微" in html.unescape(download.value.path().read_text("utf-8"))


def test_rank(page, app):
    visit(page, f"{app}/rank")
    rings = page.locator(f"{PLOT} .shapelayer path")
    expect(rings).to_have_count(5)
    slices = [f"Slice {i}" for i in range(1, 6)]
    every_view_is_drawn(page, [*slices, "Three forms"], more=["Side by side"])
    expect(rings).to_have_count(15)
    view(page, "Slice 1")
    page.get_by_role("slider").press("ArrowLeft")
    expect(page.locator(".mrc-pairs .mrc-gone")).to_have_count(1)
    settle(page)
    page.get_by_test_id("stDataFrame").click(position={"x": 16, "y": 35 + 4 * 30 + 15})
    expect(page.locator(".mrc-candidate")).to_have_text("The trophy is made of gold.")
    enter(page, "Candidates, one on each line", " ")
    expect(page.get_by_role("alert")).to_contain_text("no candidates")


def test_keywords_and_their_way_to_match(page, app):
    visit(page, f"{app}/keywords")
    expect(page.locator(f"{PLOT} .scatterlayer .point").first).to_be_attached()
    enter(page, "Look up a word or phrase", "interest rate")
    expect(page.get_by_test_id("stText")).to_contain_text("ln(48 / (0 + 1)) − ln(16 / (2 + 1))")
    page.get_by_role("button", name="File").click()
    rows = "domain;text\n" + "<b>a</b>;Which *city*\nb;rope\n" * 5
    page.locator("input[type=file]").set_input_files(
        {"name": "own.csv", "mimeType": "text/csv", "buffer": rows.encode()}
    )
    expect(page.locator(".mrc-chip")).to_have_text(["city", "rope"])
    expect(page.get_by_test_id("stHtml").get_by_text("<b>a</b>")).to_be_visible()
    page.keyboard.press("Escape")
    page.get_by_role("button", name="Use it on Match").click()
    expect(page.locator("mark.keyword")).to_have_text(["city"])


def test_compare(page, app):
    visit(page, f"{app}/compare")
    pick(page, "Readers", "tiny-qa")
    page.keyboard.press("Escape")
    expect(page.locator(".mrc-best")).to_have_count(3)
    every_view_is_drawn(page, ["Start", "End", "Attention"], more=["Passage words"])
    expect(page.locator(f"{PLOT} .hm")).to_have_count(5)


def test_models(page, app):
    visit(page, f"{app}/models")
    for card in cards():
        view(page, card["title"])
        shown = page.get_by_test_id("stMain")
        expect(shown).to_contain_text(f"{card['scores'][0]['value']:.1f}")
        expect(shown).to_contain_text(card["command"])


def test_a_handout_works_offline(page, tmp_path):
    passage = MARKUP + " </script><script>alert(1)</script>"
    trace = mrc_core.load("bidaf").trace("What is hot?", passage)
    save_html(trace, tmp_path / "page.html")
    page.goto((tmp_path / "page.html").as_uri())
    expect(page.locator(f"{PLOT} .cartesianlayer")).to_have_count(len(views_of(trace)))
    assert page.locator(".mrc-context").first.text_content() == passage
    word(page, "question", "hot").hover()
    expect(page.locator(".mrc-line")).to_have_count(1)
