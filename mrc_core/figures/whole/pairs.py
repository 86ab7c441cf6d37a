"""The stages of the models that score two texts: matchers and rankers."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from mrc_core.figures.draw.captions import percent
from mrc_core.figures.headlines import measured, verdict_words
from mrc_core.figures.whole.stages import (
    Cell,
    Plan,
    Stage,
    derived,
    following,
    in_context,
    labels,
    layers,
    looking_up,
    plain_chain,
    recorded,
    result,
    strips,
)
from mrc_core.language import translate
from mrc_core.text import Token
from mrc_core.trace import Axis, Field, Trace
from mrc_core.trace.pairs import pair_attention, pair_terms, parts_of
from mrc_core.trace.results import Match, Relevance
from mrc_core.trace.roles import HEAD_ATTENTION, INTERACTION


def pair_plan(trace: Trace[Any]) -> Plan:
    outcome = trace.prediction
    plan = _keyword_bert(trace) if isinstance(outcome, Match) else _mv_lstm(trace)
    side_by_side = None if plan else _cross_encoder(trace)
    plan = plan or side_by_side or plain_chain(trace.fields)
    if pair_terms(trace):
        idea = translate(
            "Each text is read on its own and becomes one vector. The two vectors' score is the "
            "sum of these terms, one for each pair of words."
        )
        plan = replace(plan, idea=idea)
    if isinstance(outcome, Match):
        chance = translate("same: {chance}", chance=percent(outcome.score))
        shown = measured(outcome) if outcome.measure else chance
        says = translate("{name}: {text}", name=verdict_words(outcome), text=measured(outcome))
        word = translate("Same") if outcome.match else translate("Different")
        last = result("verdict", translate("Verdict"), word, says)
        last = replace(last, cell=shown, hue="score" if outcome.match else "negative")
    else:
        says = translate("Candidates are put in order by this score.")
        last = result("score", translate("Score"), f"{outcome.score:z.2f}", says)
    if side_by_side:
        last = replace(last, after=[stage.name for stage in plan.stages])
    return replace(plan, stages=[*plan.stages, last])


def _keyword_bert(trace: Trace[Match]) -> Plan | None:
    last = recorded(trace, "last_attention", *HEAD_ATTENTION)
    if last is None:
        return None
    words = last.axes[1]
    stages = []
    if lower := recorded(trace, "layer_attention", "layer", "token", "token"):
        stages.append(replace(layers(lower.name, "BERT", words, lower.values.mean(1)), hue="plain"))
    fork = [stage.name for stage in stages]
    stages.append(
        Stage(
            derived(last.name, "distribution", last.values[:, 0].mean(0), words),
            translate("Last layer"),
            translate("where [CLS] looks"),
            translate("One branch is BERT's last layer, in which [CLS] may look at every word."),
            cell=translate(
                "[CLS] gives “{row}” {value} of its attention, as the mean of all heads."
            ),
        )
    )
    mask = recorded(trace, "keyword_mask", "token", "token")
    attention = recorded(trace, "keyword_attention", *HEAD_ATTENTION)
    if mask is None or attention is None:
        return Plan(translate("Both texts are read together, layer after layer."), stages)
    stages += following(_keyword_branch(trace, mask, attention.at(None)), *fork)
    stages += following(_branches(trace.prediction), last.name, stages[-1].name)
    idea = translate(
        "Beside BERT's last layer runs a keyword layer, in which a word may look only at the "
        "other text's keywords. Both decide."
    )
    return Plan(idea, stages)


def _keyword_branch(trace: Trace[Match], mask: Field, attention: Field) -> list[Stage]:
    says = translate(
        "The other branch has a mask. Its only holes let a word look at the other text's keywords."
    )
    cell = translate("May “{row}” look at “{column}”? {value}")
    title, subtitle = translate("Keyword mask"), translate("who may look at whom")
    stages = [Stage(mask, title, subtitle, says, "keyword", cell=cell, switch="keyword_mask")]
    seen = attention.take(np.flatnonzero(mask.values.any(0)).tolist(), 1)
    if keywords := seen.axes[1].tokens:
        stages.append(
            Stage(
                derived(
                    seen.name, "distribution", seen.values, seen.axes[0], Axis("seen", keywords)
                ),
                translate("Keyword layer"),
                translate("attention"),
                translate(
                    "Through those holes, each word shares its attention among the keywords."
                ),
                "keyword",
                cell=translate(
                    "“{row}” gives “{column}” {value} of its attention, as the mean of all heads."
                ),
                edit="keyword_attention:{column}",
                switch="keyword_attention",
            )
        )
    says = translate("The new vectors are averaged over each text, and the two means are compared.")
    look = {"subtitle": translate("vectors to average"), "hue": "keyword", "spare": 1}
    return stages + strips(trace, "keyword_states", translate("Pooling"), says=says, **look)


def _branches(verdict: Match) -> list[Stage]:
    """The verdict's margin, as what the last layer gives alone and what the keyword layer adds."""
    if verdict.score_without_keywords is None:
        return []
    chances = np.clip([verdict.score_without_keywords, verdict.score], 1e-7, 1 - 1e-7)
    alone, both = np.log(chances / (1 - chances))
    rows = labels("branch", [translate("Last layer"), translate("Keyword layer")])
    says = translate(
        "The branches join. The last layer alone gives {alone:+.1f} and the keyword layer adds "
        "{added:+.1f}; a sum above 0 means “same”.",
        alone=alone,
        added=both - alone,
    )
    margins = derived("branches", "scores", [alone, both - alone], rows)
    return [Stage(margins, translate("Join"), translate("above 0: same"), says, "score")]


