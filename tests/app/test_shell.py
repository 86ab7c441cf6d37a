"""The tour, and what Share does with long texts and QR codes."""

import html

import numpy as np
import segno

from headless import click, html_of, labelled, link_of, new_visit, opened, shown_trace, sound
from mrc_core.serving.links import Scene
from samples import MILL

OWN = {"question": MILL[0], "passage": MILL[1], "reader": "ruminating", "view": "spans"}
EDIT = "off:q2c"


def to_the_last_stop(page):
    click(page, "Take the tour")
    assert (shown_trace(page).model, shown_trace(page).edits) == ("bidaf", ())
    for _ in range(3):
        click(page, "Go on")
    assert page.session_state["what-if-read"] == "matter"
    return page


def test_the_tour_leaves_the_page_as_it_found_it():
    page = opened("read", [EDIT], **OWN)
    before = link_of(page)
    assert link_of(click(to_the_last_stop(page), "End the tour")) == before


def test_a_text_typed_during_the_tour_stays_and_the_trial_ends():
    page = to_the_last_stop(new_visit())
    sound(page.text_area(key="passage").set_value(MILL[1]).run())
    scene = link_of(click(page, "End the tour"))
    assert scene.settings["passage"] == MILL[1] and "what-if-read" not in scene.settings
    assert scene.settings["view"] == "whole-model"


def test_a_text_too_long_for_a_link_goes_as_a_file():
    passage = " ".join(map(str, np.random.default_rng(0).integers(10**8, size=500)))
    page = new_visit(passage=passage, share=True)
    assert not page.code and labelled(page.get("download_button"), "Download it as a file")
    page = new_visit(share=True)
    file = ("scene.json", Scene("read", {"passage": passage}).to_bytes(), "application/json")
    sound(labelled(page.file_uploader, "Open a saved trace").set_value(file).run())
    assert page.text_area(key="passage").value == passage


def test_a_qr_code_opens_what_is_on_screen_at_the_typed_address():
    page = opened("read", **OWN)
    link = f"http://class.example:8501/?scene={link_of(page).code()}"
    page.session_state["share"] = True
    click(page, "Show a QR code")
    sound(
        labelled(page.text_input, "The app's address").set_value("http://class.example:8501").run()
    )
    image = segno.make_qr(link, error="L").svg_data_uri(light="white", omitsize=True)
    assert html.escape(image) in html_of(page)
