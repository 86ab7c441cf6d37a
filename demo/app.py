"""The app's entry point: `mrc demo`, or `streamlit run demo/app.py`.

Streamlit imports this file once, to find the server `app`. It then runs the file as a script
whenever a visitor's page has to be drawn.
"""

from pathlib import Path

# Plotly uses pandas once it is in sys.modules, and fails if another thread is still importing it.
import pandas  # noqa: F401
import streamlit as st

from mrc_app import server
from mrc_app.shell import resuming
from mrc_app.shell.links import follow_link
from mrc_app.shell.share import forget_offer, open_waiting_file, show_top_bar
from mrc_app.state import saving
from mrc_app.state.language import visitors_language
from mrc_app.widgets.display import controls, prepare_page, show_error
from mrc_app.widgets.work import attendance
from mrc_core import InputError
from mrc_core.language import ask_for_language, current_language, speaking, translatable, translate

FOLDER = Path(__file__).parent
TITLES = {
    "read": translatable("Read"),
    "learn": translatable("Learn"),
    "match": translatable("Match"),
    "rank": translatable("Rank"),
    "compare": translatable("Compare"),
    "errors": translatable("Errors"),
    "models": translatable("Models"),
    "keywords": translatable("Keywords"),
    "saved": translatable("Saved"),
}
NOT_IN_THE_MENU = ("keywords", "saved")


def main() -> None:
    st.set_page_config("MRC Lens", page_icon=str(FOLDER / "icon.svg"), layout="wide")
    st.logo(str(FOLDER / "logo.svg"), size="large")
    pages = [
        st.Page(
            f"views/{name}.py",
            title=translate(title),
            default=name == "read",
            visibility="hidden" if name in NOT_IN_THE_MENU else "visible",
        )
        for name, title in TITLES.items()
    ]
    page = st.navigation(pages, position="top")
    name = page.url_path or "read"

    with st.container(key="unseen"):
        resuming.resume(name)
        receipt = st.empty()
        prepare_page()
    if resuming.awaits_tab():
        return
    top_bar = st.container()
    forget_offer()
    with top_bar:
        open_waiting_file()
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
    if current_language() != "en":
        controls("translation").caption(translate("This translation was made by a language model."))
    with top_bar:
        show_top_bar(name)
    saving.save()
    resuming.confirm_saving(receipt, top_bar)


if __name__ == "__main__":
    ask_for_language(visitors_language)  # for callbacks and fragments, which run outside the block
    with attendance.drawing(), speaking(visitors_language()):
        main()
else:
    app = st.App(__file__, lifespan=server.lifespan, middleware=server.MIDDLEWARE)
