"""Did attention matter, and break it."""

import json
from itertools import combinations

import numpy as np
import pytest

import mrc_core
from mrc_core.analysis.scoring.rows import Scorer
from mrc_core.cli import main
from mrc_core.data.answers import Gold
from mrc_core.data.examples import Pair, Question
from mrc_core.data.lists import CandidateList
from mrc_core.figures.changes import changed_html
from mrc_core.text import MAX_PASSAGE_CHARACTERS
from mrc_core.text.passages import join_passages, split_passages
from mrc_core.trace.results import Prediction, Span
from mrc_core.whatif import perturb
from mrc_core.whatif.attribution import LEAST, MOST, RANDOM
from mrc_core.whatif.breaking import broken, judge
from mrc_core.whatif.changes import changed, offered_changes
from mrc_core.whatif.importance import importance, removable
from mrc_core.whatif.shortening import shorten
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
    assert [removal.order for removal in test.removals] == [MOST, LEAST, *[RANDOM] * 5]
    assert test.removals[0].counts[-1] == len(test.attention.values) - 2  # all but "Orla Venn"


@pytest.mark.slow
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
    words, weights = trace["q2c"].axes[0].tokens, trace["q2c"].values
    word = words[max(removable(words, trace), key=weights.__getitem__)]
    edited = reader.trace(*SINGAPORE, edits=f"silence:word:context={word.start}-{word.end}")
    assert test.removals[0].outputs[1] == pytest.approx(
        span_score(edited, trace.prediction.answers[0]), abs=1e-5
    )
    ranks = [field.values.argsort().argsort() for field in (test.attention, test.leave_one_out)]
    assert test.correlations["leave_one_out"] == pytest.approx(np.corrcoef(ranks)[0, 1])


def test_only_what_was_read_is_tested():
    reader = mrc_core.load("bidaf", select="tfidf:1")
    test = importance(reader, reader.trace(*CRATES))
    assert (
        " ".join(t.text for t in test.attention.axes[0].tokens)
        == "The spare key is under the blue anchor ."
    )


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
    options = (" ".join(kept) for size in range(1, 5) for kept in combinations(words, size))
    first = next(
        option for option in options if reader.predict(option, MILL[1]).text == "Edda Thorn"
    )
    assert short.fewest and len(short.question.split()) == len(first.split())
    assert reader.predict(short.question, MILL[1]).text == "Edda Thorn"


def test_chinese_names_typos_and_order():
    passage = "李明住在北京。2008年，李明创办了一家咖啡馆。咖啡馆的生意很好。"
    new = broken(mrc_core.load("bidaf"), "name", "李明住在哪里？", passage)
    assert new.question == "林志明住在哪里？" and new.others == (passage.replace("李明", "林志明"),)
    typed = perturb.with_typos(passage, [(4, 6)])
    assert typed != passage and sorted(typed) == sorted(passage) and typed[4:6] == "北京"
    assert perturb.shuffled("下雨了。天晴了。") == "天晴了。下雨了。"
    assert [perturb.answer_type(text) for text in ("北京", "三个", "很好")] == [
        "name",
        "number",
        "other",
    ]
    short = shorten(
        "请问李明到底住在哪里？", lambda asked: [("李明" in q and "哪里" in q, 1) for q in asked]
    )
    assert short.question == "李明哪里"


def test_sentences_are_shuffled_within_their_passages():
    shuffled = perturb.shuffled(join_passages(["One. Two.", "Three. Four."]))
    assert split_passages(shuffled) == ["Two. One.", "Four. Three."]


class CountingReader:
    """Finds "key" for any question that names it, and counts the characters that it reads."""

    task = "reading"
    characters = 0

    def predict(self, question, context, top_k):
        self.characters += len(question) + len(context)
        start = context.index("key") if "key" in question else 0
        return Prediction((Span(context[start : start + 3], start, start + 3, 1.0),))

    def predict_many(self, pairs, top_k):
        return [self.predict(*pair, top_k) for pair in pairs]


@pytest.mark.parametrize(("words", "sentences"), [(1, 10), (1, 100), (10, 1), (30, 1)])
def test_shortening_reads_no_more_than_in_proportion(words, sentences):
    def characters_read(words, sentences):
        reader = CountingReader()
        question = "now tell me where is " * words + "the key?"
        passage = "Crates hold rope. " * 110 * sentences + "The key is here."
        assert broken(reader, "shorten", question, passage).question == "key"
        return reader.characters

    assert characters_read(words, sentences) <= words * sentences * characters_read(1, 1)


@pytest.mark.parametrize("kind", ["distractor", "name", "typos", "shuffle"])
@pytest.mark.parametrize("start", [0, MAX_PASSAGE_CHARACTERS - 10])
def test_a_passage_at_the_limit_stays_within_it(kind, start):
    passage = ("x" * 1980 + " Ask our Bo for it. ") * 100
    passage = passage[:start] + "Edda Thorn" + passage[start + 10 :]
    new = broken(CountingReader(), kind, "Who met Bo?", passage, [(start, start + 10)])
    assert len(passage) == MAX_PASSAGE_CHARACTERS >= len(new.others[0])
    assert "Edda Thorn" in new.others[0] and bool(new.notices) == (kind == "distractor")


def test_the_changed_words_are_what_is_shown():
    old = CRATES[1]
    shown = changed_html(old, f"{old} The <key> is in Lima.")
    assert "<ins>The &lt;key&gt; is in Lima.</ins>" in shown and len(shown) < 300
    assert "first changes" not in shown
    with_typos = changed_html(old, perturb.with_typos(old))
    assert 1 < with_typos.count("<ins>") <= 8 and "Only the first changes" in with_typos
    assert "<del>built the</del> mill" in changed_html("Who built the mill", "Who mill")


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
    assert both["score"] != both["before"]["score"] == run("match", *GDP)["score"]
    (tmp_path / "c.txt").write_text(f"{CUP[1]}\nItaly won the cup.\n")
    ranked = run(
        "rank",
        "--question",
        CUP[0],
        "--candidates-file",
        str(tmp_path / "c.txt"),
        "--edit",
        "off:interaction:line=1",
        "--html",
        str(tmp_path / "r.html"),
    )
    assert ranked["ranking"][0]["index"] == 1
    assert "<th>Before the edits</th><th>After</th>" in (tmp_path / "r.html").read_text("utf-8")
    assert main([*ask, "--edit", "off:nothing"]) == 2
