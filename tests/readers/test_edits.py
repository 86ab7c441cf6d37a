from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
import torch
import transformers

import mrc_core
from mrc_core import InputError
from mrc_core.trace.edits import Edit
from mrc_core.trace.file import load_trace, save_trace
from samples import CRATES, GDP, LIGHTHOUSE, MILL, SINGAPORE, save_tiny_bert

CUP = ("Who won the cup?", "Spain won the cup.")


def every_edit(model, words):
    """One edit for each action of each control. `words` has a word for each text."""
    for control in model.controls:
        for action in control.actions:
            last = [name for name in control.texts if name in words][-1:]
            places = "".join(f":{name}={words[name]}" for name in last if action != "off")
            yield f"{action}:{control.name}{places}"


def test_every_control_of_a_reader_moves_its_output(reader):
    plain = reader.trace(*LIGHTHOUSE)["start"].values
    for edit in every_edit(reader, {"context": "repaired", "question": "Who"}):
        edited = reader.trace(*LIGHTHOUSE, edits=[edit])
        assert not np.array_equal(edited["start"].values, plain), edit
        assert edited.prediction.text == reader.predict(*LIGHTHOUSE, edits=edit).text


@pytest.mark.parametrize(
    ("name", "texts", "words"),
    [("keyword-bert", GDP, {"a": "GDP", "b": "America"}), ("mv-lstm", CUP, {"candidate": "cup"})],
)
def test_every_control_of_a_matcher_moves_its_output(name, texts, words):
    model = mrc_core.load(name)
    plain = model.trace(*texts).prediction.score
    for edit in every_edit(model, words):
        assert model.trace(*texts, edits=edit).prediction.score != plain, edit


def test_an_identity_edit_changes_nothing(reader):
    plain, edited = (reader.trace(*CRATES, edits=own) for own in ((), "x1:word:context=rope"))
    assert edited["start"].values == pytest.approx(plain["start"].values, abs=1e-5)


def test_a_cell_is_silenced_and_its_row_renormalised():
    reader = mrc_core.load("bidaf")
    before = reader.trace(*SINGAPORE)["c2q"].values
    after = reader.trace(*SINGAPORE, edits="silence:c2q:context=0-9:question=singapore")[
        "c2q"
    ].values
    expected = before.copy()
    expected[0, 2] = 0
    expected[0] /= expected[0].sum()
    assert after == pytest.approx(expected, abs=1e-6)
    emptied = reader.trace(*SINGAPORE, edits="silence:c2q:context=Asia")["c2q"].values
    assert emptied.sum(1) == pytest.approx([1] * 8 + [0, 1])
    assert reader.trace(*SINGAPORE, edits="off:c2q")["c2q"].values == pytest.approx(0.2)


def test_edits_stack():
    reader, boost = mrc_core.load("bidaf"), "boost:q2c:context=small"
    twice = reader.trace(*SINGAPORE, edits=[boost, boost])["q2c"].values
    assert twice == pytest.approx(
        reader.trace(*SINGAPORE, edits="x9:q2c:context=small")["q2c"].values
    )


def test_a_word_of_one_text_leaves_the_other_alone():
    reader = mrc_core.load("bidaf")
    plain, edited = (
        reader.trace(*SINGAPORE, edits=e, detail=True) for e in ((), "silence:word:question=is")
    )
    assert np.array_equal(edited["context_encoded"].values, plain["context_encoded"].values)
    assert not np.allclose(edited["question_encoded"].values, plain["question_encoded"].values)


@pytest.mark.parametrize("select", [None, "tfidf:2"])
def test_an_edit_finds_its_word_in_any_window(select):
    start = CRATES[1].index("anchor")
    edit = f"silence:c2q:context={start}-{start + 6}"
    c2q = mrc_core.load("bidaf", select=select).trace(*CRATES, edits=edit)["c2q"]
    assert [c2q.axes[0].tokens[i].text for i in np.flatnonzero(c2q.values.sum(1) == 0)] == [
        "anchor"
    ]


def test_a_hop_that_is_off_is_not_drawn():
    reader = mrc_core.load("ruminating")
    assert not {"hop2.c2q", "context_gate"} & set(reader.trace(*MILL, edits="off:hop2"))
    assert reader.trace(*MILL, edits="off:context_gate")["context_gate"].values == pytest.approx(1)


