"""Errors in Chromium: what only a browser can show, from a click on a bar to a cancelled run."""

import re

import pandas as pd
import pytest
from playwright.sync_api import expect

import mrc_core
from browsing import PLOT, add_file, enter, pick, press, settle, visit
from mrc_core.analysis import summary
from mrc_core.files.paths import bundled
from samples import MARKUP, MILL, write_lines

pytestmark = pytest.mark.browser


def download(page, name):
    if not page.get_by_role("button", name=name, exact=True).is_visible():
        press(page, "Export")
    with page.expect_download() as started:
        page.get_by_test_id("stPopoverBody").get_by_role("button", name=name, exact=True).click()
    return started.value


def test_from_a_bar_to_a_row_to_read(page, app):
    table = mrc_core.analyse(bundled("assets") / "questions.json", "bidaf")
    cause, size = next(iter(summary.causes(table).items()))
    rows = table[table["cause"] == cause]
    visit(page, f"{app}/errors")
    expect(page.locator(".mrc-scores b")).to_have_text(f"{table.attrs['metrics']['f1']:.1f}")
    page.locator(".st-key-chart .barlayer .trace").last.locator("path").first.click(force=True)
    expect(page.locator(".st-key-controls-pages p").first).to_have_text(f"{size} rows")
    settle(page)
    page.locator("[data-position]").nth(1).click()
    expect(page.locator(".st-key-controls-row strong")).to_have_text(f"Row {rows['row'].iloc[1]}")
    settle(page)
    press(page, "Next failure")
    row = rows.iloc[2]
    expect(page.locator("mark.answer")).to_have_text(row["prediction"])
    press(page, "Open in Read")
    expect(page.get_by_role("textbox", name="Question")).to_have_value(row["question"])


def test_a_log_from_its_sentences_to_one_key_to_its_exports(page, app, tmp_path):
    passages = [MARKUP, "Edda Thorn built the mill in 1820. Geese live there."]
    row = {
        "question": "=Who built the mill?",
        "contexts": passages,
        "reference": ["Ivo", "Ivo Marsh"],
    }
    row["response"] = "Edda Thorn built the mill in 1820 [1]. She flew to Peru in a balloon."
    visit(page, f"{app}/errors")
    add_file(page, write_lines(tmp_path / "log-v1.1.jsonl", [row]))
    expect(page.locator(".mrc-source").first).to_have_text(f"1{MARKUP}")
    expect(page.locator(".mrc-stance")).to_contain_text("No passage supports")
    page.locator("[data-claim]").first.hover()
    expect(page.locator(".mrc-source .mrc-lit").first).to_contain_text("Edda Thorn built the mill")
    expect(page.locator("[data-claim] mark")).to_have_text("[1]")

    page.keyboard.press("5")
    page.get_by_text("refusal (checked)").first.wait_for(state="attached")
    settle(page)  # until the run ends, the old table can stand beside the new one
    expect(page.locator(".mrc-rows")).to_contain_text("refusal (checked)")
    page.get_by_role("combobox", name="Tags").click()
    page.get_by_role("combobox", name="Tags").fill("span")
    expect(page.get_by_role("option")).to_have_count(1)
    page.keyboard.press("Enter")
    expect(page.locator(".mrc-rows .mrc-cell-noted").last).to_have_text("span")
    page.keyboard.press("Escape")
    enter(page, "Note", "<i>mine</i>")

    results = download(page, "CSV")
    assert results.suggested_filename == "log-v1.1-results.csv"
    [saved] = pd.read_csv(results.path()).to_dict("records")
    assert (saved["question"], saved["gold"]) == ("'=Who built the mill?", '["Ivo", "Ivo Marsh"]')
    assert saved["cause"] == "refusal" and "The judge agreed on 1 of 1" in saved["scope"]
    assert "responses" in download(page, "The chart (SVG)").path().read_text("utf-8")
    (tmp_path / "report.html").write_bytes(download(page, "Summary (HTML)").path().read_bytes())
    pick(page, "Table", "The scores")
    assert r"Correct & 0.0 & 0.0 & 0.0 & 0.0 \\" in download(page, "LaTeX").path().read_text(
        "utf-8"
    )
    page.goto((tmp_path / "report.html").as_uri())
    expect(page.get_by_text("<i>mine</i>")).to_be_visible()
    expect(page.locator(f"{PLOT} .bars").first).to_be_attached()


def test_another_encoding_a_double_click_and_undo(page, app, tmp_path):
    row = "context,question,answer\nLe café est à Orm.,Où est le café?,Orm\n"
    (tmp_path / "first.csv").write_text(row, "utf-8")
    (tmp_path / "second.csv").write_text(row.replace("Orm", "Tavi"), "cp1252")
    chosen_file = page.get_by_role("combobox", name="File")
    visit(page, f"{app}/errors")
    add_file(page, tmp_path / "first.csv")
    add_file(page, tmp_path / "second.csv")
    press(page, "Choose the encoding")
    pick(page, "Encoding of", "Windows-1251")
    expect(page.locator(".mrc-columns")).to_contain_text("cafй")
    expect(chosen_file).to_have_value("second.csv")

    press(page, "Options")
    page.get_by_text("Delete this analysis").click()
    page.get_by_role("button", name="Delete second.csv").click(trial=True)
    button = page.get_by_role("button", name="Delete second.csv").bounding_box()
    for _ in range(2):
        page.mouse.click(button["x"] + 20, button["y"] + 10)
        page.wait_for_timeout(130)
    expect(page.get_by_text("Deleted second.csv.")).to_be_visible()
    settle(page)
    expect(chosen_file).to_have_value("first.csv")
    page.wait_for_timeout(700)
    press(page, "Undo")
    expect(page.locator(".mrc-columns")).to_contain_text("cafй")


def test_a_long_run_is_cancelled_exported_and_resumed_by_its_owner(page, browser, app, tmp_path):
    rows = (
        {"context": MILL[1] * 9, "question": f"Who, in {i}?", "answer": "Geese"}
        for i in range(5_000)
    )
    visit(page, f"{app}/errors")
    add_file(page, write_lines(tmp_path / "private.jsonl", rows), wait=False)
    expect(page.get_by_text(re.compile(r"Scoring: .* of 5,000 rows, about"))).to_be_visible()
    page.get_by_role("button", name="Cancel").click()
    expect(page.get_by_text(re.compile("Stopped at"))).to_be_visible()
    settle(page)
    press(page, "Export")
    press(page, "Summary (HTML)")
    report = download(page, "Save private-summary.html").path().read_text("utf-8")
    assert "is unfinished" in report
    page.keyboard.press("Escape")
    stranger = browser.new_page()
    visit(stranger, page.url)
    stranger.get_by_role("combobox", name="File").click()
    expect(stranger.get_by_role("option")).to_have_text([re.compile("Built-in")])
    stranger.close()
    page.reload()
    page.get_by_role("button", name="Resume").click()
    expect(page.get_by_text(re.compile("Scoring: "))).to_be_visible()
    page.get_by_role("button", name="Cancel").click()
    expect(page.get_by_text(re.compile("Stopped at"))).to_be_visible()
