"""Read with documents, in Chromium."""

import pytest
from playwright.sync_api import expect

from browsing import enter, pick, press, settle, visit
from pdfs import SCAN, VILLAGE, pdf

pytestmark = pytest.mark.browser


def drop(page, files):
    payloads = [{"name": name, "mimeType": "text/plain", "buffer": files[name]} for name in files]
    page.get_by_test_id("stMain").locator("input[type=file]").first.set_input_files(payloads)
    settle(page)


def test_documents_are_searched_kept_and_removed(page, app):
    visit(page, app)
    press(page, "Documents")
    enter(page, "Question", "Who repaired the lighthouse?")
    drop(page, {"village.pdf": VILLAGE, "scan.pdf": pdf(SCAN)})
    stages = page.locator(".stages")
    expect(stages).to_contain_text("from village.pdf, page 2")
    expect(stages.locator("p mark")).to_have_text("Orla Venn")
    expect(page.get_by_text("scan.pdf is a scanned PDF")).to_be_visible()

    press(page, "Retrieval")
    pick(page, "Picked by", "The sentence selector")
    expect(stages).to_contain_text("Best sentence")
    page.reload()
    expect(stages).to_contain_text("Best sentence")

    press(page, "Files (2)")
    press(page, "Remove village.pdf")
    expect(stages).to_have_count(0)
    press(page, "Undo")
    expect(stages).to_contain_text("from village.pdf, page 2")
