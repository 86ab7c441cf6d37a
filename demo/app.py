"""The app's entry point: `mrc demo`, or `streamlit run demo/app.py`."""

from pathlib import Path

import streamlit as st

from demo_display import prepare_page, show_error
from mrc_core import InputError

st.set_page_config("MRC Lens", page_icon=str(Path(__file__).with_name("icon.svg")), layout="wide")
st.logo(str(Path(__file__).with_name("logo.svg")), size="large")
prepare_page()
page = st.navigation(
    [
        st.Page("views/read.py", title="Read", default=True),
        st.Page("views/match.py", title="Match"),
        st.Page("views/rank.py", title="Rank"),
        st.Page("views/compare.py", title="Compare"),
        st.Page("views/keywords.py", title="Keywords"),
        st.Page("views/models.py", title="Models"),
    ],
    position="top",
)
try:
    page.run()
except InputError as error:
    show_error(error)
