import json
import os
import shutil
import subprocess
import sys
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import numpy as np
import pytest
import torch
import transformers

import mrc_core
from conftest import unavailable
from mrc_core import InputError
from mrc_core.analysis.evaluate import evaluate
from mrc_core.figures.views import views_of
from mrc_core.predictors.catalog import CACHE_SIZE, is_loaded
from mrc_core.trace.attention import Heads, attention_to_answer, block, ranked_heads
from samples import CRATES, DISTILBERT, LIGHTHOUSE, ROBERTA, save_tiny_bert


def test_words_sum_the_pieces_of_plain_transformers(tiny_qa):
    reader = mrc_core.load(tiny_qa)
    inputs = transformers.AutoTokenizer.from_pretrained(tiny_qa[3:])(
        "the", "ab crate", return_tensors="pt"
    )
    output = reader.model(**inputs, output_attentions=True)  # [CLS] the [SEP] a ##b crate [SEP]
    trace = reader.trace("the", "ab crate")
    assert [t.text for t in trace["attention"].axes[2].tokens] == [
        "[CLS]",
        "the",
        "[SEP]",
        "ab",
        "crate",
        "[SEP]",
    ]
    a, b, crate = output.start_logits[0, 3:6].softmax(0).tolist()
    assert trace["start"].values == pytest.approx([a + b, crate], abs=1e-5)
    raw, merged = torch.cat(output.attentions).numpy(), trace["attention"].values
    np.testing.assert_allclose(merged[..., 1, 3], raw[..., 1, 3] + raw[..., 1, 4], atol=1e-5)
    np.testing.assert_allclose(merged[..., 3, 1], (raw[..., 3, 1] + raw[..., 4, 1]) / 2, atol=1e-5)


def test_blocks_rollout_and_ranking(tiny_qa):
    trace = mrc_core.load(tiny_qa).trace("the rope", "crate holds rope")
    attention = trace["attention"]
    one, values = Heads(1, 0).of(attention), attention.values
    assert (block(one, "context").values == values[1, 0, 4:7, 1:3]).all()
    assert (block(one, "question").values == values[1, 0, 1:3, 4:7].T).all()
    first, second = ((layer.mean(0) + np.eye(8)) / 2 for layer in values)
    np.testing.assert_allclose(Heads(rollout=True).of(attention).values, second @ first, atol=1e-6)
    np.testing.assert_allclose(Heads().of(attention).values, values.mean((0, 1)), atol=1e-6)
    holds = mrc_core.trace.results.Span("holds", 6, 11, 1.0)
    best, share = ranked_heads(attention_to_answer(attention, holds))[0]
    assert share == pytest.approx(values[:, :, 1:3, 5].mean(-1).max())
    assert share == pytest.approx(values[best.layer, best.head, 1:3, 5].mean())


def test_a_typed_marker_stays_text(tiny_qa):
    tokens = (
        mrc_core.load(tiny_qa)
        .trace("What [CLS]?", "The marker [SEP] ends it.")["attention"]
        .axes[2]
        .tokens
    )
    assert [token.text for token in tokens if token.part == "special"] == [
        "[CLS]",
        "[SEP]",
        "[SEP]",
    ]
    assert "SEP" in [token.text for token in tokens if token.part == "context"]


def test_a_long_question_is_shortened_with_a_notice(tiny_qa):
    assert (
        "question is too long"
        in mrc_core.load(tiny_qa).trace("why " * 240, CRATES[1]).prediction.notices[0]
    )


def test_attention_is_that_of_the_answering_window(tiny_qa):
    trace = mrc_core.load(tiny_qa).trace(*CRATES)
    words = [token for token in trace["attention"].axes[2].tokens if token.part == "context"]
    assert (words[0].start, words[-1].end) == trace.windows[trace.answer_window]


def test_unknown_script_is_noticed(tiny_qa):
    assert (
        "not its language" in mrc_core.load(tiny_qa).predict("谁？", "图书馆周二休息。").notices[0]
    )


def test_no_answer_head(tmp_path):
    with pytest.raises(InputError, match="no trained answer head"):
        mrc_core.load(f"hf:{save_tiny_bert(tmp_path, head=False)}")


def test_no_tokenizer(tiny_qa, tmp_path):
    shutil.copytree(
        tiny_qa[3:], tmp_path / "m", ignore=shutil.ignore_patterns("tokenizer*", "vocab*")
    )
    with pytest.raises(InputError, match="no tokenizer"):
        mrc_core.load(f"hf:{tmp_path / 'm'}")


