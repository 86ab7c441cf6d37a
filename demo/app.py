"""The app's entry point: `mrc demo`, or `streamlit run demo/app.py`."""

from pathlib import Path

# Plotly uses pandas once it is in sys.modules, and fails if another thread is still importing it.
import pandas  # noqa: F401
import streamlit as st

from mrc_app import saving
from mrc_app.display import fetch_plotly_early, prepare_page, show_error
from mrc_app.links import follow_link
from mrc_app.share import forget_offer, show_top_bar
from mrc_app.work import attendance
from mrc_core import InputError
from mrc_core.serving import bound_library_caches

FOLDER = Path(__file__).parent
TITLES = ("Read", "Match", "Rank", "Compare", "Errors", "Learn", "Keywords", "Models")


def main() -> None:
    bound_library_caches()
    st.set_page_config("MRC Lens", page_icon=str(FOLDER / "icon.svg"), layout="wide")
    st.logo(str(FOLDER / "logo.svg"), size="large")
    pages = [
        st.Page(f"views/{title.lower()}.py", title=title, default=title == "Read")
        for title in TITLES
    ]
    pages.append(st.Page("views/saved.py", title="Saved", visibility="hidden"))
    page = st.navigation(pages, position="top")
    name = page.title.lower()

    with st.container(key="unseen"):
        saving.resume(name)
        early = fetch_plotly_early()
        prepare_page()
    top_bar = st.container()
    forget_offer()
    try:
        follow_link(name)
    except InputError as error:
        with top_bar:
            show_error(error)
    saving.save()  # before the page too, which may wait long for a model or be interrupted
    try:
        page.run()
    except InputError as error:
        show_error(error)
    early.empty()
    with top_bar:
        show_top_bar(name)
    saving.save()


with attendance.drawing():
    main()
