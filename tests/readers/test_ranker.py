import numpy as np
import pytest

import mrc_core
from mrc_core import InputError
from mrc_core.analysis.evaluate import evaluate
from mrc_core.data.lists import load_lists
from mrc_core.figures.views.ranking import RankingViews
from mrc_core.trace.file import load_trace, save_trace
from samples import write_lines

QUESTION = "Who built the old mill?"
CANDIDATES = ["Geese nest on the island.", "The old mill was built by Edda Thorn.", "Hi"]


@pytest.fixture(params=["mv-lstm", "mv-lstm-cosine", "mv-lstm-bilinear"])
def ranker(request):
    return mrc_core.load(request.param)


@pytest.mark.parametrize("k", [None, 2])
def test_the_trace_gives_the_score_that_ranked(ranker, k):
    ranking = ranker.rank(QUESTION, CANDIDATES, k).ranking
    assert ranking[0].index == 1 and [own.text for own in ranking] == [
        CANDIDATES[own.index] for own in ranking
    ]
    for own in ranking:
        assert ranker.trace(QUESTION, own.text, k).prediction.score == pytest.approx(
            own.score, abs=1e-4
        )


def test_pooled_cells_are_the_largest_of_each_slice(ranker, tmp_path):
    trace = ranker.trace(QUESTION, CANDIDATES[1])
    values = trace["interaction"].values
    assert values.shape == (5 if ranker.name == "mv-lstm" else 1, 6, 9)
    assert (trace["pooled"].values == np.sort(values.reshape(len(values), -1))[:, :-6:-1]).all()
    assert all(values[c.slice, c.question, c.candidate] == c.value for c in trace.prediction.cells)
    save_trace(trace, tmp_path / "t.json")
    assert load_trace(tmp_path / "t.json").prediction == trace.prediction


def test_lowering_k_shows_which_cells_drop_out(ranker):
    full, lowered = (RankingViews(ranker.trace(QUESTION, CANDIDATES[1], k)) for k in (5, 2))
    pooled, dropped = lowered.cells(0)
    assert len(pooled) == 2 and (pooled + dropped, []) == full.cells(0)
    rings = lowered.interaction().figure.layout.shapes
    assert [ring.line.dash for ring in rings] == ["solid"] * 2 + ["dot"] * 3
    assert (rings[0].x0 + rings[0].x1) / 2 == pooled[0].candidate


@pytest.mark.parametrize(
    ("candidates", "k", "message"),
    [
        ([], None, "no candidates"),
        ("one", None, "no candidates"),
        (["a", " "], None, "number 2 has no text"),
        (["a"], 6, "from 1 to 5"),
    ],
)
def test_bad_input(ranker, candidates, k, message):
    with pytest.raises(InputError, match=message):
        ranker.rank(QUESTION, candidates, k)


def test_a_sentence_completion_file(tmp_path):
    (tmp_path / "f.csv").write_text(
        "first_half,second_half,label\n"
        "The mill ground wheat,and the mill ground barley.,1\n"
        "The mill ground wheat,so we sang.,0\n"
        "A tie,is the same,1\nA tie,is the same,0\n"
        "No right one,here,0\n"
    )
    assert evaluate(tmp_path / "f.csv", "mv-lstm").metrics == {"map": 75, "mrr": 75, "p_at_1": 50}


def test_wrong_candidates_are_retrieved_and_never_hold_the_answer(tmp_path):
    passage = "Edda built the mill. The mill has a wheel. Edda sold the mill. Geese left."
    [own] = load_lists(
        write_lines(
            tmp_path / "f.jsonl", [{"context": passage, "question": QUESTION, "answer": "Edda"}]
        )
    ).examples
    assert (own.right, own.wrong) == (("Edda built the mill.",), ("The mill has a wheel.",))
