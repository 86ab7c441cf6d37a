"""A class, and things going wrong: each fault gives one message, and the rest still works."""

import errno
import os
import shutil
import socket
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from unittest.mock import patch

import pytest
from streamlit.testing.v1 import AppTest

import mrc_core
from browsing import free_port, serving
from clients import Client
from headless import shown_trace
from mrc_core.cli import main
from mrc_core.files.paths import bundled
from mrc_core.serving.links import Scene
from samples import CRATES, MILL

DEMO = [sys.executable, "-m", "mrc_core", "demo"]


def opened(scene=None):
    page = AppTest.from_file(str(bundled("demo") / "app.py"), default_timeout=120)
    if scene:
        page.query_params["scene"] = scene
    return page.run()


@pytest.mark.slow
def test_visitors_who_ask_together_each_get_their_own(app):
    def visit(number):
        passage = f"{MILL[1]} The key is under stone {number}."
        with Client(app) as client:
            client.run({"Question": CRATES[0], "Passage": passage})
            return passage, client.faults, client.prose["answers"][0]["options"][0]

    with ThreadPoolExecutor(12) as pool:
        for passage, faults, (text, score) in pool.map(visit, range(12)):
            best = mrc_core.load("bidaf").predict(CRATES[0], passage).answers[0]
            assert (faults, text, score) == ([], best.text, pytest.approx(best.score, abs=1e-5))


def test_a_relayed_visitor_cannot_name_a_folder(app):
    with Client(app, {"X-Forwarded-For": "192.0.2.7"}) as guest, Client(app) as host:
        assert [
            own.accept_new_options
            for c in (guest, host)
            for own in c.of("selectbox")
            if own.label == "Model"
        ] == [False, True]
        assert not any(
            "deepset" in option for own in guest.of("selectbox") for option in own.options
        )


def test_identical_requests_and_other_views_cost_no_second_call():
    reader = mrc_core.load("bidaf")
    link = Scene("read", {"question": "Who sang, once?", "passage": MILL[1]}).code()
    with patch.object(reader, "run", wraps=reader.run) as run:
        first, second = opened(link), opened(link)
        second.session_state["view"] = "spans"
        assert shown_trace(first).prediction.answers
        assert "Starts at" in second.run().get("plotly_chart")[0].proto.spec
    assert run.call_count == 1


def test_a_link_cannot_name_a_folder_or_break_a_widget(tiny_qa):
    odd = {
        "reader": tiny_qa,
        "keep": 99,
        "minimal": "yes",
        "threshold": True,
        "token": "x",
        "view": "None",
    }
    page = opened(Scene("read", odd, ("off:nothing",)).code())
    assert [shown_trace(page).model, len(page.error), len(page.exception)] == ["bidaf", 1, 0]
    assert page.session_state["token"] != "x"
    page = opened(Scene("read", {"question": "Who?"}).code()[:-9])
    assert "cut short" in page.error[0].value and shown_trace(page).model == "bidaf"


@pytest.mark.slow
def test_cut_weights_an_unreachable_hub_and_an_unwritable_folder(tmp_path):
    folder = shutil.copytree(Path(__file__).parent.parent / "fixtures/v1/model", tmp_path / "model")
    (folder / "model.safetensors").write_bytes((folder / "model.safetensors").read_bytes()[:5_000])
    (tmp_path / "file").write_text("A folder cannot be made in a file, even by root.")
    closed = {
        "HF_ENDPOINT": f"http://127.0.0.1:{free_port()}",
        "NO_PROXY": "127.0.0.1",
        "HF_HUB_OFFLINE": "0",
    }
    places = {"HF_HOME": str(tmp_path / "hub"), "MRC_HOME": str(tmp_path / "file" / "home")}
    with serving(DEMO, **closed, **places) as url, Client(url) as client:
        for model, message in (
            (str(folder), "cut short"),
            ("hf:deepset/roberta-base-squad2", "cannot be reached"),
        ):
            client.run({"Model": model})
            [fault] = client.faults
            assert message in fault
        client.run({"Model": "bidaf"})
        assert not client.faults and client.prose["answers"]
        client.go_to("Errors")
        warnings = " ".join(alert.body for alert in client.of("alert"))
        assert "MRC\\_HOME" in warnings and "not being saved" in warnings and not client.faults


def test_a_full_disk_keeps_the_note_in_its_box():
    from mrc_core.analysis.store.analyses import Store

    page = opened().switch_page("views/errors.py").run()
    full = mrc_core.InputError("Cannot save to the data folder (database or disk is full).")
    with patch.object(Store, "change_note", side_effect=full):
        [box] = (own for own in page.text_input if own.label == "Note")
        box.set_value("do not lose this").run()
    assert ["disk is full" in own.value for own in page.error] == [True]
    assert page.run().text_input(key=box.key).value == "do not lose this"
    next(own for own in page.button if own.label == "Save the note again").click().run()
    assert not page.error and not page.session_state["unsaved-notes"]


def test_a_full_disk_leaves_an_export_as_it_was(tmp_path, capsys):
    (tmp_path / "t.json").write_text("old")
    with patch("os.replace", side_effect=OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))):
        assert (
            main(["ask", "--question=a", "--context=b", "--trace", str(tmp_path / "t.json")]) == 2
        )
    assert (
        "Free some space" in capsys.readouterr().err and (tmp_path / "t.json").read_text() == "old"
    )


def test_a_taken_port(capsys):
    with socket.create_server(("127.0.0.1", 0)) as listener:
        assert main(["demo", "--port", str(listener.getsockname()[1])]) == 2
    assert "Choose another with --port" in capsys.readouterr().err


@pytest.mark.slow
def test_heavy_work_says_that_it_waits_and_can_be_cancelled(app):
    with Client(app) as first, Client(app) as second:
        passage = " ".join([CRATES[1]] * 30)  # near the limit, so that no machine finishes first
        for client, size in ((first, 39), (second, 38)):
            client.send(
                {"Question": " ".join(f"why{i}" for i in range(3 * size)), "Passage": passage}
            )
            client.receive(
                until=lambda kind, element: kind == "button" and element.label == "Cancel"
            )
        assert any("Waiting for the server" in text for text in first.progress + second.progress)
        with Client(app) as third:
            assert third.prose["answers"][0]["options"][0][0] == "Southeast Asia"
        first.run({"Cancel": True})
        assert "Cancelled" in first.of("alert")[0].body and not first.faults
        second.run({"Cancel": True})
