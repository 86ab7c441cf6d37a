"""Models: what was each model trained on, how good is it, and what are its limits?"""

import html
from collections import defaultdict
from typing import Any

import streamlit as st

from mrc_app.state import settings
from mrc_app.widgets.display import controls, literal
from mrc_app.widgets.models import model_title
from mrc_core.analysis.judging.weights import judge_card
from mrc_core.figures.draw.captions import with_commas
from mrc_core.language import current_language, translate
from mrc_core.predictors.cards import card
from mrc_core.predictors.catalog import SHIPPED
from mrc_core.serving import listed_models

Card = dict[str, Any]


def scores_html(scores: list[dict[str, Any]]) -> str:
    """Each data set once, with its scores under it."""
    by_data = defaultdict(list)
    for score in scores:
        name = translate(score["metric"])
        if paper := score.get("paper"):
            name = translate("{metric} (paper: {score})", metric=name, score=paper)
        by_data[score["data"]].append(
            f"<span><b>{score['value']:.1f}</b> {html.escape(name)}</span>"
        )
    blocks = [
        f"<dt>{html.escape(translate(data))}</dt><dd>{''.join(values)}</dd>"
        for data, values in by_data.items()
    ]
    return f'<dl class="mrc-card-scores">{"".join(blocks)}</dl>'


def bullets(lines: list[str]) -> str:
    return "\n".join(f"- {translate(line)}" for line in lines)


def facts(shown: Card) -> str:
    parts = [with_commas(map(translate, shown["languages"]))]
    if count := shown.get("parameters"):
        is_chinese = current_language() == "zh"  # which counts in ten thousands
        amount = f"{count / 1e4:.0f} 万" if is_chinese else f"{count / 1e6:.1f} million"
        parts.append(translate("{amount} weights", amount=amount))
    if paper := shown.get("paper"):
        parts.append(translate(paper))
    return " · ".join(parts)


def show_card(shown: Card) -> None:
    st.subheader(translate(shown["title"]), anchor=False)
    st.markdown(translate(shown["summary"]))
    st.caption(facts(shown))
    left, right = st.columns(2, gap="medium")
    with left:
        st.markdown(translate("**Measured scores**"))
        st.html(scores_html(shown["scores"]))
        st.caption(translate(shown["score_notes"]))
    with right:
        st.markdown(translate("**Limits**"))
        st.markdown(bullets(shown["limits"]))
        st.expander(translate("Data and terms")).markdown(bullets(shown["data"]))
        if departures := shown.get("departures"):
            st.expander(translate("Departures from the paper")).markdown(bullets(departures))
        if command := shown.get("command"):
            commands = "\n".join([*shown.get("prepared_by", ()), command])
            st.expander(translate("How it was trained")).code(commands, None, wrap_lines=True)


def main() -> None:
    cards = {name: card(name) for name in SHIPPED} | {"judge": judge_card()}
    name = controls("card").selectbox(
        translate("Model"),
        list(cards),
        format_func=lambda name: translate(cards[name]["title"]),
        label_visibility="collapsed",
        width=360,
        **settings.CARD.among(cards),
    )
    show_card(cards[name])
    if added := listed_models():
        titles = with_commas(map(model_title, added))
        note = translate(
            "The host has added these, which have no card here: {titles}.", titles=titles
        )
        st.caption(literal(note))


main()
