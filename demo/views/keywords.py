"""The address /keywords, which opens Match on the keywords of a corpus."""

import streamlit as st

from mrc_app.state import settings

settings.MODE["match"].put(None)
settings.VIEW["match"].put("keywords")
st.switch_page("views/match.py")
