import json
import math
import shutil

import pytest
import torch
from safetensors.torch import load_file

import mrc_core
from mrc_core.cli import main
from mrc_core.data.questions import load_questions
from mrc_core.figures.views import views_of
from mrc_core.models.parts.checkpoint import load_tensors
from mrc_core.training import loop
from mrc_core.training.matching import fit_platt
from mrc_core.training.muon import orthogonalise
from mrc_core.training.reading import span_examples
from mrc_core.training.selecting import sentence_examples
from samples import save_tiny_bert, write_lines, write_questions

ASKED = ("Who built the barn?", "Rain fell on day 99. The barn was built by Cleo. Geese left.")


@pytest.fixture
def train(tmp_path, capsys):
    """Runs `mrc train`; gives its JSON result, or its message if it refuses."""
    questions = write_questions(tmp_path / "questions.jsonl")

    def run(model, out, *flags, file=questions):
        common = ["--train", file, "--dev", file, "--out", tmp_path / out, "--batch-size", 4]
        status = main([str(word) for word in ["train", model, *common, *flags, "--json"]])
        printed = capsys.readouterr()
        return json.loads(printed.out) if status == 0 else printed.err

    return run


def test_bidaf_learns_and_its_folder_loads_anywhere(train, tmp_path):
    assert train("bidaf", "a", "--hidden", 8, "--epochs", 12, "--dev-checks", 1)["dev"]["f1"] == 100
    moved = shutil.move(tmp_path / "a", tmp_path / "elsewhere")
    assert mrc_core.load(moved).predict(*ASKED).text == "Cleo"


@pytest.mark.parametrize("call", ["ruminating", "s-reader", "selector --pointers 0.5", "mv-lstm"])
def test_a_word_model_gets_the_same_gradient_in_bfloat16(train, tmp_path, call):
    """The steps are not compared: Muon and Adam scale rounding errors up to a full step."""
    model, *flags = call.split()
    flags += ["--hidden", 8, "--dropout", 0, "--epochs", 0.01, "--dev-limit", 2, "--dev-checks", 1]

    def first_gradient(out, *precision):
        assert train(model, out, *flags, *precision)["steps"] == 1
        state = sorted(load_file(tmp_path / out / loop.STATE).items())
        return torch.cat([v.ravel() for name, v in state if name.endswith(("momentum", "exp_avg"))])

    exact, rough = first_gradient("exact"), first_gradient("rough", "--bfloat16")
    assert (rough - exact).norm() < 0.2 * exact.norm()


@pytest.mark.slow
def test_snapshots_load_and_leave_the_run_as_it_was(train, tmp_path):
    flags = ("--hidden", 8, "--epochs", 2, "--random-start", "--dev-checks", 1)
    train("bidaf", "kept", *flags, "--snapshots", 4)
    train("bidaf", "plain", *flags)
    stages = sorted((tmp_path / "kept").glob("step-*"))
    assert [stage.name for stage in stages] == ["step-00", "step-03", "step-06", "step-12"]
    assert len({mrc_core.load(stage).weights for stage in stages}) == 4
    assert mrc_core.load(tmp_path / "kept").weights == mrc_core.load(tmp_path / "plain").weights


