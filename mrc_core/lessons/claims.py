"""The last step of each paper's lesson: what the paper claims, beside what our models measure."""

from collections.abc import Callable
from functools import partial

from mrc_core.figures.draw.captions import paragraph
from mrc_core.figures.draw.teaching import labelled_bars
from mrc_core.figures.views.ranking import FORMS
from mrc_core.language import translatable, translate
from mrc_core.lessons.parts import Desk, Shown, Step
from mrc_core.predictors.cards import card

CLOSE = 0.5  # points; one training run cannot settle a smaller difference


def _shown(desk: Desk, measure: str, bars: dict[str, float], finding: str, *remarks: str) -> Shown:
    caption = translate("These scores are from the models' cards, not from your text.")
    axes = (translate("Model"), measure)
    panel = labelled_bars(measure, caption, list(bars.items()), axes, desk.palette, ".1f")
    return Shown(None, panel, "", finding, remarks)


def _score(model: str, metric: str, whose: str = "value") -> float:
    """From a model's card. `whose` is "value" for our score, or "paper"."""
    return next(score[whose] for score in card(model)["scores"] if score["metric"] == metric)


def _standing(ours: float, theirs: float) -> str:
    if abs(ours - theirs) < CLOSE:
        return translate("about the same as the paper's")
    gap = abs(ours - theirs)
    if ours > theirs:
        return translate("{gap:.1f} points above the paper's", gap=gap)
    return translate("{gap:.1f} points below the paper's", gap=gap)


def _gain(ours: float, theirs: float) -> str:
    if ours < CLOSE:
        return translate("We do not find that gain")
    return (
        translate("We find that gain too")
        if ours > theirs - CLOSE
        else translate("We find a smaller gain")
    )


def _switched_off(model: str, part: str) -> list[str]:
    """How often a model's result changes on dev when a part of it is switched off."""
    return [
        translate(
            "Switching {part} off after training changes {changed:,} of {examples:,} results on "
            "{data} ({share:.1%}): {better:,} for the better and {worse:,} for the worse. That "
            "shows how much these weights lean on it, not what training without it would give.",
            part=part,
            data=translate(trial["data"]),
            share=trial["changed"] / trial["examples"],
            **{count: trial[count] for count in ("changed", "examples", "better", "worse")},
        )
        for trial in card(model)["switched_off"][:1]
    ]


def _bidaf(desk: Desk) -> Shown:
    ours, theirs = _score("bidaf", "F1"), _score("bidaf", "F1", "paper")
    finding = translate(
        "Our BiDAF scores {ours:.1f} F1 on SQuAD 1.1 dev: {standing}. It is smaller, and has "
        "newer word vectors and another way of training.",
        ours=ours,
        standing=_standing(ours, theirs),
    )
    bars = {translate("The paper"): theirs, translate("Ours"): ours}
    return _shown(desk, translate("F1 on SQuAD 1.1 dev"), bars, finding)


def _ruminating(desk: Desk) -> Shown:
    ours, theirs = (
        _score("ruminating", "F1", whose) - _score("bidaf", "F1", whose)
        for whose in ("value", "paper")
    )
    equal = card("ruminating")["gain_at_equal_training"]
    finding = translate(
        "{gain}. The paper's model is {theirs:+.1f} F1 from the published BiDAF. After {epochs} "
        "epochs of the same training, ours is {equal:+z.1f} from a BiDAF. The two in this app were "
        "trained differently, and there the difference is {ours:+z.1f}. Each was trained once.",
        gain=_gain(equal["value"], theirs),
        theirs=theirs,
        epochs=equal["epochs"],
        equal=equal["value"],
        ours=ours,
    )
    bars = {
        translate("The paper"): theirs,
        translate("Ours, trained alike"): equal["value"],
        translate("Ours, in this app"): ours,
    }
    remarks = _switched_off("ruminating", translate("the second hop"))
    return _shown(desk, translate("F1 gained over BiDAF"), bars, finding, *remarks)


def _minimal_context(desk: Desk) -> Shown:
    ours, theirs = (_score("selector", "top-1 accuracy", whose) for whose in ("value", "paper"))
    finding = translate(
        "Our selector's first sentence holds the answer for {ours:.1f}% of SQuAD 1.1 dev: "
        "{standing}.",
        ours=ours,
        standing=_standing(ours, theirs),
    )
    remark = translate(
        "To see whether that saves time, switch on Minimal context on Read. In front of a small "
        "reader and a single paragraph, it may not."
    )
    bars = {translate("The paper"): theirs, translate("Ours"): ours}
    return _shown(desk, translate("First sentence right, %"), bars, finding, remark)


def _keyword_bert(model: str, desk: Desk) -> Shown:
    bars, lines = {}, []
    for trial in card("keyword-bert")["keyword_layer_gains"]:
        depth, ours, theirs = trial["layers"], trial["value"], trial["paper"]
        bars[translate("Paper, {depth} layers", depth=depth)] = theirs
        bars[translate("Ours, {depth} layers", depth=depth)] = ours
        lines.append(
            translate(
                "{gain} with {depth} layers: {ours:+.1f} points.",
                gain=_gain(ours, theirs),
                depth=depth,
                ours=ours,
            )
        )
    lines.append(
        translate("Ours are small runs on 4,000 English pairs; the paper's pairs are not public.")
    )
    remarks = _switched_off(model, translate("the keyword layer"))
    return _shown(desk, translate("Accuracy gained, points"), bars, paragraph(*lines), *remarks)


def _mv_lstm(desk: Desk) -> Shown:
    scores = {translate(form): _score(model, "MAP") for form, model in FORMS.items()}
    best = max(scores, key=scores.__getitem__)
    spread = scores[best] - min(scores.values())
    finding = translate(
        "Of ours, the {best} form ranks best, and all three lie within {spread:.1f} points. "
        "WikiQA dev has 126 questions, too few to settle a point or two, and our tensor form was "
        "trained on more questions than the others.",
        best=best.lower(),
        spread=spread,
    )
    return _shown(desk, translate("MAP on WikiQA dev"), scores, finding)


def _claim(text: str, show: Callable[[Desk], Shown]) -> Step:
    title = translatable("Does the paper's claim hold?")
    return Step("claim", translatable("The paper's claim"), title, text, "", show)


BIDAF = _claim(
    translatable(
        "The paper claims that attention in both directions, kept for every word and not summed "
        "up early, finds the answers that people mark. F1 is the overlap with their answers."
    ),
    _bidaf,
)
RUMINATING = _claim(
    translatable(
        "The paper claims that reading a second time mends mistakes of the first reading, and so "
        "scores above BiDAF. F1 is the overlap with people's answers."
    ),
    _ruminating,
)
MINIMAL_CONTEXT = _claim(
    translatable(
        "The paper claims that most questions need only one sentence, that a small network can "
        "find it, and that reading is then much faster and about as good."
    ),
    _minimal_context,
)
_OF_KEYWORDS = translatable(
    "The paper claims that the keyword layer makes BERT more accurate at every depth, and most of "
    "all where BERT has few layers."
)
KEYWORD_BERT = _claim(_OF_KEYWORDS, partial(_keyword_bert, "keyword-bert"))
KEYWORD_BERT_ZH = _claim(_OF_KEYWORDS, partial(_keyword_bert, "keyword-bert-zh"))
MV_LSTM = _claim(
    translatable(
        "The paper claims that matching position by position beats one vector for each text, and "
        "that the tensor form is the best of the three. MAP is higher the nearer the top the right "
        "candidates stand. We measure only the second claim."
    ),
    _mv_lstm,
)
