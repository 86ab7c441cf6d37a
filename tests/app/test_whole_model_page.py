"""The whole model in Chromium: by itself, and in the app."""

import pytest
from playwright.sync_api import expect

import mrc_core
from browsing import PLOT, settle, visit
from mrc_core.figures.browser import browser_script, browser_styles
from mrc_core.figures.draw.captions import percent
from mrc_core.figures.export.handout import texts_beside
from mrc_core.figures.whole.description import WholeModel
from samples import CRATES, GDP, LIGHTHOUSE, MARKUP, MILL, SINGAPORE

# Labels that are too small, lie outside the picture, or are upright and overlap another.
FAULTS = """() => {
  const frame = document.querySelector(".mrc-whole svg").getBoundingClientRect();
  const labels = [...document.querySelectorAll("svg text")].filter((one) => one.textContent);
  const boxes = new Map(labels.map((label) => [label, label.getBoundingClientRect()]));
  const flat = labels.filter((label) => label.dataset.key && !label.hasAttribute("transform"));
  const overlap = (a, b) => Math.min(a.right, b.right) - Math.max(a.left, b.left) > 1
    && Math.abs(a.top - b.top) < 8;
  return labels.filter((label) => {
    const box = boxes.get(label);
    return parseFloat(getComputedStyle(label).fontSize) < 11 || frame.right > innerWidth
      || box.left < frame.left - 1 || box.right > frame.right + 1
      || (flat.includes(label)
        && flat.some((one) => one !== label && overlap(box, boxes.get(one))));
  }).map((label) => label.textContent);
}"""


def draw(page, trace):
    picture = WholeModel(trace)
    page.set_content(
        f"<style>{browser_styles()}</style><body style='font-family: sans-serif'><div></div><div>"
        f"</div><script>{{{browser_script()}"
        "; Object.assign(window, { mountProse, mountWhole }) }</script>"
    )
    page.evaluate(
        """([texts, whole]) => {
          const [above, below] = document.body.children;
          mountProse(above, texts, document.body);
          mountWhole(below, whole, document.body);
        }""",
        [texts_beside(trace, None, picture.panel()), picture.description()],
    )


def point_at(page, stage, row, column, act="move"):
    """At the cell in the row and under the column whose words have these keys."""
    down = page.locator(f"svg text[data-key='{row}']").first.bounding_box()
    head = page.locator(f"[data-stage={stage}] text[data-key='{column}']").bounding_box()
    getattr(page.mouse, act)(head["x"] + min(head["width"] / 2, 8), down["y"] + down["height"] / 2)


@pytest.mark.parametrize("width", [1366, 390])
def test_every_model_fits_the_width_with_whole_and_legible_labels(page, width, tiny_qa):
    page.set_viewport_size({"width": width, "height": 768})
    cases = [
        (mrc_core.load("bidaf"), ("Which of the " * 6 + "incomprehensibilities?", MARKUP)),
        (mrc_core.load("bidaf-zh"), ("谁在1400年前修了桥？", "李春在1400年前修了赵州桥。")),
        (mrc_core.load("ruminating"), LIGHTHOUSE),
        (mrc_core.load("bidaf", select="top:1"), MILL),
        (mrc_core.load("selector"), MILL),
        (mrc_core.load("keyword-bert"), GDP),
        (mrc_core.load("mv-lstm"), LIGHTHOUSE),
        (mrc_core.load(tiny_qa), LIGHTHOUSE),
    ]
    for model, texts in cases:
        trace = model.trace(*texts)
        draw(page, trace)
        assert page.evaluate(FAULTS) == [], model.name
        drawn = page.locator("[data-stage]").evaluate_all(
            "all => all.map(one => one.dataset.stage)"
        )
        assert {stage.name for stage in WholeModel(trace).plan.stages if not stage.spare} <= set(
            drawn
        )


def test_a_cell_shows_its_arithmetic_by_pointer_and_by_keyboard(page):
    trace = mrc_core.load("bidaf").trace(*SINGAPORE)
    draw(page, trace)
    point_at(page, "c2q", "context:29", "question:19")
    card = page.locator(".mrc-card:visible")
    share = percent(trace["c2q"].values[5, 3])
    expect(card).to_contain_text(f"“located” gives the question's “situated” {share}")
    expect(card).to_contain_text(f") ≈ {share}")
    assert float(card.locator("sup").first.inner_text().replace("−", "-")) == pytest.approx(
        trace["similarity"].values[5, 3], abs=0.006
    )
    expect(page.locator(".mrc-lit")).to_have_count(3)  # the row, and the column in both matrices
    expect(page.locator(".mrc-pointed")).to_have_text(["situated", "located"])

    page.mouse.move(0, 0)
    page.locator(".mrc-whole svg").focus()
    for key in ["ArrowDown"] * 2 + ["ArrowRight"] * 3 + ["Enter"]:
        page.keyboard.press(key)
    expect(page.locator(".mrc-card-pinned")).to_contain_text("“is” and the question's “Where”")
    assert "Largest:" in page.locator("[data-stage=q2c]").get_attribute("aria-label")


def test_a_long_passage_is_drawn_around_its_answer_and_can_be_moved(page):
    draw(page, mrc_core.load("bidaf").trace(*CRATES))
    rows = page.locator(".mrc-whole svg text[data-key^=context]")
    assert "anchor" in rows.all_text_contents()
    expect(page.locator(".mrc-mover")).to_contain_text("of 1509")
    assert page.locator(".mrc-drawn").all_text_contents() == rows.all_text_contents()
    page.locator(".mrc-context .mrc-word", has_text="290").click()
    assert "290" in rows.all_text_contents() and "anchor" not in rows.all_text_contents()


def test_read_opens_on_the_whole_model_and_only_edits_and_figures_ask_the_server(page, app):
    sent = []
    page.on("websocket", lambda socket: socket.on("framesent", lambda frame: sent.append(frame)))
    visit(page, app)
    for stage in ("similarity", "c2q", "q2c", "start", "end"):
        expect(page.locator(f"[data-stage={stage}]")).to_be_in_viewport(ratio=1)
    sent.clear()
    page.get_by_role("button", name="Play").click()
    page.get_by_role("button", name="Next stage").click()
    expect(page.locator(".mrc-says")).to_contain_text("2/11 In context")
    page.get_by_role("button", name="Stop").click()
    point_at(page, "c2q", "context:29", "question:19", "click")
    assert not sent

    page.get_by_role("button", name="Silence this value").click()
    expect(page.locator("[data-stage=c2q] .mrc-change").first).to_be_attached()
    expect(page.locator("[data-stage=similarity] .mrc-change")).to_have_count(0)
    settle(page)
    point_at(page, "c2q", "context:29", "question:19")
    expect(page.locator(".mrc-card:visible")).to_contain_text("An edit then made it 0%.")
    page.get_by_role("button", name="Export").click()
    with page.expect_download() as saving:
        page.locator(".mrc-menu").get_by_role("button", name="CSV").click()
    assert "c2q,located,situated,,0.0" in saving.value.path().read_text("utf-8-sig")

    page.locator("[data-stage=similarity]").click()
    expect(page.locator(f"{PLOT} .hm")).to_have_count(2)
    page.emulate_media(color_scheme="dark")
    page.wait_for_function(f"document.querySelector('{PLOT}')?.layout?.paper_bgcolor === '#0F141A'")
    page.get_by_role("button", name="‹ Whole model").click()
    expect(page.locator(".mrc-whole:not(.mrc-outline) svg")).to_have_attribute("fill", "#e6eaf0")