@pytest.mark.parametrize("model", ["bidaf", "keyword-bert"])
@pytest.mark.slow
def test_a_resumed_run_equals_an_unbroken_one(train, tmp_path, monkeypatch, model):
    flags, file = ["--hidden", 4, "--epochs", 2], tmp_path / "questions.jsonl"
    if model == "keyword-bert":
        rows = [
            {"text_a": f"rope {i}", "text_b": f"crate {i % 2}", "label": i % 2} for i in range(24)
        ]
        file = write_lines(tmp_path / "pairs.jsonl", rows)
        flags = [
            "--backbone",
            save_tiny_bert(tmp_path / "bert", head=False),
            "--frozen-layers",
            1,
            "--epochs",
            2,
        ]
    train(model, "whole", *flags, file=file)
    step = loop.Run._step

    def dying(run, examples):
        if run.step == 7:
            raise KeyboardInterrupt
        return step(run, examples)

    with monkeypatch.context() as patch:
        patch.setattr(loop.Run, "_step", dying)
        train(model, "broken", *flags, file=file)
    assert mrc_core.load(tmp_path / "broken").weights != mrc_core.load(tmp_path / "whole").weights
    assert "Add --resume" in train(model, "broken", *flags, file=file)
    assert "another seed" in train(model, "broken", *flags, "--resume", "--seed", 1, file=file)
    assert train(model, "broken", *flags, "--resume", file=file)["examples_seen"] == 48
    whole, resumed = (
        load_tensors(tmp_path / run / "model.safetensors")[0] for run in ("whole", "broken")
    )
    torch.testing.assert_close(resumed, whole, atol=1e-3, rtol=0)


@pytest.mark.parametrize("header", ["", "3 4\n"], ids=["glove", "word2vec"])
def test_own_vectors(train, tmp_path, header):
    (tmp_path / "v.txt").write_text(header + "built 1 0 0 0 \nmill 0 3 4 0\n. . . 0 0 0 1\n")
    train("bidaf", "a", "--vectors", tmp_path / "v.txt", "--hidden", 4, "--epochs", 1)
    vectors = mrc_core.load(tmp_path / "a").vectors
    assert vectors.lookup(["Mill", "barn"]).ravel() == pytest.approx(
        [0, 3, 4, 0, 0, 0, 0, 0], abs=0.01
    )


def test_mv_lstm_trains_on_a_reading_file(train, tmp_path):
    assert (
        train("mv-lstm-bilinear", "a", "--k", 2, "--hidden", 8, "--epochs", 12, "--dev-checks", 1)[
            "dev"
        ]["map"]
        > 50
    )
    assert mrc_core.load(tmp_path / "a").trace("Who?", "Ada")["pooled"].values.shape == (1, 2)


def test_plain_bert_of_fewer_layers_with_calibration(train, tmp_path):
    rows = [{"text_a": "rope", "text_b": "crate " * (i + 1), "label": i % 2} for i in range(8)]
    file = write_lines(tmp_path / "pairs.jsonl", rows)
    flags = [
        "--backbone",
        save_tiny_bert(tmp_path / "bert", head=False),
        "--layers",
        1,
        "--no-keyword-layer",
    ]
    train("keyword-bert", "raw", *flags, file=file)
    train("keyword-bert", "fitted", *flags, "--calibrate", file, file=file)
    slope, offset = json.loads((tmp_path / "fitted/config.json").read_text())["training"][
        "calibration"
    ]
    raw, fitted = (
        mrc_core.load(tmp_path / name).trace("rope", "crate") for name in ("raw", "fitted")
    )
    assert list(fitted) == ["last_attention"] and list(views_of(fitted)) == ["attention"]
    before, after = torch.tensor([raw.prediction.score, fitted.prediction.score]).logit().tolist()
    assert before != pytest.approx(after, abs=0.01)
    assert after == pytest.approx(slope * before + offset, abs=0.01)


def test_platt_scaling_recovers_the_true_rates():
    # A margin of 3 is right 3 times in 4, and one of -1 once in 4: logits of ln 3 and -ln 3.
    margins, labels = torch.tensor([3.0] * 4 + [-1.0] * 4), torch.tensor([1, 1, 1, 0, 1, 0, 0, 0])
    assert fit_platt(margins, labels) == pytest.approx(
        (math.log(3) / 2, -math.log(3) / 2), abs=0.01
    )


def test_ruminating_starts_from_bidaf(train, tmp_path):
    train("ruminating", "a", "--init", "bidaf", "--epochs", 0.2, "--learning-rate", 1e-9)
    started, source = (mrc_core.load(name).trace(*ASKED) for name in (tmp_path / "a", "bidaf"))
    assert started["c2q"].values == pytest.approx(source["c2q"].values, abs=1e-3)
    assert started["start"].values.argmax() == source["start"].values.argmax()


