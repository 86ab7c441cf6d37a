"""Models: what was each model trained on, how good is it, and what are its limits?"""

from typing import Any

import streamlit as st

from mrc_app.state import keys
from mrc_app.state.session import keep, kept
from mrc_app.widgets.display import literal
from mrc_app.widgets.models import model_title
from mrc_core.figures.draw.captions import listed
from mrc_core.language import translatable, translate
from mrc_core.predictors.cards import card as read_card
from mrc_core.predictors.catalog import SHIPPED
from mrc_core.serving import listed_models
from mrc_core.tasks import Task

TASKS = {
    Task.READING: translatable("reading"),
    Task.SELECTION: translatable("selection"),
    Task.MATCHING: translatable("matching"),
    Task.RANKING: translatable("ranking"),
}


def bullets(title: str, lines: list[str]) -> None:
    st.markdown(f"**{title}**\n\n" + "\n".join(f"- {translate(line)}" for line in lines))


def score_table(scores: list[dict[str, Any]]) -> str:
    rows = [
        f"| {translate(row['data'])} | {translate(row['metric'])} | "
        f"**{row['value']:.1f}** | {row.get('paper') or '–'} |"
        for row in scores
    ]
    return "\n".join(
        [translate("| Data | Metric | Measured | Paper |"), "|---|---|--:|--:|", *rows]
    )


def show_card(card: dict[str, Any]) -> None:
    st.subheader(translate(card["title"]), anchor=False)
    st.markdown(translate(card["summary"]))
    task = translate(TASKS[card["task"]])
    languages = listed(map(translate, card["languages"]))
    size = translate("{millions:.1f} million weights", millions=card["parameters"] / 1e6)
    st.caption(f"`{card['name']}` · {task} · {languages} · {size} · {card['paper']}")
    left, right = st.columns(2, gap="large")
    with left:
        st.markdown(score_table(card["scores"]))
        st.caption(translate(card["score_notes"]))
        bullets(translate("Data and terms"), card["data"])
    with right:
        bullets(translate("Departures from the paper"), card["departures"])
        bullets(translate("Limits"), card["limits"])
    st.markdown(translate("**How it was trained**"))
    st.code("\n".join([*card["prepared_by"], card["command"]]), language=None, wrap_lines=True)


def main() -> None:
    if keep(keys.CARD) not in SHIPPED:
        st.session_state[keys.CARD] = SHIPPED[0]
    name = st.pills(
        translate("Model"),
        SHIPPED,
        format_func=model_title,
        required=True,
        label_visibility="collapsed",
        **kept(keys.CARD),
    )
    show_card(read_card(str(name)))
    if added := listed_models():
        titles = listed(map(model_title, added))
        note = translate(
            "The host has added these, which have no card here: {titles}.", titles=titles
        )
        st.caption(literal(note))


main()
