"""The stages of the readers with attention flow: BiDAF and the Ruminating Reader."""

from dataclasses import replace

from mrc_core.figures.views.second_hop import rewritten
from mrc_core.figures.whole.stages import (
    Plan,
    Stage,
    Working,
    derived,
    following,
    in_context,
    looking_up,
    recorded,
    some_units,
    strips,
)
from mrc_core.language import translate
from mrc_core.trace import Field, Trace
from mrc_core.trace.results import Prediction
from mrc_core.trace.roles import WORD_PAIRS

HOP2 = "hop2."
MOST_REWRITTEN = 3  # so many words stand out under the gate


def word_reader(trace: Trace[Prediction]) -> Plan | None:
    """The stages before the pointers; None if the trace is of another kind of reader."""
    if not all(recorded(trace, name, *WORD_PAIRS) for name in ("similarity", "c2q")):
        return None
    if not all(recorded(trace, name, "context") for name in ("row_max", "q2c")):
        return None
    stages = [
        *looking_up(trace, "context"),
        *in_context(trace, "context", spare=1),
        *_hop(trace, ""),
    ]
    if f"{HOP2}c2q" not in trace:
        idea = translate(
            "Every passage word is compared with every question word, and attention flows both "
            "ways from that to the answer."
        )
        return Plan(idea, [*stages, *_merge(trace, ""), *_read_again(trace)])
    idea = translate(
        "It reads twice: a summary of hop 1 rewrites some words, and hop 2 attends again. "
        "▲ and ▼ mark where hop 2 differs."
    )
    stages += [*_ruminate(trace), *_hop(trace, HOP2), *_merge(trace, HOP2), *_read_again(trace)]
    return Plan(idea, stages)


def _hop(trace: Trace[Prediction], hop: str) -> list[Stage]:
    """The similarity, and the two attentions that fork from it. `hop` prefixes their names."""
    scores, maxima = trace[f"{hop}similarity"], trace[f"{hop}row_max"]
    terms = [recorded(trace, f"{hop}{part}_term", part) for part in WORD_PAIRS]
    similarity = Stage(
        scores,
        translate("Similarity"),
        translate("word against word"),
        translate(
            "The question comes in from above, and each passage word gets a score against each "
            "of its words."
        ),
        "score",
        cell=translate("The passage's “{row}” and the question's “{column}” score {value}."),
        working=Working("sum", tuple(filter(None, terms))) if all(terms) else None,
        above=_over_the_question(trace, hop),
    )
    c2q = Stage(
        trace[f"{hop}c2q"],
        "C2Q",
        translate("rows sum to 100%"),
        translate(
            "A softmax along each row: each passage word shares its attention among the question "
            "words. One that matches none must still give it all, often to “who” or “?”."
        ),
        "question",
        cell=translate(
            "The passage's “{row}” gives the question's “{column}” {value} of its attention."
        ),
        working=Working("softmax", (scores,)),
        edit="c2q:{row}:{column}",
        switch="c2q",
    )
    best = Stage(
        maxima,
        translate("Best"),
        translate("of each row"),
        translate("Back to the similarity: each passage word keeps only its highest score."),
        "score",
        after=[similarity.name],
        cell=translate("The best score of “{row}” is {value}."),
        working=Working("max", (scores,)),
        spare=3,
    )
    q2c = Stage(
        trace[f"{hop}q2c"],
        "Q2C",
        translate("sums to 100%"),
        translate(
            "A softmax down the best scores picks the passage words that matter most to the "
            "question."
        ),
        cell=translate("“{row}” gets {value} of the question's attention."),
        working=Working("softmax", (maxima,)),
        edit="q2c:{row}",
        switch="q2c",
    )
    stages = [similarity, c2q, best, q2c]
    if f"{HOP2}c2q" not in trace:
        return stages
    if not hop:
        return [
            replace(stage, subtitle=translate("hop 1"), spare=2 * stage.spare) for stage in stages
        ]

    def first_hop(stage: Stage) -> Field:
        return trace[stage.name.removeprefix(hop)].described(title=translate("Hop 1"))

    says = (
        translate("Hop 2 compares the rewritten words again."),
        translate("C2Q again. ▲ and ▼ mark where it looks more, or less, than in hop 1."),
        best.says,
        translate("Q2C again. An outline shows each weight of hop 1."),
    )
    return [
        replace(
            stage,
            subtitle=translate("hop 2"),
            says=sentence,
            against=None if stage.hue == "score" else first_hop(stage),
            spare=2 * stage.spare,
        )
        for stage, sentence in zip(stages, says, strict=True)
    ]


def _over_the_question(trace: Trace[Prediction], hop: str) -> Stage | None:
    """What enters a hop from the question: its vectors, or how far its gate rewrote them."""
    if not hop:
        return next(iter(in_context(trace, "question", hue="question")), None)
    gate = recorded(trace, "question_gate", "question")
    return _gate(trace, "question", translate("Question gate")) if gate else None


def _gate(trace: Trace[Prediction], part: str, title: str) -> Stage:
    name = f"{part}_gate"
    share = rewritten(trace[name], title).described(name=name)
    order = (-share.values).argsort()[:MOST_REWRITTEN].tolist()
    says = translate(
        "Gates mix the summary into each word of both texts. The bars show the share that is "
        "rewritten, and the words with most are ringed."
    )
    if not share.values.any():
        says, order = translate("This gate rewrites nothing."), []
    cell = translate("The gate rewrites {value} of “{row}”, on average over its units.")
    stage = Stage(share, title, translate("rewritten"), says, "keyword", cell=cell, switch=name)
    return replace(stage, ringed=[(i,) for i in order if part == "context"])


def _ruminate(trace: Trace[Prediction]) -> list[Stage]:
    stages = []
    if "summary" in trace:
        units = some_units(trace["summary"])
        summary = derived("summary", "scores", units.values.ravel(), units.axes[-1])
        says = translate("A BiLSTM sums up all that hop 1 found in a single vector.")
        title, subtitle = translate("Summary"), translate("one vector")
        stages.append(Stage(summary, title, subtitle, says, "score", switch="hop2"))
    if recorded(trace, "context_gate", "context"):
        stages.append(_gate(trace, "context", translate("Gate")))
    return following(stages, "c2q", "q2c")


def _merge(trace: Trace[Prediction], hop: str) -> list[Stage]:
    says = translate("Each word's vector is joined with what C2Q and Q2C fetched for it.")
    after = ["context_gate" if hop else "context_encoded", f"{hop}c2q", f"{hop}q2c"]
    look = {"subtitle": "G", "hue": "score", "after": after, "spare": 1}
    return strips(trace, f"{hop}fused", translate("Merge"), says=says, **look)


def _read_again(trace: Trace[Prediction]) -> list[Stage]:
    says = translate("More BiLSTMs read the merged words, so each learns what matched nearby.")
    title = translate("Read again")
    return strips(trace, "modelled", title, subtitle="BiLSTM", says=says, hue="start", spare=2)
