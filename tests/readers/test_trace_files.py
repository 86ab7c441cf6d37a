"""What a trace declares, roles and notices, is kept by its file and its pickle."""

import json
import pickle

import pytest

import mrc_core
from mrc_core import InputError, Point
from mrc_core.language import speaking, translate
from samples import CRATES, MILL
from toys import ShippedNames, toy_reader


def reopened(trace, folder):
    mrc_core.save_trace(trace, folder / "trace.json")
    return mrc_core.load_trace(folder / "trace.json")


def test_no_name_is_reserved(tmp_path):
    trace = toy_reader(ShippedNames).trace(*MILL)
    for copy in (trace, reopened(trace, tmp_path), pickle.loads(pickle.dumps(trace))):
        assert {point.title for point in ShippedNames.points} <= set(copy.views)
        assert [field.name for field in copy.with_role("start")] == ["answer.start"]


def test_an_earlier_pickle_gets_the_roles_that_its_names_implied():
    point = Point.__new__(Point)
    point.__setstate__({"name": "hop2.c2q", "axes": ("context", "question"), "role": None})
    assert point.role == "attention"


def test_notices_keep_their_codes_and_can_be_translated(tmp_path):
    trace = mrc_core.load("bidaf").trace("Кто?", CRATES[1])
    again = reopened(trace, tmp_path)
    assert [notice.code for notice in again.prediction.notices] == ["other-language"]
    with speaking("zh"):
        for sentence in (lambda t: t.prediction.notices[0], lambda t: t["q2c"].point.reading):
            assert translate(sentence(again)) == translate(sentence(trace)) != sentence(trace)

    stored = json.loads((tmp_path / "trace.json").read_text())
    stored["messages"][0]["values"] = {"other": 1}
    (tmp_path / "trace.json").write_text(json.dumps(stored))
    with pytest.raises(InputError, match="damaged trace file"):
        mrc_core.load_trace(tmp_path / "trace.json")


def test_the_main_steps_are_a_sample_of_the_detailed_ones(reader):
    trace, detailed = reader.trace(*MILL), reader.trace(*MILL, detail=True)
    if reader.name.startswith("hf:"):
        assert trace["layer_start"].values[-1] == pytest.approx(trace["start"].values, abs=1e-5)
        return
    units = [int(token.text) - 1 for token in trace["modelled"].axes[1].tokens]
    assert (trace["modelled"].values == detailed["modelled"].values[:, units]).all()
    long = reader.trace(*CRATES)
    assert long["start_scores"].values.argmax() == long["start"].values.argmax()