def test_a_head_that_is_off_equals_zeroing_its_values(tiny_qa):
    plain = transformers.AutoModelForQuestionAnswering.from_pretrained(tiny_qa[3:])
    with torch.no_grad():
        values = plain.bert.encoder.layer[1].attention.self.value
        values.weight[:8], values.bias[:8] = 0, 0
        inputs = transformers.AutoTokenizer.from_pretrained(tiny_qa[3:])(
            "the", "crate holds rope", return_tensors="pt"
        )
        expected = plain(**inputs).start_logits[0, 3:6].softmax(0).numpy()
    trace = mrc_core.load(tiny_qa).trace("the", "crate holds rope", edits="off:head:layer=2:head=1")
    assert trace["start"].values == pytest.approx(expected, abs=1e-5)
    assert trace["attention"].values.sum((2, 3)) == pytest.approx(np.array([[7, 7], [0, 7]]))


def test_a_cell_of_self_attention(tiny_qa):
    edit = "silence:attention:layer=1:from_question=the:context=ab"
    values = mrc_core.load(tiny_qa).trace("the", "ab crate", edits=edit)["attention"].values
    assert np.argwhere(values == 0).tolist() == [[0, 0, 1, 3], [0, 1, 1, 3]]
    assert values.sum(-1) == pytest.approx(1)


def test_a_family_that_bypasses_the_probe_is_view_only(tmp_path):
    tokenizer = transformers.AutoTokenizer.from_pretrained(save_tiny_bert(tmp_path / "bert"))
    sizes = {
        "hidden_size": 16,
        "num_hidden_layers": 1,
        "num_attention_heads": 2,
        "intermediate_size": 8,
    }
    config = transformers.MPNetConfig(vocab_size=len(tokenizer), **sizes)
    transformers.MPNetForQuestionAnswering(config).save_pretrained(tmp_path / "mpnet")
    tokenizer.save_pretrained(tmp_path / "mpnet")
    reader = mrc_core.load(f"hf:{tmp_path / 'mpnet'}")
    assert "attention" in reader.trace(*LIGHTHOUSE, edits="silence:word:context=Orla")
    with pytest.raises(InputError, match="It offers: word"):
        reader.predict(*LIGHTHOUSE, edits="off:head")


def test_the_lifted_mask_is_what_is_recorded(matcher):
    trace = matcher.trace(*GDP, edits="off:keyword_mask")
    assert trace["keyword_mask"].values.all() and trace["keyword_attention"].values.min() > 0


def test_a_ranking_edit_can_name_its_line():
    ranker, twins = mrc_core.load("mv-lstm"), [CUP[1], CUP[1], "It rained."]

    def scores(*edits):
        return [
            own.score
            for own in sorted(
                ranker.rank(CUP[0], twins, edits=edits).ranking, key=lambda r: r.index
            )
        ]

    plain, one, both = (
        scores(),
        scores("silence:word:candidate=cup:line=2"),
        scores("silence:word:candidate=cup"),
    )
    assert one[0] == plain[0] > one[1] == both[0] == both[1] and both[2] == plain[2]
    with pytest.raises(InputError, match="matches none"):
        scores("silence:word:candidate=cup:line=3")


def test_threads_with_different_edits_do_not_mix(reader):
    jobs = [(MILL[0], MILL[1][: 40 + 12 * i], 1, f"x{i}:word:context=river") for i in range(8)]
    alone = [reader.trace(*job)["start"].values for job in jobs]
    with ThreadPoolExecutor(8) as pool:
        together = list(pool.map(lambda job: reader.trace(*job)["start"].values, jobs * 3))
    for expected, found in zip(alone * 3, together, strict=True):
        assert found == pytest.approx(expected, abs=1e-6)


@pytest.mark.parametrize(
    ("edit", "message"),
    [
        ("c2q", "Cannot read the edit"),
        ("silence:c2q:Where", "Cannot read the edit"),
        ("x101:word:context=Asia", "at most 100"),
        ("off:hop2", "has no 'hop2'"),
        ("off:word:context=Asia", "takes silence or boost"),
        ("boost:highway", "takes off"),
        ("silence:q2c:question=is", "takes context, not 'question'"),
        ("silence:word", "say which word"),
        ("silence:word:context=Peru", "no word 'Peru'"),
        ("silence:word:context=9-10", "no word '9-10'"),
        ("silence:word:context=50-900", "no word"),
        ("boost:c2q:context=Asia", "would change nothing"),
        (["off:q2c"] * 41, "At most 40"),
    ],
)
def test_an_edit_that_matches_nothing_is_refused(edit, message):
    with pytest.raises(InputError, match=message):
        mrc_core.load("bidaf").predict(*SINGAPORE, edits=edit)


def test_edits_are_saved_with_their_trace(tmp_path):
    spelled = ["off:q2c", "x0.25:c2q:question=Where"]
    save_trace(mrc_core.load("bidaf").trace(*SINGAPORE, edits=spelled), tmp_path / "t.json")
    edits = load_trace(tmp_path / "t.json").edits
    assert edits == tuple(map(Edit.parse, spelled)) and list(map(str, edits)) == spelled
