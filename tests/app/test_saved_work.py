"""A visitor's work on disk: old formats, a full disk, cleaning up, and the cookie that opens it."""

import errno
import hashlib
import os
import shutil
from pathlib import Path
from unittest.mock import patch

import pytest
from streamlit.testing.v1 import AppTest

from mrc_app.state.workspace import MOST_FILES, Workspace
from mrc_core.files.paths import bundled
from mrc_core.serving.cookies import cookie_name, token_in
from mrc_core.serving.links import Scene

V1 = Path(__file__).parents[1] / "fixtures" / "v1"
TOKEN = "ab" * 24


@pytest.fixture
def disk(tmp_path, monkeypatch):
    monkeypatch.setenv("MRC_HOME", str(tmp_path))
    return Workspace(TOKEN)


def opened(link=None):
    page = AppTest.from_file(str(bundled("demo") / "app.py"), default_timeout=120)
    page.session_state["token"] = TOKEN
    if link:
        page.query_params["scene"] = link
    return page.run()


def values(page, *keys):
    assert not page.exception and not page.error
    return [page.session_state[key] for key in keys]


def test_work_saved_by_the_first_version_opens_whole(disk):
    shutil.copytree(V1 / "work", disk.folder)
    page = opened()
    assert values(page, "question", "reader", "minimal", "rule", "view") == [
        "Who built the barn?",
        "ruminating",
        True,
        "tfidf",
        "spans",
    ]
    assert disk.history("reading")[1]["question"] == "Who steered the ferry?"
    page.switch_page("views/match.py").run()
    assert values(page, "text_a", "what-if-match") == ["Is the barn red?", "break"]
    assert page.session_state["offered"].trace.model == "keyword-bert"
    page.switch_page("views/learn.py").run()
    assert values(page, "lesson", "step") == ["mv-lstm", "interaction"]
    [(name, digest, _)] = values(page, "corpus-file")
    assert name == "topics.csv" and disk.file(digest).startswith(b"domain,text\nfarm,")
    page.session_state["language"] = "zh"  # as its visitor left Rank
    page.switch_page("views/rank.py").run()
    assert values(page, "rank-view", "rank_question") == [
        "interaction-3",
        "中国最长的河流是哪一条？",
    ]


@pytest.mark.parametrize("name", ["link-chinese-rank.txt", "link-chinese-view.txt"])
def test_a_link_from_the_chinese_page_opens_on_its_slice(disk, name):
    page = opened((V1 / name).read_text().strip())
    assert values(page, "rank-view", "own-candidate") == ["interaction-3", 1]


def test_a_link_to_the_keywords_page_opens_that_part_of_match(disk):
    page = opened(Scene("keywords", {"corpus": "Chinese example", "diff-idf": 2.0}).code())
    assert values(page, "match-view", "corpus", "diff-idf") == ["keywords", "zh", 2.0]


def test_the_page_warns_until_the_disk_has_room_and_then_saves_everything(disk):
    def warnings():
        return [warning.value for warning in page.warning if "not being saved" in warning.value]

    page = opened()
    with patch("os.replace", side_effect=OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))):
        page.text_area(key="passage").set_value("Noor steered the ferry.").run()
        assert len(warnings()) == 1
        page.run()
        assert len(warnings()) == 1 and disk.history("reading") == []
    page.run()
    assert warnings() == []
    assert disk.latest_tab()["passage"] == "Noor steered the ferry."
    assert disk.history("reading")[0]["passage"] == "Noor steered the ferry."


def test_a_file_that_any_tab_uses_outlives_newer_ones(disk):
    names = [hashlib.sha256(bytes([number])).hexdigest() for number in range(MOST_FILES + 10)]
    disk.save_tab("a" * 16, {"documents": [["bees.txt", names[0], ""]]})
    for age, name in enumerate(names):
        disk.save_file(name, b"text", in_use={"corpus-file": ["topics.csv", names[1], ""]})
        os.utime(disk.folder / "files" / name, (age, age))
    assert [name for name in names if disk.file(name)] == names[:2] + names[-MOST_FILES - 1 :]


def test_each_data_folder_has_its_own_cookie_and_the_first_one_still_opens(disk, monkeypatch):
    first = cookie_name()
    assert token_in({first: TOKEN, "mrc_visitor": "c" * 48}) == TOKEN
    monkeypatch.setenv("MRC_HOME", str(disk.folder))
    assert token_in({first: TOKEN}) is None
    assert token_in({"mrc_visitor": TOKEN, cookie_name(): "../etc"}) == TOKEN
