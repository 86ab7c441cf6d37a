"""Errors in Chromium, from a dropped file to a note that survives a restart."""

import json
import re
import sys

import pandas as pd
import pytest
from playwright.sync_api import expect

import mrc_core
from browsing import PLOT, add_file, enter, go_to, pick, press, serving, settle, view, visit
from mrc_core.analysis import summary
from mrc_core.files.paths import bundled
from samples import GDP, MARKUP, MILL, write_lines

pytestmark = pytest.mark.browser


def count(page):
    return page.locator(".st-key-controls-pages p").first


def heading(page):
    return page.locator(".st-key-controls-row strong")


def click_bar(page, number):
    page.locator(".st-key-chart .barlayer .trace").last.locator("path").nth(number).click(
        force=True
    )
    settle(page)


def download(page, name):
    if not page.get_by_role("button", name=name).is_visible():
        press(page, "Export")
    with page.expect_download() as started:
        page.get_by_role("button", name=name).click()
    return started.value.path()


def test_from_a_bar_to_a_row_to_read(page, app):
    table = mrc_core.analyse(bundled("assets") / "questions.json", "bidaf")
    cause, size = next(iter(summary.causes(table).items()))
    rows = table[table["cause"] == cause]
    visit(page, f"{app}/errors")
    expect(page.get_by_role("combobox", name="File")).to_have_value(re.compile("model-labelled"))
    expect(page.locator(".mrc-scores b").nth(1)).to_have_text(f"{table.attrs['metrics']['f1']:.1f}")
    click_bar(page, 0)
    expect(count(page)).to_have_text(f"{size} rows")
    page.get_by_test_id("stDataFrame").click(position={"x": 200, "y": 36 + 30 * 2 + 15})
    expect(heading(page)).to_have_text(f"Row {rows['row'].iloc[2]}")
    press(page, "Next failure")
    row = rows.iloc[3]
    expect(page.locator("mark.answer")).to_have_text(row["prediction"])
    assert "".join(page.locator(".gold").all_text_contents()) in row["gold"]
    expect(page.locator(".mrc-facts")).to_contain_text(f"rank {row['gold_rank']:.0f}")
    press(page, "Open in Read")
    expect(page.get_by_role("textbox", name="Question")).to_have_value(row["question"])
    expect(page.locator("mark.answer")).to_have_text(row["prediction"])


def test_two_models_and_a_change_on_a_slice(page, app):
    visit(page, f"{app}/errors")
    view(page, "Two models")
    pick(page, "Second model", "ruminating")
    expect(page.locator(".mrc-finding")).to_contain_text("on 60 rows")
    both = summary.compare(
        *(
            mrc_core.analyse(bundled("assets") / "questions.json", m)
            for m in ("bidaf", "ruminating")
        )
    )
    failures = 60 - both.counts["both right"]
    expect(count(page)).to_have_text(f"{failures} rows")
    assert len(pd.read_csv(download(page, f"Only the {failures} listed"))) == failures
    page.keyboard.press("Escape")
    view(page, "Slices")
    click_bar(page, 0)
    size = count(page).inner_text()
    view(page, "What if")
    pick(page, "Changes", "Switch off: C2Q")
    page.keyboard.press("Escape")
    press(page, f"Run on {size}")
    expect(page.locator(".mrc-finding")).to_contain_text(f"on {size}")
    expect(page.locator(f".st-key-chart {PLOT}")).to_contain_text("broken")
    page.reload()
    expect(page.locator(".mrc-finding")).to_contain_text(f"on {size}")
    settle(page)
    assert "covers only the slice" in download(page, "Summary (HTML)").read_text("utf-8")
    rows = pd.read_csv(download(page, "Rows (CSV)"))
    assert set(rows["model"] + "/" + rows["other_model"]) == {"bidaf/bidaf + off:c2q"}
    assert f"{rows['outcome'].count()} rows" == size and "only the slice" in rows["scope"][0]


def test_unclear_columns_predictions_and_exports(page, app, tmp_path):
    (tmp_path / "mine.csv").write_text(f'Text;Frage;gold\n"{MARKUP}";=Who?;pie\n ;x;y\n')
    (tmp_path / "theirs.json").write_text(json.dumps({"1": "<b>x</b>"}))
    visit(page, f"{app}/errors")
    add_file(page, tmp_path / "mine.csv")
    pick(page, "context", "Text")
    pick(page, "question", "Frage")
    press(page, "Use these columns")
    add_file(page, tmp_path / "theirs.json", predictions=True)
    expect(page.locator(".mrc-context")).to_have_text(MARKUP)
    expect(page.locator("mark.answer")).to_have_text("<b>x</b>")
    expect(page.get_by_text("Data problems (1)")).to_be_visible()
    enter(page, "Note", "<i>mine</i>")
    exported = download(page, "Rows (CSV)").read_text("utf-8-sig")
    assert ",'=Who?," in exported and ",theirs.json," in exported
    whole = download(page, "The whole analysis")
    (tmp_path / "report.html").write_bytes(download(page, "Summary (HTML)").read_bytes())
    page.keyboard.press("Escape")
    add_file(page, whole)
    expect(page.get_by_role("combobox", name="File")).to_have_value("mine.csv (2)")
    expect(page.get_by_role("textbox", name="Note")).to_have_value("<i>mine</i>")
    page.goto((tmp_path / "report.html").as_uri())
    expect(page.get_by_text("<i>mine</i>")).to_be_visible()
    expect(page.locator(f"{PLOT} .bars").first).to_be_attached()


