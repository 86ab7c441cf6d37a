"""The everyday text in training_data/, and the scripts that turn it into training files."""

import importlib
import random
from pathlib import Path

import pytest

SCRIPTS = Path(__file__).parents[1] / "scripts"


@pytest.fixture
def script(monkeypatch):
    monkeypatch.syspath_prepend(SCRIPTS)
    return importlib.import_module


def test_a_frames_label_follows_from_what_was_changed(script):
    pairs = script("everyday.pairs")
    block = ["{a} beats {b}", "~ {a} meets {b}", "= cat/kitty; dog; hen"]

    def meaning(text):
        first, verb, second = text.replace("kitty", "cat").split()
        return verb, (first, second) if verb == "beats" else {first, second}

    made = list(pairs.frame_pairs([block], 300, random.Random(0)))
    assert {(label, kind) for *_, label, kind in made} >= {(0, "order"), (1, "order"), (0, "word")}
    for first, second, label, _ in made:
        assert label == (meaning(first) == meaning(second))


@pytest.mark.parametrize("language", ["en", "zh"])
def test_every_answer_is_in_its_passage_also_in_the_varied_copies(script, language):
    blocks, reading = script("everyday.blocks"), script("everyday.reading")
    written = [blocks.read_blocks(part, "reading", language) for part in ("train", "test")]
    texts = [reading.Text.of(block) for part in written for block in part]
    thesaurus = script("everyday.pairs").Thesaurus([])
    copies = list(reading.varied(texts, 2, thesaurus, random.Random(0)))[len(texts) :]

    def answered(some):
        return [(text, answers) for text in some for _, answers in text.questions if answers]

    assert all(answers[0] in text.passage for text, answers in answered(texts + copies))
    assert len(answered(copies)) < 0.95 * len(answered(texts))  # some lost their clause


def test_examples_and_test_pairs_are_kept_out_of_training(script):
    plain = ("Is tea hot?", "Is tea warm?", 1, "synonym")
    shown = ("what factors affect china's gdp", "Is tea hot?", 0, "public")
    tested = ("Is tea hot?", "Who wrote Dracula?", 0, "public")
    alike = ("怎么扫码付款", "如何付款", 0, "public")
    assert script("prepare_everyday").unseen([shown, plain, tested, alike], "en") == [plain]
