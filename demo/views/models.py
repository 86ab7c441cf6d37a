"""Models: what was each model trained on, how good is it, and what are its limits?"""

from typing import Any

import streamlit as st

from mrc_core.predictors.cards import cards


def bullets(title: str, lines: list[str]) -> None:
    st.markdown(f"**{title}**\n\n" + "\n".join(f"- {line}" for line in lines))


def score_table(scores: list[dict[str, Any]]) -> str:
    rows = [
        f"| {s['data']} | {s['metric']} | **{s['value']:.1f}** | {s.get('paper') or '–'} |"
        for s in scores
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


shipped = cards()
for tab, own in zip(st.tabs([card["name"] for card in shipped]), shipped, strict=True):
    with tab:
        show_card(own)
