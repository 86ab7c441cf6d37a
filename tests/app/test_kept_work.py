"""What a visitor types or uploads outlives the page, the connection and the server."""

import sys

import psutil
import pytest
from playwright.sync_api import expect

from browsing import (
    ask,
    box,
    enter,
    free_port,
    go_to,
    link,
    pick,
    press,
    serving,
    settle,
    upload,
    view,
    visit,
)
from clients import Client
from samples import MILL

pytestmark = pytest.mark.browser
OTHER = "The ferry to the island was steered by Noor Haddad for thirty years."


def reload(page):
    page.reload()
    expect(page.locator(".mrc-receipt")).to_be_attached()
    settle(page)


def test_a_reload_keeps_each_tabs_work_for_that_visitor_alone(page, app):
    visit(page, app)
    ask(page, *MILL)
    pick(page, "Model", "Ruminating")
    view(page, "Span grid")
    second = page.context.new_page()
    visit(second, app)
    expect(box(second, "Passage")).to_have_value(MILL[1])
    enter(second, "Passage", OTHER)
    box(page, "Question").fill("Typed, and never left?")
    received = []
    page.on("websocket", lambda socket: socket.on("framereceived", received.append))
    reload(page)
    assert any(MILL[1].encode() in frame for frame in received)
    assert not any(OTHER.encode() in frame for frame in received)
    expect(box(page, "Question")).to_have_value("Typed, and never left?")
    expect(box(page, "Passage")).to_have_value(MILL[1])
    expect(page.locator(".mrc-heading")).to_contain_text("Span grid")
    expect(page.get_by_role("combobox", name="Model")).to_have_value("Ruminating Reader")
    assert page.url == f"{app}/"
    with Client(app) as stranger:
        assert stranger.prose["answers"][0]["options"][0][0] == "Southeast Asia"


def test_a_restart_of_the_server_loses_nothing(page):
    """Not the text that a frozen server never stored, nor typing that was never submitted."""
    command, port = [sys.executable, "-m", "mrc_core", "demo"], free_port()
    with serving(command, port=port) as url:
        visit(page, url)
        visit(other := page.context.new_page(), url)
        enter(other, "Passage", OTHER)
        other.close()
        [server] = (child for child in psutil.Process().children() if str(port) in child.cmdline())
        server.suspend()
        box(page, "Question").fill(MILL[0])
        box(page, "Question").press("Enter")
        box(page, "Passage").fill(MILL[1])
        page.wait_for_function("sessionStorage['mrc-drafts'].includes('passage')")
        server.kill()
    with serving(command, port=port):
        page.wait_for_function("sessionStorage['mrc-drafts'] === '{}'")
        reload(page)
        expect(box(page, "Question")).to_have_value(MILL[0])
        expect(box(page, "Passage")).to_have_value(MILL[1])
        page.goto("about:blank")


def test_typing_survives_back_and_esc(page, app):
    visit(page, f"{app}/match")
    go_to(page, "Read")
    box(page, "Passage").fill(OTHER)
    page.go_back()
    settle(page)
    view(page, "Search a bank")
    press(page, "Question bank")
    box(page, "Questions, one on each line").fill("Which city is the capital of Peru?")
    page.keyboard.press("Escape")
    expect(page.locator(".st-key-results-0 button")).to_contain_text(["Peru"])
    go_to(page, "Read")
    expect(box(page, "Passage")).to_have_value(OTHER)


def test_a_file_in_a_chosen_encoding_replaces_no_text_for_good(page, app):
    visit(page, app)
    ask(page, *MILL)
    press(page, "Options")
    page.get_by_text("Take the passage from a file").click()
    data = "Renée opened the café in Besançon, près de la gare.".encode("cp1252")
    upload(page, "cafe.txt", data)
    expect(page.get_by_text("guessed: Windows-1252").first).to_be_visible()
    settle(page)
    pick(page, "Encoding of cafe.txt", "Windows-1251")
    expect(box(page, "Passage")).to_have_value(data.decode("cp1251"))
    page.keyboard.press("Escape")
    press(page, "History")
    earlier = page.get_by_test_id("stPopoverBody").get_by_role("button", name=MILL[1][:30])
    expect(earlier).to_have_count(1)
    page.get_by_role("button", name="Clear the history").dblclick(delay=60)
    expect(earlier).to_have_count(0)
    page.wait_for_timeout(800)  # a click sooner than this counts as part of the double one
    press(page, "Undo")
    page.wait_for_timeout(800)
    earlier.click()
    expect(box(page, "Passage")).to_have_value(MILL[1])


def test_a_link_opens_once_and_keeps_the_text_that_it_replaces(page, app):
    visit(page, app)
    enter(page, "Passage", OTHER)
    address = link(page)
    ask(page, *MILL)
    visit(page, address)
    expect(box(page, "Passage")).to_have_value(OTHER)
    enter(page, "Question", "Who steered?")
    reload(page)
    expect(box(page, "Question")).to_have_value("Who steered?")
    pick(page, "Example", f"Earlier: {MILL[0][:20]}")
    expect(box(page, "Passage")).to_have_value(MILL[1])


def test_a_suggestion_reaches_a_box_that_loads_after_the_next_run(page, app):
    """As on a phone with a slow line: the page runs again before the box is there."""
    held = []
    page.route("**/Multiselect.*.js", lambda route: held.append(route))
    page.goto(f"{app}/compare")
    expect(page.locator(".mrc-best")).to_have_count(2)
    page.get_by_role("button", name="Share").click()
    expect(page.get_by_text("A link to what you see")).to_be_visible()
    [script] = held
    script.continue_()
    expect(page.get_by_test_id("stMultiSelect")).to_contain_text("Ruminating Reader")
