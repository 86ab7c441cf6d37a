"""What comes with an answer: "no answer", the keyword layer's share, and the model's language."""

import copy
import json
from dataclasses import replace

import pytest
import torch

import mrc_core
from mrc_core import Task
from mrc_core.cli import main
from mrc_core.notices import code_of
from mrc_core.predictors.catalog import SHIPPED, default_model, language_of_model, task_of
from mrc_core.predictors.words.matcher import keyword_share
from mrc_core.predictors.words.recurrent import RecurrentReader
from samples import SINGAPORE

CHINESE = ("灯塔是谁建造的？", "这座灯塔是林月在一八七一年建造的。它是红色的。")


@pytest.fixture
def doubter(forget_registrations):
    """BiDAF's weights, with logits so low that "no answer" always wins."""
    bidaf = mrc_core.load("bidaf")
    network = copy.deepcopy(bidaf.network)
    network.config = replace(network.config, abstains=True)
    network.register_forward_hook(lambda _, __, p: replace(p, start=p.start - 50, end=p.end - 50))
    mrc_core.register("doubter", RecurrentReader("doubter", network, bidaf.vectors))
    return ["ask", "--model", "doubter", "--question", SINGAPORE[0], "--context", SINGAPORE[1]]


def test_no_answer_still_shows_the_best_guess(doubter, capsys):
    assert main(doubter) == 0
    first, second, *_ = capsys.readouterr().out.splitlines()
    assert "probably not in the passage" in first
    assert "Southeast Asia" in second
    for flag, abstains in (("--abstain", True), ("--no-abstain", False)):
        assert main([*doubter, flag, "--json"]) == 0
        result = json.loads(capsys.readouterr().out)
        assert result["abstains"] is abstains
        assert result["no_answer_score"] == pytest.approx(1)


def test_an_unusable_device_is_named(doubter, capsys):
    assert main([*doubter, "--device", "abacus"]) == 2
    assert "'abacus' cannot be used" in capsys.readouterr().err


@pytest.mark.parametrize(
    ("margin", "without", "share"), [(4, 3, 0.25), (-4, -1, 0.75), (2, 5, 0), (2, -1, 1), (0, 1, 0)]
)
def test_the_keyword_share(margin, without, share):
    assert keyword_share(margin, without) == share


def test_the_verdict_without_keywords_is_the_models_own(matcher):
    texts = ("How do I renew a passport?", "How do I renew a visa?")
    silenced = copy.copy(matcher)
    silenced.network = copy.deepcopy(matcher.network)
    silenced.network.keyword_layer.register_forward_hook(lambda _, __, out: torch.zeros_like(out))
    expected = silenced.predict(*texts).score
    assert matcher.predict(*texts).score_without_keywords == pytest.approx(expected, abs=1e-6)


@pytest.mark.parametrize("task", Task)
def test_the_default_model_reads_the_texts_script(task):
    languages = {language_of_model(name) for name in SHIPPED if task_of(name) is task}
    assert language_of_model(default_model(task, *SINGAPORE)) == "English"
    expected = "Chinese" if "Chinese" in languages else "English"
    assert language_of_model(default_model(task, *CHINESE)) == expected


@pytest.mark.parametrize("name", ["bidaf", "selector", "keyword-bert", "mv-lstm"])
def test_another_language_gets_a_notice(name):
    model = mrc_core.load(name)
    for texts, expected in ((CHINESE, True), (SINGAPORE, False)):
        codes = map(code_of, model.trace(*texts).prediction.notices)
        assert ("other-language" in codes) is expected
