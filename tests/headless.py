"""Running the app's pages without a browser, through Streamlit's AppTest."""

import re
import sys

from streamlit.testing.v1 import AppTest

from mrc_core.files.paths import bundled
from mrc_core.serving.links import Scene

sys.path.insert(0, str(bundled("demo")))


def new_visit(page_name="read", **state):
    """A page as a new visitor gets it, with `state` already in the session."""
    page = AppTest.from_file(str(bundled("demo") / "app.py"), default_timeout=300)
    for key, value in state.items():
        page.session_state[key] = value
    page.run()
    return sound(page) if page_name == "read" else go_to(page, page_name)


def opened(page_name, edits=(), **settings):
    """A page as a link with these settings opens it."""
    page = AppTest.from_file(str(bundled("demo") / "app.py"), default_timeout=300)
    page.query_params["scene"] = Scene(page_name, settings, tuple(edits)).code()
    page.run()
    return sound(page) if page_name == "read" else go_to(page, page_name)


def go_to(page, page_name):
    return sound(page.switch_page(f"views/{page_name}.py").run())


def sound(page):
    """The page, which shows neither a traceback nor an error."""
    assert not page.exception, [(fault.message, *fault.stack_trace) for fault in page.exception]
    assert not page.error, [error.value for error in page.error]
    return page


def labelled(widgets, label):
    [widget] = [widget for widget in widgets if widget.label.startswith(label)]
    return widget


def click(page, label):
    return sound(labelled(page.button, label).click().run())


def choose(page, label, value):
    return sound(labelled(page.selectbox, label).set_value(value).run())


def said(page):
    """The page's sentences, without Markdown's escapes."""
    texts = [*page.caption, *page.markdown, *page.warning, *page.info]
    return re.sub("[\\\\\u2060]", "", " ".join(text.value for text in texts))


def html_of(page):
    bodies = (element.proto.body for element in page.get("html"))
    return " ".join(body for body in bodies if "stMainBlockContainer" not in body)


def link_of(page):
    page.session_state["share"] = True
    [address] = [code.value for code in sound(page.run()).code if "scene=" in code.value]
    return Scene.of_code(address.partition("=")[2])


def shown_trace(page):
    return page.session_state["offered"].trace
