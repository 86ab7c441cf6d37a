"""What a page says when a model gets a built-in example wrong, or goes against its paper.

An example holds its right result and, under "paper", what an architecture's paper leads one to
expect of it. Whether the model agrees is always taken from the result on screen.
"""

from mrc_app.state.examples import Example
from mrc_app.widgets.display import said
from mrc_core.analysis.scoring.metrics import answer_scores, rule_for
from mrc_core.language import Message, translatable, translate
from mrc_core.predictors.shipped import shipped_configs
from mrc_core.trace.results import Match, Prediction, Ranking

_RIGHT_F1 = 0.5
_THE_MODEL = translatable("The model")


def _against_paper(example: Example, model: str) -> str:
    architecture = shipped_configs().get(model, {}).get("architecture")
    claim = example.get("paper", {}).get(architecture)
    return translate("That goes against the paper: {claim}.", claim=Message(claim)) if claim else ""


def on_answer(example: Example, model: str, prediction: Prediction, who: str = _THE_MODEL) -> str:
    golds = [example["answer"]] if example["answer"] else []
    if answer_scores(prediction.text, golds, rule_for(golds))[1] >= _RIGHT_F1:
        return ""
    who = translate(who)
    wrong = translate("{who} gets this example wrong: the passage does not say.", who=who)
    if golds:
        wrong = translate(
            "{who} gets this example wrong: the answer is “{answer}”.", who=who, answer=golds[0]
        )
    return said([wrong, _against_paper(example, model)])


def on_selection(example: Example, prediction: Prediction) -> str:
    """For a prediction whose sentences the learned selector chose."""
    start = example["passage"].find(example.get("distractor", "\0"))
    if not any(s.kept and s.start <= start < s.end for s in prediction.sentences):
        return ""
    return translate(
        "At this setting the selector keeps the distracting sentence. That goes against the paper: "
        "there, selection discards such a sentence."
    )


def on_verdict(example: Example, model: str, verdict: Match) -> str:
    if verdict.match == example["same"]:
        return ""
    wrong = translate("The model gets this example wrong: the two differ in meaning.")
    if example["same"]:
        wrong = translate("The model gets this example wrong: the two mean the same.")
    return said([wrong, _against_paper(example, model)])


def on_ranking(example: Example, model: str, ranking: Ranking) -> str:
    order = [candidate.index for candidate in ranking.ranking]
    place = order.index(example["best"]) + 1
    if place == 1:
        return ""
    wrong = translate(
        "The model gets this example wrong: the right candidate is in place {place}.", place=place
    )
    return said([wrong, _against_paper(example, model)])
