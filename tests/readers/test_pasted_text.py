"""Text pasted from a PDF is read as the plain text is, and labelled as it was given."""

import pytest

import mrc_core

PLAIN = ("Who ran the first office?", "The first harbour office was run by Tom Field in 1871.")
PASTED = (
    "Who ran the ﬁrst oﬃce？",
    "The ﬁrst har-\nbour oﬃce was run by Ｔｏｍ Field in １８７１.",
)


def test_a_reader(reader):
    plain, pasted = reader.trace(*PLAIN), reader.trace(*PASTED)
    assert pasted["start"].values == pytest.approx(plain["start"].values, abs=1e-6)
    assert pasted["start"].axes[0].tokens[2].text == "har-\nbour"
    assert all(PASTED[1][a.start : a.end] == a.text for a in pasted.prediction.answers)
    assert pasted.prediction.notices == plain.prediction.notices


def test_the_selector():
    selector = mrc_core.load("selector")
    plain, pasted = (
        selector.trace(question, f"{passage} It rained.") for question, passage in (PLAIN, PASTED)
    )
    name = "selector.alignment"
    assert pasted[name].values == pytest.approx(plain[name].values, abs=1e-6)


@pytest.mark.parametrize("name", ["keyword-bert", "mv-lstm"])
def test_a_matcher_and_a_ranker(name):
    model = mrc_core.load(name)
    plain, pasted = model.trace(*PLAIN).prediction, model.trace(*PASTED).prediction
    assert pasted.score == pytest.approx(plain.score, abs=1e-6)
    assert pasted.notices == plain.notices
