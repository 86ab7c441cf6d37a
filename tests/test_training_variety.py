"""What training adds to a file: stretches, questions with no answer, made-up ones, and Chinese."""

import random

import numpy as np
import pytest
import torch

from mrc_core.data.answers import Gold
from mrc_core.data.examples import Question
from mrc_core.errors import InputError
from mrc_core.models.bidaf import Pointers
from mrc_core.text import covering, tokenize
from mrc_core.training import graft
from mrc_core.training.careless import careless_question
from mrc_core.training.distractors import Distractors
from mrc_core.training.passages import Variety, passages_of, searchable
from mrc_core.training.plain import plain_questions
from mrc_core.training.reading import expected_f1
from mrc_core.training.word_models import GRAMMARS

BUILDERS = {"mill": "Ada", "barn": "Bram", "tower": "Cleo", "bridge": "Ada"}


def asked_about(thing, builder):
    context = f"Rain fell. Geese left. The {thing} was built by {builder}. Snow came. Ice went."
    gold = Gold(builder, context.index(builder))
    return Question(
        row=0,
        id=thing,
        title="Orm",
        context=context,
        question=f"Who built the {thing}?",
        golds=(gold,),
    )


@pytest.fixture
def passages():
    return passages_of([asked_about(*built) for built in BUILDERS.items()])


@pytest.mark.parametrize("seed", range(5))
def test_a_stretch_keeps_each_answer_and_a_lent_question_has_none(passages, seed):
    drawn = list(Variety(stretches=1, unanswerable=1).draw(passages, 300, random.Random(seed)))
    assert len(drawn) == len(BUILDERS)
    for passage in drawn:
        assert len(passage.sentences) <= 3
        answered, lent = passage.asked
        answer = passage.words[answered.answer.start : answered.answer.stop]
        assert answer == (BUILDERS[answered.question[3]],)
        assert lent.answer is None
        assert searchable((BUILDERS[lent.question[3]],)) not in searchable(passage.words)


def test_careless_questions_lose_capitals_marks_and_letters():
    question = ("Who", "repaired", "it", "?")
    typed = [careless_question(question, random.Random(seed)) for seed in range(60)]
    assert ("who", "repaired", "it") in typed and question in typed
    slips = {words[1] for words in typed} - {"repaired"}
    assert slips and all(word[0] + word[-1] == "rd" for word in slips)


@pytest.mark.parametrize("language", GRAMMARS)
def test_a_made_up_answer_is_whole_words_of_its_passage(language):
    questions = list(plain_questions(GRAMMARS[language], 300, seed=0))
    assert questions == list(plain_questions(GRAMMARS[language], 300, seed=0))
    answered = [item for item in questions if item.golds]
    assert len(answered) > 200
    for item in answered:
        tokens = tokenize(item.context)
        words = covering(tokens, *item.gold_ranges[0])
        assert item.context[tokens[words[0]].start : tokens[words[-1]].end] == item.golds[0].text
        assert "{" not in item.context + item.question


def test_a_distractor_is_about_something_else(passages):
    distractors, rng = Distractors(passages), random.Random(0)
    sentence = distractors.sentence(("Who", "built", "the", "old", "mill", "in", "1820", "?"), rng)
    assert {"destroyed", "mill"} < set(sentence) and {"Who", "old", "1820", "?"}.isdisjoint(
        sentence
    )
    assert set(sentence) & set(BUILDERS.values())
    assert distractors.sentence(("Who", "did", "it", "?"), rng) is None


def test_expected_f1_weighs_each_span_by_its_probability():
    start = torch.tensor([[0.5, 0.5, 0.0, 0.0]]).log()
    end = torch.tensor([[0.0, 0.0, 1.0, 0.0]]).log()
    gold_first, gold_last = torch.tensor([1]), torch.tensor([2])
    f1 = expected_f1(Pointers(start, end, torch.zeros(())), gold_first, gold_last, span_limit=3)
    assert f1.item() == pytest.approx(0.5 * 0.8 + 0.5 * 1)


def test_a_grafted_character_lands_beside_its_english_word(monkeypatch):
    rng = np.random.default_rng(0)
    words = ["dog", "buy", *(f"word{a}{b}" for a in "abcdefgh" for b in "abcdefgh")]
    table = rng.normal(size=(len(words) + 1, 12)).astype(np.float32)
    rotation, _ = np.linalg.qr(rng.normal(size=(12, 12)))
    foreign = dict(zip(words, table @ rotation, strict=False))
    for character, word in zip("狗买一二三四五六七八九十", words, strict=False):
        foreign[character] = foreign[word] + 3  # another script lies apart from English
    monkeypatch.setattr(graft, "_source_rows", lambda source: foreign)
    vocabulary, grafted = graft.grafted([*words, ","], table, "multilingual")
    rows = dict(zip(vocabulary, grafted, strict=True))
    np.testing.assert_array_equal(grafted[: len(table)], table)
    for character, word in (("狗", "dog"), ("买", "buy")):
        assert words[np.linalg.norm(table[:-1] - rows[character], axis=1).argmin()] == word
    np.testing.assert_array_equal(rows["買"], rows["买"])
    np.testing.assert_array_equal(rows["，"], rows[","])
    with pytest.raises(InputError, match="knows English and Chinese"):
        graft.grafted(["other"], table[:1], "multilingual")
