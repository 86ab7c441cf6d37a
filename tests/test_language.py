"""Translation, and the catalogues' agreement with the source."""

import ast
import pickle
from concurrent.futures import ThreadPoolExecutor
from string import Formatter

import pytest

from mrc_core import InputError
from mrc_core.language import Message, current_language, speaking, translate, translations
from update_catalogues import CALLS, ROOT, SOURCES, catalogue_of, entries_of, sentences_of

NAMES = [name for name in SOURCES if name]


def placeholders(template):
    if "{" not in template:
        return set()
    return {part[1:] for part in Formatter().parse(template) if part[1] is not None}


@pytest.mark.parametrize("name", NAMES)
def test_every_sentence_is_translated_with_its_placeholders(name):
    entries = entries_of(name)
    assert set(entries) == set(sentences_of(name)), "run scripts/update_catalogues.py"
    assert [english for english, chinese in entries.items() if not chinese] == []
    assert [e for e, chinese in entries.items() if placeholders(e) != placeholders(chinese)] == []


def test_a_sentence_has_one_translation():
    merged = translations("zh")
    entries = [entry for name in NAMES for entry in entries_of(name).items()]
    assert [(e, chinese, merged[e]) for e, chinese in entries if merged[e] != chinese] == []


@pytest.mark.parametrize("name", NAMES)
def test_no_sentence_is_filled_in_before_it_is_translated(name):
    filled = []
    for path in [*ROOT.glob("mrc_core/**/*.py"), *ROOT.glob("demo/**/*.py")]:
        if catalogue_of(path) != name:
            continue
        for node in ast.walk(ast.parse(path.read_text("utf-8"))):
            if isinstance(node, ast.Call) and (places := CALLS.get(ast.unparse(node.func))):
                template = node.args[places[0] - 1]
                if isinstance(template, ast.JoinedStr | ast.BinOp | ast.IfExp):
                    filled.append(f"{path.relative_to(ROOT)}:{node.lineno}")
    assert filled == []


def test_a_message_is_english_until_it_is_shown_and_leaves_the_users_words(monkeypatch):
    monkeypatch.setitem(translations("zh"), "{part} holds {word}.", "{part}含有{word}。")
    monkeypatch.setitem(translations("zh"), "The bell", "钟")
    error = InputError("{part} holds {word}.", part=Message("The bell"), word="The bell")
    with speaking("zh"):
        assert str(error) == "The bell holds The bell."
        assert translate(pickle.loads(pickle.dumps(error))) == "钟含有The bell。"
    assert translate(error) == "The bell holds The bell."


def test_each_thread_has_its_own_language():
    with speaking("zh"), ThreadPoolExecutor(1) as other:
        assert (current_language(), other.submit(current_language).result()) == ("zh", "en")
