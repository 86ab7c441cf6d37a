"""Who may use which model, checked without opening a port to the network."""

import tomllib
from unittest.mock import patch

import pytest
from streamlit.testing.v1 import AppTest

from mrc_core.files.paths import bundled
from mrc_core.predictors.catalog import SHIPPED, task_of
from mrc_core.serving import is_host, is_loopback


def visit():
    from mrc_app.widgets import models

    models.st.text("|".join(models.offered("reading")))
    try:
        models.st.text(models.open_model(models.st.session_state["typed"], "reading").name)
    except ValueError as error:
        models.st.text(str(error))


def texts_for(address, typed):
    with patch("streamlit.get_option", {"server.address": address}.get):
        app = AppTest.from_function(visit, default_timeout=120)
        app.session_state["typed"] = typed
        return [text.value for text in app.run().text]


def test_beyond_loopback_only_the_hosts_list(tiny_qa, monkeypatch):
    shipped = "|".join(name for name in SHIPPED if task_of(name) == "reading")
    refusal = "This server offers only the models in the list."
    assert texts_for("0.0.0.0", tiny_qa) == [shipped, refusal]
    monkeypatch.setenv("MRC_MODELS", tiny_qa)
    assert texts_for("0.0.0.0", tiny_qa) == [f"{shipped}|{tiny_qa}", tiny_qa]


def test_on_loopback_any_model(tiny_qa):
    offered, opened = texts_for("127.0.0.1", tiny_qa.removeprefix("hf:"))
    assert "hf:deepset/roberta-base-squad2" in offered and opened == tiny_qa


def test_the_default_is_loopback_and_silent():
    config = tomllib.loads((bundled("demo") / ".streamlit/config.toml").read_text())
    assert is_loopback(config["server"]["address"]) and not config["browser"]["gatherUsageStats"]
    assert not any(map(is_loopback, [None, "", "0.0.0.0", "::", "example.org"]))


@pytest.mark.parametrize(
    ("headers", "host"),
    [
        ({"Host": "127.0.0.1:8501"}, True),
        ({"Host": "[::1]:8501"}, True),
        ({"Host": "localhost"}, True),
        ({"Host": "class.example.org"}, False),
        ({"Host": "[broken"}, False),
        ({"Host": "127.0.0.1:8501", "X-Forwarded-For": "192.0.2.7"}, False),
    ],
)
def test_a_relayed_visitor_is_a_guest(headers, host, monkeypatch):
    assert is_host("127.0.0.1", headers) == host
    monkeypatch.setenv("MRC_SHARED", "1")
    assert not is_host("127.0.0.1", headers)


def read_with_two_threads():
    from unittest.mock import patch

    import torch

    import mrc_core
    from mrc_app.widgets import models

    reader, threads = mrc_core.load("bidaf"), []

    def run(*queries, plain_run=reader.run, **options):
        threads.append(torch.get_num_threads())
        return plain_run(*queries, **options)

    usual = torch.get_num_threads()
    torch.set_num_threads(2)
    with patch.object(reader, "run", run):
        for repeats in (1, 1_000):
            models.read("bidaf", "Who counts threads?", "The weaver counts threads. " * repeats)
    torch.set_num_threads(usual)
    models.st.text(threads)


def test_only_a_short_request_is_held_to_one_thread():
    app = AppTest.from_function(read_with_two_threads, default_timeout=120).run()
    assert [text.value for text in app.text] == ["[1, 2]"]