@pytest.mark.slow
def test_the_selectors_three_techniques(train, tmp_path):
    train("s-reader", "s", "--oracle", "--hidden", 8, "--epochs", 8, "--dev-checks", 1)
    techniques = ["--transfer", tmp_path / "s", "--modify", tmp_path / "s"]
    assert (
        train("selector", "all", *techniques, "--epochs", 8, "--dev-checks", 1)["dev"]["top1"]
        == 100
    )
    train(
        "selector", "still", *techniques, "--no-normalise", "--epochs", 0.2, "--learning-rate", 1e-9
    )
    source, still = (mrc_core.load(tmp_path / name) for name in ("s", "still"))
    torch.testing.assert_close(
        still.network.encoder.state_dict(), source.network.encoder.state_dict(), atol=1e-3, rtol=0
    )
    totals = [
        sum(s.score for s in mrc_core.load(tmp_path / n).predict(*ASKED).sentences)
        for n in ("all", "still")
    ]
    assert totals[0] == pytest.approx(1) != totals[1]
    examples = sentence_examples(
        load_questions(tmp_path / "questions.jsonl").examples[:2], failed={1}
    )
    assert [example.labels for example in examples] == [(False, True, False), (False,) * 3]


def test_a_selectors_threshold_is_fitted_to_spare_answerable_questions(train, tmp_path):
    # The shipped selector sees no answer here, so only a raised threshold lets these through.
    rows = [
        {"context": f"Geese left {day}. Rain fell.", "question": "Who won?", "answer": "Geese"}
        for day in ("early", "late", "today", "again")
    ]
    held_out = write_lines(tmp_path / "held-out.jsonl", rows)
    flags = [
        "--init",
        "selector",
        "--epochs",
        0.1,
        "--learning-rate",
        1e-9,
        "--calibrate",
        held_out,
    ]
    assert "needs --unanswerable" in train("selector", "a", *flags)
    train("selector", "a", *flags, "--unanswerable", 0.1)
    selector = mrc_core.load(tmp_path / "a")
    found = [selector.predict(row["question"], row["context"]) for row in rows]
    assert min(prediction.no_sentence_score for prediction in found) > 0.5
    assert sum(prediction.abstains for prediction in found) <= 1


@pytest.mark.parametrize("oracle", [False, True])
def test_gold_positions_follow_a_cut(tmp_path, oracle):
    row = {
        "context": "Rain fell. " * 200 + "Then Orla Venn came. " + "Geese left. " * 200,
        "question": "Who?",
        "answer": "Orla Venn",
    }
    [example] = span_examples(
        load_questions(write_lines(tmp_path / "f.jsonl", [row])).examples, oracle
    )
    assert example.context[example.first : example.last + 1] == ("Orla", "Venn")
    assert len(example.context) == (5 if oracle else 300)


def test_refusals(train, tmp_path):
    (tmp_path / "v.txt").write_text("a 1 2\nb 1 x\n")
    assert "line 2" in train("bidaf", "a", "--vectors", tmp_path / "v.txt")
    assert "device 'abacus'" in train("bidaf", "a", "--device", "abacus")
    assert "--transfer is for selector" in train("bidaf", "a", "--transfer", "x")
    assert "layers differ" in train("bidaf", "a", "--init", "ruminating")
    assert "s-reader" in train("selector", "a", "--transfer", "bidaf")
    assert "Cannot write" in train("bidaf", "v.txt/a")


def test_muon_evens_out_singular_values():
    torch.manual_seed(0)
    values = torch.linalg.svdvals(orthogonalise(torch.randn(2, 20, 6) * torch.logspace(0, 1, 6)))
    assert values.min() > 0.6 and values.max() < 1.25
