"""The app's entry point: `mrc demo`, or `streamlit run demo/app.py`."""

from pathlib import Path

# Plotly uses pandas once it is in sys.modules, and fails if another thread is still importing it.
import pandas  # noqa: F401
import streamlit as st

from mrc_app.display import fetch_plotly_early, prepare_page, show_error
from mrc_app.share import follow_link, show_share_bar
from mrc_app.work import attendance
from mrc_core import InputError

TITLES = ("Read", "Match", "Rank", "Compare", "Errors", "Learn", "Keywords", "Models")

st.set_page_config("MRC Lens", page_icon=str(Path(__file__).with_name("icon.svg")), layout="wide")
st.logo(str(Path(__file__).with_name("logo.svg")), size="large")
pages = [st.Page(f"views/{own.lower()}.py", title=own, default=own == "Read") for own in TITLES]
pages.append(st.Page("views/saved.py", title="Saved", visibility="hidden"))
page = st.navigation(pages, position="top")

with attendance.drawing():
    early = fetch_plotly_early()
    prepare_page()
    share_bar = st.container()
    try:
        follow_link(page.title.lower())
    except InputError as error:
        with share_bar:
            show_error(error)
    try:
        page.run()
    except InputError as error:
        show_error(error)
    early.empty()
    with share_bar:
        show_share_bar(page.title.lower())
