"""The whole model's description: its stages, and that its numbers are the trace's own."""

import json
import re
from dataclasses import replace

import numpy as np
import pytest

import mrc_core
from mrc_core.figures.browser import PHRASES, browser_script
from mrc_core.figures.export.handout import texts_beside, whole_data
from mrc_core.figures.whole import whole_model
from mrc_core.figures.whole.description import WholeModel
from mrc_core.language import speaking
from samples import CRATES, GDP, LIGHTHOUSE, MILL, SINGAPORE, save_tiny_cross_encoder


def stages_of(data):
    return {stage["name"]: stage for stage in data["stages"]}


def test_bidaf_forks_at_the_similarity_and_joins_before_the_bars():
    trace = mrc_core.load("bidaf").trace(*SINGAPORE)
    stages = stages_of(whole_model(trace))
    assert {name: stage["after"] for name, stage in stages.items()} == {
        "context_words": [],
        "context_encoded": ["context_words"],
        "similarity": ["context_encoded"],
        "c2q": ["similarity"],
        "row_max": ["similarity"],
        "q2c": ["row_max"],
        "fused": ["context_encoded", "c2q", "q2c"],
        "modelled": ["fused"],
        "start": ["modelled"],
        "end": ["modelled"],
        "answer": ["start", "end"],
    }
    for name in stages.keys() - {"answer"}:
        close = 0.006 if stages[name]["shape"] == "vectors" else 1e-4
        np.testing.assert_allclose(stages[name]["values"], trace[name].values, atol=close)
    assert stages["c2q"]["views"] == ["c2q"] and stages["end"]["views"] == ["start-and-end"]


@pytest.mark.parametrize("name", ["c2q", "q2c", "start", "end"])
def test_the_arithmetic_comes_to_the_cell_on_a_stretch_of_a_long_passage(name):
    trace = mrc_core.load("bidaf").trace(*CRATES)
    data = whole_model(trace)
    stage, rows = stages_of(data)[name], data["axes"]["context"]
    assert "anchor" in rows["labels"] and len(rows["labels"]) < rows["count"] == 1509
    [scores], totals = stage["working"]["parts"], stage["working"]["totals"]
    worked = np.exp(np.array(scores).T - totals).T
    np.testing.assert_allclose(worked, trace[name].values[np.array(rows["numbers"]) - 1], atol=2e-4)


def test_what_is_sent_stays_small_for_two_passes_of_a_long_question():
    reader = mrc_core.load("ruminating")
    question = "Where " + "and why " * 40 + "is the key?"
    before, after = (reader.trace(question, CRATES[1][-2400:], edits=e) for e in ((), "off:q2c"))
    picture = WholeModel(after, before, controls=reader.controls)
    data = whole_data(picture)
    assert len(json.dumps([data, texts_beside(after, before, picture.panel())])) < 160_000
    assert "the 48 of 85 with the largest values" in data["idea"]


def test_the_second_hop_is_set_against_the_first():
    trace = mrc_core.load("ruminating").trace(*MILL)
    stages = stages_of(whole_model(trace))
    assert stages["hop2.c2q"]["against"]["values"] == stages["c2q"]["values"]
    gate = stages["context_gate"]
    np.testing.assert_allclose(gate["values"], 1 - trace["context_gate"].values, atol=1e-4)
    assert gate["ringed"][0] == str(trace["context_gate"].values.argmin())


def test_the_reader_gets_only_the_sentences_over_the_threshold():
    trace = mrc_core.load("bidaf", select="dyn:0.9").trace(*MILL)
    data = whole_model(trace)
    scores = stages_of(data)["selector.sentence_scores"]
    over = [str(i) for i, score in enumerate(scores["values"]) if score >= scores["threshold"]]
    assert scores["ringed"] == over and f"{len(over)} of 5" in data["idea"]
    assert "Thorn" in data["axes"]["context"]["labels"]
    assert len(data["axes"]["context"]["labels"]) == len(trace["start"].values) < 35


