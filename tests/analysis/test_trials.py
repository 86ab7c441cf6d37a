"""Did attention matter, and break it."""

import json
from itertools import combinations

import numpy as np
import pytest

import mrc_core
from mrc_core.analysis.rows import Scorer
from mrc_core.cli import main
from mrc_core.data.datasets import Gold, Pair, Question
from mrc_core.data.lists import CandidateList
from mrc_core.whatif import perturb
from mrc_core.whatif.attribution import LEAST, MOST, RANDOM
from mrc_core.whatif.breaking import broken, judge, shorten
from mrc_core.whatif.changes import changed, offered_changes
from mrc_core.whatif.importance import importance
from samples import CRATES, DISTILBERT, GDP, LIGHTHOUSE, MILL, SINGAPORE

CUP = ("Who won the cup?", "Spain won the cup.")


def check(model, texts):
    trace = model.trace(*texts)
    test = importance(model, trace)
    assert test.gradients.values.sum() == pytest.approx(test.output - test.baseline, abs=0.02)
    word = test.leave_one_out.axes[0].tokens[2]
    edited = model.trace(*texts, edits=f"silence:word:{word.part}={word.start}-{word.end}")
    return test, trace, edited


def span_score(trace, answer):
    tokens = trace["start"].axes[0].tokens
    first, last = (
        [t.start for t in tokens].index(answer.start),
        [t.end for t in tokens].index(answer.end),
    )
    return trace["start"].values[first] * trace["end"].values[last]


@pytest.mark.parametrize(
    "name", ["bidaf", "ruminating", pytest.param(DISTILBERT, marks=pytest.mark.hub)]
)
def test_a_readers_gradients_sum_to_the_change_in_output(name, hub):
    test, trace, edited = check(mrc_core.load(hub(name) if "/" in name else name), LIGHTHOUSE)
    best = trace.prediction.answers[0]
    assert test.output == pytest.approx(best.score, abs=1e-5)
    assert test.leave_one_out.values[2] == pytest.approx(
        best.score - span_score(edited, best), abs=1e-4
    )
    assert [own.order for own in test.removals] == [MOST, LEAST, *[RANDOM] * 5]
    assert test.removals[0].counts[-1] == len(test.attention.values) - 2  # all but "Orla Venn"


def test_the_matchers_gradients_too(matcher):
    test, trace, edited = check(matcher, GDP)
    assert test.output == pytest.approx(1 - trace.prediction.score, abs=1e-5)
    assert test.leave_one_out.values[2] == pytest.approx(
        edited.prediction.score - trace.prediction.score, abs=1e-5
    )
    test, trace, edited = check(mrc_core.load("mv-lstm-cosine"), CUP)
    assert test.leave_one_out.values[2] == pytest.approx(
        trace.prediction.score - edited.prediction.score, abs=1e-4
    )


def test_the_curve_and_the_correlation_by_hand():
    reader = mrc_core.load("bidaf")
    trace = reader.trace(*SINGAPORE)
    test = importance(reader, trace)
    word = trace["q2c"].axes[0].tokens[trace["q2c"].values.argmax()]
    edited = reader.trace(*SINGAPORE, edits=f"silence:word:context={word.start}-{word.end}")
    assert test.removals[0].outputs[1] == pytest.approx(
        span_score(edited, trace.prediction.answers[0]), abs=1e-5
    )
    ranks = [own.values.argsort().argsort() for own in (test.attention, test.leave_one_out)]
    assert test.correlations["leave_one_out"] == pytest.approx(np.corrcoef(ranks)[0, 1])


def test_only_what_was_read_is_tested():
    reader = mrc_core.load("bidaf", select="tfidf:1")
    test = importance(reader, reader.trace(*CRATES))
    assert (
        " ".join(t.text for t in test.attention.axes[0].tokens)
        == "The spare key is under the blue anchor ."
    )