def _mv_lstm(trace: Trace[Relevance]) -> Plan | None:
    interactions = trace.with_role("similarity", *INTERACTION)
    if not interactions:
        return None
    slices, question, candidate = interactions[-1].axes
    cells = trace.prediction.cells
    stages = [*looking_up(trace, "candidate"), *in_context(trace, "candidate")]
    says = translate("Each word of the candidate is scored against each word of the question.")
    if len(slices) > 1:
        says = translate(
            "Each word of the candidate is scored against each word of the question, in {count} "
            "learnt ways called slices.",
            count=len(slices),
        )
    interaction = Stage(
        interactions[-1].arranged("candidate", "question", "slice"),
        translate("Interaction"),
        translate("only ringed cells go on"),
        says,
        "score",
        cell=translate("The candidate's “{row}” and the question's “{column}” score {value}."),
        above=next(iter(in_context(trace, "question", hue="question")), None),
        ringed=[(cell.candidate, cell.question, cell.slice) for cell in cells],
        edit="interaction:slice={pane}:{row}:{column}",
        switch="interaction",
    )
    stages.append(interaction)
    if pooled := recorded(trace, "pooled", "slice", "rank"):
        notes: dict[Cell, tuple[str, Sequence[Token]]] = {}
        for number in range(len(slices)):
            for rank, cell in enumerate(cell for cell in cells if cell.slice == number):
                pair = (candidate.tokens[cell.candidate], question.tokens[cell.question])
                note = translate(
                    "From “{row}” and “{column}”.", row=pair[0].text, column=pair[1].text
                )
                notes[rank, number] = (note, pair)
        says = translate("Only the strongest cells are kept, in order. All others are forgotten.")
        cell_words = translate("Place {row} in slice {column}: {value}.")
        stage = Stage(
            pooled.arranged("rank", "slice"),
            "k-max",
            translate("of each slice"),
            says,
            "keyword",
            cell=cell_words,
        )
        stages.append(replace(stage, notes=notes))
    idea = translate(
        "Of {count:,} scores between word pairs, only the {kept} ringed ones reach the result.",
        count=interactions[-1].values.size,
        kept=len(cells),
    )
    return Plan(idea, [*stages, *_perceptron(trace)])


def _perceptron(trace: Trace[Relevance]) -> list[Stage]:
    terms = recorded(trace, "hidden_terms", "unit")
    if terms is None:
        return []
    raising, lowering = terms.values.clip(min=0).sum(), terms.values.clip(max=0).sum()
    values = [raising, lowering, trace.prediction.score - raising - lowering]
    rows = labels("term", [translate("for"), translate("against"), translate("bias")])
    says = translate(
        "A perceptron of {count} units weighs the kept cells. Those for the candidate, those "
        "against it and a bias add up to the score.",
        count=terms.values.size,
    )
    drawn = derived(terms.name, "scores", values, rows)
    return [Stage(drawn, translate("Perceptron"), translate("its units' terms"), says)]


def _cross_encoder(trace: Trace[Any]) -> Plan | None:
    attention = pair_attention(trace)
    if attention is None:
        return None
    tokens = attention.axes[2]
    first, second = parts_of(trace)
    means = attention.values.mean(1)
    title = translate("Attention from the other text")
    stages = []
    for name, part, other in (("first_text", first, second), (attention.name, second, first)):
        own = tokens.positions(part)
        words = Axis(part, tuple(tokens.tokens[i] for i in own))
        received = means[:, tokens.positions(other)].mean(1)[:, own]
        stages.append(replace(layers(name, title, words, received), after=()))
    return Plan(translate("Both texts are read together, layer after layer."), stages)
