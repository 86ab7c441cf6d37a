"""Models: what was each model trained on, how good is it, and what are its limits?"""

from typing import Any

import streamlit as st

from mrc_app import keys
from mrc_app.display import literal
from mrc_app.models import model_title
from mrc_app.session import keep, kept
from mrc_core.predictors.cards import card as read_card
from mrc_core.predictors.catalog import SHIPPED
from mrc_core.serving import listed_models


def bullets(title: str, lines: list[str]) -> None:
    st.markdown(f"**{title}**\n\n" + "\n".join(f"- {line}" for line in lines))


def score_table(scores: list[dict[str, Any]]) -> str:
    rows = [
        f"| {row['data']} | {row['metric']} | **{row['value']:.1f}** | {row.get('paper') or '–'} |"
        for row in scores
    ]
    return "\n".join(["| Data | Metric | Measured | Paper |", "|---|---|--:|--:|", *rows])


def show_card(card: dict[str, Any]) -> None:
    st.subheader(card["title"], anchor=False)
    st.markdown(card["summary"])
    languages = ", ".join(card["languages"])
    st.caption(
        f"`{card['name']}` · {card['task']} · {languages} · "
        f"{card['parameters'] / 1e6:.1f} million weights · {card['paper']}"
    )
    left, right = st.columns(2, gap="large")
    with left:
        st.markdown(score_table(card["scores"]))
        st.caption(card["score_notes"])
        bullets("Data and terms", card["data"])
    with right:
        bullets("Departures from the paper", card["departures"])
        bullets("Limits", card["limits"])
    st.markdown("**How it was trained**")
    st.code("\n".join([*card["prepared_by"], card["command"]]), language=None, wrap_lines=True)


def main() -> None:
    if keep(keys.CARD) not in SHIPPED:
        st.session_state[keys.CARD] = SHIPPED[0]
    name = st.pills(
        "Model",
        SHIPPED,
        format_func=model_title,
        required=True,
        label_visibility="collapsed",
        **kept(keys.CARD),
    )
    show_card(read_card(str(name)))
    if added := listed_models():
        titles = ", ".join(map(model_title, added))
        st.caption(literal(f"The host has added these, which have no card here: {titles}."))


main()