def test_a_repositorys_code_is_never_run(tmp_path):
    classes = {"AutoConfig": "own.Config", "AutoModelForQuestionAnswering": "own.Model"}
    (tmp_path / "config.json").write_text(json.dumps({"model_type": "own", "auto_map": classes}))
    (tmp_path / "own.py").write_text(f"open({str(tmp_path / 'ran')!r}, 'w')")
    with pytest.raises(InputError, match="its own code"):
        mrc_core.load(f"hf:{tmp_path}")
    assert not (tmp_path / "ran").exists()


def test_the_cache_is_bounded_and_keeps_what_was_used_last(tiny_qa, tmp_path):
    names = [f"hf:{shutil.copytree(tiny_qa[3:], tmp_path / str(n))}" for n in range(CACHE_SIZE + 1)]
    for name in (*names[:-1], names[0], names[-1]):
        mrc_core.load(name)
    assert [name for name in names if not is_loaded(name)] == [names[1]]


class EmptyHub(BaseHTTPRequestHandler):
    def do_GET(self):
        self.send_response(404)
        self.send_header("X-Error-Code", "RepoNotFound")
        self.end_headers()


@pytest.mark.parametrize(
    ("offline", "message"), [("0", "Check the spelling"), ("1", "cannot be reached")]
)
def test_misspelt_or_offline(tmp_path, offline, message):
    with ThreadingHTTPServer(("127.0.0.1", 0), EmptyHub) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        settings = {
            "HF_ENDPOINT": f"http://127.0.0.1:{server.server_port}",
            "HF_HUB_OFFLINE": offline,
        }
        environment = {**os.environ, **settings, "HF_HOME": str(tmp_path), "NO_PROXY": "127.0.0.1"}
        command = [
            sys.executable,
            "-m",
            "mrc_core",
            "ask",
            "--question=a",
            "--context=b",
            "--model=hf:no/such",
        ]
        done = subprocess.run(command, env=environment, capture_output=True, text=True)
        server.shutdown()
    assert done.returncode == 2 and message in done.stderr and "Traceback" not in done.stderr


@pytest.mark.hub
def test_chinese_with_bert_base_chineses_tokenizer(tmp_path):
    try:
        tokenizer = transformers.AutoTokenizer.from_pretrained("google-bert/bert-base-chinese")
    except OSError as error:
        unavailable(str(error))
    name = f"hf:{save_tiny_bert(tmp_path / 'zh', tokenizer)}"
    question, passage = "图书馆哪天休息？", "码头上有很多箱子。" * 90 + "图书馆星期二休息！"
    trace = mrc_core.load(name).trace(question, passage)
    assert len(trace.windows) > 2
    assert [notice.code for notice in trace.prediction.notices] == ["answers-by-default"]
    assert "".join(token.text for token in trace["start"].axes[0].tokens) == passage
    assert (
        "".join(views_of(trace)["Passage to question"]().figure.layout.yaxis.ticktext) == question
    )
    selected = mrc_core.load(name, select="tfidf:1").predict(question, passage)
    assert len(selected.sentences) == 91 and selected.answers[0].start >= 810


@pytest.mark.hub
def test_distilbert(hub):
    reader = mrc_core.load(hub(DISTILBERT))
    assert reader.predict(*LIGHTHOUSE).text == "Orla Venn"
    assert "blue anchor" in reader.predict(*CRATES).text
    assert "English only" in reader.predict("图书馆哪天休息？", "图书馆星期二休息。").notices[0]


@pytest.mark.hub
def test_roberta_abstains(hub):
    reader = mrc_core.load(hub(ROBERTA))
    assert reader.predict("Who painted the ferry?", "The ferry leaves at noon.").text == ""
    trace = reader.trace("Where did they swim?", "The 🦦🦦 swam to  Łódź.")
    assert trace.prediction.text == "Łódź"
    assert [t.text for t in trace["attention"].axes[2].tokens if t.part == "context"] == [
        "The",
        "🦦",
        "🦦",
        "swam",
        "to",
        "Łódź",
        ".",
    ]


@pytest.mark.hub
def test_distilbert_scores_near_its_card(hub, data):
    scored = evaluate(data / "reading/squad-dev-v1.1.json.gz", hub(DISTILBERT), limit=30)
    assert scored.metrics["f1"] > 75  # the card's 87.1, less two standard errors