def test_keyword_berts_branches_add_up_to_its_verdict(matcher):
    trace = matcher.trace(*GDP)
    stages = stages_of(whole_model(trace))
    assert (
        stages["last_attention"]["after"] == stages["keyword_mask"]["after"] == ["layer_attention"]
    )
    assert stages["keyword_mask"]["values"] == trace["keyword_mask"].values.tolist()
    chance = 1 / (1 + np.exp(-sum(stages["branches"]["values"])))
    assert chance == pytest.approx(trace.prediction.score, abs=1e-4)


def test_only_the_ringed_cells_reach_mv_lstms_score():
    trace = mrc_core.load("mv-lstm").trace(*LIGHTHOUSE)
    stages = stages_of(whole_model(trace))
    values = np.array(stages["interaction"]["values"])
    ringed = [values[tuple(map(int, cell.split(",")))] for cell in stages["interaction"]["ringed"]]
    assert sorted(ringed) == pytest.approx(sorted(trace["pooled"].values.ravel()), abs=1e-4)
    assert sum(stages["hidden_terms"]["values"]) == pytest.approx(trace.prediction.score, abs=1e-3)


def test_a_transformer_is_ringed_where_its_answer_emerges(tiny_qa):
    trace = mrc_core.load(tiny_qa).trace(*LIGHTHOUSE)
    lens = trace["layer_start"]
    late = np.zeros_like(lens.values)
    late[0, 2] = late[1, 5] = 1
    fields = [replace(lens, values=late) if one is lens else one for one in trace.fields]
    data = whole_model(replace(trace, fields=tuple(fields)))
    assert stages_of(data)["layer_start"]["ringed"] == ["5,1"] and "at layer 2." in data["idea"]


def test_edits_are_offered_as_the_model_declares_them_and_compared_with_the_unedited_pass():
    reader = mrc_core.load("bidaf")
    edits = ["off:q2c", "silence:word:context=Asia"]
    before, after = reader.trace(*SINGAPORE), reader.trace(*SINGAPORE, edits=edits)
    data = WholeModel(after, before, controls=reader.controls).description()
    stages = stages_of(data)
    assert stages["c2q"]["switch"]["edit"] == "off:c2q" and data["silenced"] == [
        ("context", 50, 54)
    ]
    assert stages["q2c"]["isOff"] and "switch" not in stages["q2c"]
    np.testing.assert_allclose(stages["end"]["against"]["values"], before["end"].values, atol=1e-4)
    assert "edit" not in stages_of(whole_model(after))["c2q"]


def test_a_trace_without_fields_shows_its_result(matcher):
    for trace, name in [
        (mrc_core.load("bidaf").trace(*MILL), "answer"),
        (matcher.trace(*GDP), "verdict"),
    ]:
        data = whole_model(replace(trace, fields=()))
        assert list(stages_of(data)) == [name] and "nothing but its result" in data["idea"]


def test_in_chinese_no_sentence_is_english_and_a_token_is_a_character():
    trace = mrc_core.load("bidaf-zh").trace("谁修了桥？", "李春修了桥。")
    with speaking("zh"):
        data = whole_model(trace)
    said = " ".join(stage[key] for stage in data["stages"] for key in ("title", "subtitle", "says"))
    assert set(re.findall("[a-z]{3,}", said)) == {"softmax"} and "每个字" in said
    assert "每个词" not in said and data["phrases"].keys() == set(PHRASES)


def test_every_phrase_of_the_scripts_is_in_the_catalogue():
    said = set(re.findall(r'say\("([^"]+)"', browser_script()))
    assert len(said) > 30 and said <= set(PHRASES)


def test_a_cross_encoders_two_texts_stand_side_by_side(tmp_path):
    model = mrc_core.load(f"hf:{save_tiny_cross_encoder(tmp_path)}")
    trace = model.trace("the crate", "crate holds rope")
    question, candidate, score = WholeModel(trace).description()["stages"]
    attention = trace["pair_attention"].values.mean(1)  # [CLS] the crate [SEP] crate holds rope
    assert np.allclose(question["values"], attention[:, 4:7, 1:3].mean(1).T, atol=1e-4)
    assert np.allclose(candidate["values"], attention[:, 1:3, 4:7].mean(1).T, atol=1e-4)
    assert (question["views"][0], candidate["views"][0]) == ("second-to-first", "first-to-second")
    assert score["after"] == [question["name"], candidate["name"]]