def test_a_gold_column_with_an_odd_name_can_be_chosen(page, app, tmp_path):
    (tmp_path / "odd.csv").write_text(f"context,question,truth\n{MILL[1]},{MILL[0]},Edda Thorn\n")
    visit(page, f"{app}/errors")
    add_file(page, tmp_path / "odd.csv")
    expect(page.get_by_text("no gold answers")).to_be_visible()
    press(page, "Choose the columns")
    pick(page, "answer", "truth")
    press(page, "Use these columns")
    expect(page.locator(".mrc-scores")).to_contain_text("F1 100.0")


def test_another_encoding_a_double_click_and_undo(page, app, tmp_path):
    row = "context,question,answer\nLe café est à Orm.,Où est le café?,Orm\n"
    (tmp_path / "first.csv").write_text(row, "utf-8")
    (tmp_path / "second.csv").write_text(row.replace("Orm", "Tavi"), "cp1252")
    chosen_file = page.get_by_role("combobox", name="File")
    visit(page, f"{app}/errors")
    add_file(page, tmp_path / "first.csv")
    add_file(page, tmp_path / "second.csv")
    expect(page.get_by_text("its encoding was guessed")).to_be_visible()
    press(page, "Choose the encoding")
    pick(page, "Encoding of", "Windows-1251")
    pick(page, "Rows", "All rows")
    expect(page.locator(".mrc-context")).to_contain_text("cafй")
    expect(chosen_file).to_have_value("second.csv")

    press(page, "Export")
    page.get_by_text("Delete this analysis").click()
    page.get_by_role("button", name="Delete second.csv").click(trial=True)
    button = page.get_by_role("button", name="Delete second.csv").bounding_box()
    for _ in range(2):
        page.mouse.click(button["x"] + 20, button["y"] + 10)
        page.wait_for_timeout(130)
    expect(page.get_by_text("Deleted second.csv.")).to_be_visible()
    settle(page)
    expect(chosen_file).to_have_value("first.csv")
    page.wait_for_timeout(1000)
    press(page, "Undo")
    expect(page.locator(".mrc-context")).to_contain_text("cafй")


def test_pairs_and_rankings(page, app, tmp_path):
    (tmp_path / "pairs.csv").write_text("text_a,text_b,label\n{},{},1\n".format(*GDP))
    (tmp_path / "lists.csv").write_text(
        "question,candidate,label\nWho won?,Spain won.,0\nWho won?,Rain.,1\n"
    )
    visit(page, f"{app}/errors")
    add_file(page, tmp_path / "pairs.csv")
    expect(page.get_by_text("Confusion matrix, Keyword-BERT.")).to_be_visible()
    expect(page.locator(".mrc-facts")).to_contain_text("Missed match")
    expect(page.get_by_text("Keyword mask.")).to_be_attached()
    add_file(page, tmp_path / "lists.csv")
    expect(page.locator(".mrc-scores")).to_contain_text("MRR 50.0")
    pick(page, "Candidate", "Right")
    press(page, "Open in Rank")
    expect(page.locator(".mrc-candidate")).to_have_text("Rain.")


def test_work_survives_a_restart_and_is_one_visitors_own(page, browser, tmp_path):
    rows = (
        {"context": MILL[1] * 9, "question": f"Who, in {i}?", "answer": "Geese"}
        for i in range(5_000)
    )
    command = [sys.executable, "-m", "mrc_core", "demo", "--shared"]
    with serving(command, MRC_HOME=str(tmp_path / "home")) as url:
        visit(page, f"{url}/errors")
        add_file(page, write_lines(tmp_path / "private.jsonl", rows), wait=False)
        expect(page.get_by_text(re.compile(r"Scoring: .* of 5,000 rows, about"))).to_be_visible()
        go_to(page, "Models")
        page.get_by_role("link", name="Errors").click()
        page.get_by_role("button", name="Cancel").click()
        stopped = page.get_by_text(re.compile("Stopped at"))
        expect(stopped).to_be_visible()
        settle(page)
        said = stopped.inner_text()
        assert "is unfinished" in download(page, "Summary (HTML)").read_text("utf-8")
        page.keyboard.press("Escape")
        enter(page, "Note", "only mine")
        pick(page, "Tags", "paraphrase")
        stranger = browser.new_page()
        visit(stranger, page.url)
        expect(stranger.get_by_role("textbox", name="Note")).to_have_value("")
        stranger.get_by_role("combobox", name="File").click()
        expect(stranger.get_by_role("option")).to_have_text([re.compile("Built-in")])
        stranger.close()
        page.goto("about:blank")
    with serving(command, MRC_HOME=str(tmp_path / "home")) as url:
        visit(page, f"{url}/errors")
        expect(page.get_by_text(said)).to_be_visible()
        expect(page.get_by_role("textbox", name="Note")).to_have_value("only mine")
        expect(page.get_by_test_id("stMultiSelect")).to_contain_text("paraphrase")
        page.get_by_role("button", name="Resume").click()
        expect(page.get_by_text(re.compile("Scoring: "))).to_be_visible()
        page.goto("about:blank")
