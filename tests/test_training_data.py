"""The everyday text in training_data/, and the scripts that turn it into training files."""

import importlib
import json
import random
from pathlib import Path

import numpy as np
import pytest

from mrc_core.files.paths import bundled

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
    sample = random.Random(0).sample(texts, 500)
    thesaurus = script("everyday.pairs").Thesaurus([])
    copies = list(reading.varied(sample, 2, thesaurus, random.Random(0)))[len(sample) :]

    def answered(some):
        return [(text, answers) for text in some for _, answers in text.questions if answers]

    assert all(answers[0] in text.passage for text, answers in answered(texts + copies))
    assert len(answered(copies)) < 0.97 * len(answered(sample))  # some lost their clause


def test_a_line_of_contrasts_gives_two_pairs_of_each_label(script):
    made = list(script("everyday.pairs").contrast_pairs([["a | A | b | B"]], random.Random(0)))
    assert sorted(label for _, _, label, _ in made) == [0, 0, 1, 1]
    assert all(label == (first.lower() == second.lower()) for first, second, label, _ in made)


@pytest.mark.parametrize("language", ["en", "zh"])
def test_no_training_passage_is_like_an_example_or_a_test_passage(script, language):
    blocks, prepare = script("everyday.blocks"), script("prepare_everyday")
    examples = json.loads((bundled("assets") / "examples.json").read_text("utf-8"))["reading"]
    kept_out = [example["passage"] for example in examples.values()]
    kept_out += [block[0] for block in blocks.read_blocks("test", "reading", language)]
    width = 8 if language == "en" else 4

    def stretches(passage):
        letters = prepare.wording(passage)
        return {letters[start : start + width] for start in range(len(letters) - width + 1)}

    unseen = list(map(stretches, kept_out))
    for text in prepare.training_passages(language):
        trained = stretches(text.passage)
        assert all(len(trained & other) < 0.4 * len(other) for other in unseen), text.passage


def test_retrofitting_joins_synonyms_and_moves_nothing_else(script):
    first = dict(zip(["土豆", "洋芋", "番茄", "修", "修理"], np.eye(5), strict=True))
    same = {"土豆": ["洋芋"], "洋芋": ["土豆"], "修": ["修理"], "修理": ["修", "维修"]}
    moved = script("add_chinese_words").retrofitted(first, same)
    assert moved["土豆"] @ moved["洋芋"] > 0.9 and moved["修理"] @ first["修"] > 0.9
    assert moved["番茄"] @ first["番茄"] == moved["修"] @ first["修"] == 1


def test_examples_and_test_pairs_are_kept_out_of_training(script):
    plain = ("Is tea hot?", "Is tea warm?", 1, "synonym")
    shown = ("what factors affect china's gdp", "Is tea hot?", 0, "public")
    tested = ("Is tea hot?", "Who wrote Dracula?", 0, "public")
    alike = ("怎么扫码付款", "如何付款", 0, "public")
    assert script("prepare_everyday").unseen([shown, plain, tested, alike], "en") == [plain]