@pytest.mark.parametrize(
    ("question", "answer", "expected"),
    [
        ("Where is Singapore situated?", "Asia", "Tennyson is situated in Chicago."),
        ("Who repaired the lighthouse?", "Orla", "Jeff Lorne repaired the lantern."),
        (
            "What city did Tesla move to in 1880?",
            "Prague",
            "Valdivia did move to in 1883 the city of Chicago.",
        ),
        ("How many hearts does the octopus have?", "three", "The lantern does have 47 hearts."),
    ],
)
def test_distractors(question, answer, expected):
    assert perturb.distractor(question, "", answer) == expected


def test_typos_shuffles_and_names():
    start = MILL[1].index("Edda")
    typed = perturb.with_typos(MILL[1], [(start, start + 10)])
    assert (
        typed != MILL[1] and sorted(typed) == sorted(MILL[1]) and typed.index("Edda Thorn") == start
    )
    assert perturb.shuffled("One. Two.") == "Two. One."
    assert perturb.swap_name("Al met Alma, Al's aunt.", "Al", r"\1") == r"\1 met Alma, \1's aunt."
    new = broken(mrc_core.load("bidaf"), "name", SINGAPORE[0], [SINGAPORE[1]])
    assert "Singapore" not in new.question + new.others[0] and new.renamed == (
        "Singapore",
        "Marlow",
    )


def test_the_shortest_question_is_the_shortest():
    reader = mrc_core.load("bidaf")
    short = shorten(MILL[0], judge(reader, [MILL[1]]))
    words = MILL[0].rstrip("?").split()
    options = (" ".join(own) for size in range(1, 5) for own in combinations(words, size))
    first = next(own for own in options if reader.predict(own, MILL[1]).text == "Edda Thorn")
    assert short.fewest and len(short.question.split()) == len(first.split())
    assert reader.predict(short.question, MILL[1]).text == "Edda Thorn"


EXAMPLES = {
    "bidaf": Question(
        1, "q", "Who built the Thorn mill?", MILL[1], (Gold("Edda Thorn", MILL[1].index("Edda")),)
    ),
    "keyword-bert": Pair(1, *GDP, 0),
    "mv-lstm": CandidateList(1, "q", CUP[0], (CUP[1],), ("It rained in Peru.",)),
}


@pytest.mark.parametrize("name", EXAMPLES)
def test_every_offered_change_runs_and_keeps_the_gold(name):
    model, item = mrc_core.load(name), EXAMPLES[name]
    for change in offered_changes(model):
        new, edits = changed(model, item, [change])
        assert new != item or edits or change == "break:shorten", change
        for gold in getattr(new, "golds", ()):
            assert new.context.startswith(gold.text, gold.start), change
        assert "refused" not in next(Scorer(model, changes=[change]).rows([item]))


def test_the_command_line(capsys, tmp_path):
    def run(*words):
        assert main([*words, "--json"]) == 0
        return json.loads(capsys.readouterr().out)

    ask = ("ask", "--question", SINGAPORE[0], "--context", SINGAPORE[1])
    edited = run(*ask, "--edit", "off:c2q", "--edit", "off:q2c", "--html", str(tmp_path / "h.html"))
    assert edited["before"]["answers"] == run(*ask)["answers"] != edited["answers"]
    assert "This model was edited" in (tmp_path / "h.html").read_text("utf-8")
    tested = run(*ask, "--importance", "--break", "distractor")
    assert len(tested["importance"]["words"]) == 10 and "Chicago" in tested["broken"]["texts"][0]
    both = run("match", *GDP, "--edit", "silence:word:a=China:b=America")
    assert both["match"] and not both["before"]["match"]
    (tmp_path / "c.txt").write_text(f"{CUP[1]}\nItaly won the cup.\n")
    ranked = run(
        "rank",
        "--question",
        CUP[0],
        "--candidates-file",
        str(tmp_path / "c.txt"),
        "--edit",
        "off:interaction:line=1",
    )
    assert ranked["ranking"][0]["index"] == 1
    assert main([*ask, "--edit", "off:nothing"]) == 2
