"""A light visitor that speaks Streamlit's WebSocket protocol: for tests and the benchmark."""

import json
import re
import secrets
import time
from contextlib import ExitStack
from html import unescape
from urllib.parse import urlsplit

from streamlit.proto.BackMsg_pb2 import BackMsg
from streamlit.proto.ForwardMsg_pb2 import ForwardMsg
from websockets.sync.client import connect


class Client:
    """`elements` holds what the last run drew, as (kind, message) pairs."""

    def __init__(self, url, headers=None):
        assert urlsplit(url).hostname == "127.0.0.1"
        self.closing = ExitStack()
        cookie = {"Cookie": f"mrc_visitor={secrets.token_hex(24)}"}
        connecting = connect(
            f"{url.replace('http', 'ws', 1)}/_stcore/stream",
            subprotocols=["streamlit"],
            additional_headers=cookie | (headers or {}),
            proxy=None,
            max_size=None,
            open_timeout=120,
            ping_interval=None,
        )
        self.socket = self.closing.enter_context(connecting)
        self.page, self.pages, self.elements, self.progress = "", {}, [], []
        self.run()

    def __enter__(self):
        return self

    def __exit__(self, *error):
        self.closing.close()

    def send(self, values=None):
        """`values` are by label. Texts and choices are strings; True presses a button."""
        message = BackMsg()
        message.rerun_script.page_script_hash = self.page
        widgets = {
            e.label: e.id for _, e in self.elements if hasattr(e, "label") and hasattr(e, "id")
        }
        for label, value in (values or {}).items():
            field = "trigger_value" if value is True else "string_value"
            message.rerun_script.widget_states.widgets.add(id=widgets[label], **{field: value})
        self.socket.send(message.SerializeToString())

    def receive(self, until=None):
        """Read until the run has finished, or until an element satisfies `until`."""
        drawn = {}
        while True:
            message = ForwardMsg.FromString(self.socket.recv(timeout=600))
            kind = message.WhichOneof("type")
            if kind == "new_session":
                drawn = {}
            elif kind == "navigation":
                self.pages = {p.page_name: p.page_script_hash for p in message.navigation.app_pages}
            elif kind == "delta" and (name := message.delta.new_element.WhichOneof("type")):
                element = getattr(message.delta.new_element, name)
                drawn[tuple(message.metadata.delta_path)] = (name, element)
                self.progress += [element.text] if name == "progress" else []
                if until and until(name, element):
                    break
            elif kind == "script_finished" and message.script_finished == 0:
                break
        self.elements = list(drawn.values())

    def run(self, values=None):
        """Gives the seconds that the visitor waited."""
        began = time.perf_counter()
        self.send(values)
        self.receive()
        return time.perf_counter() - began

    def go_to(self, title):
        self.page = self.pages[title]
        return self.run()

    def of(self, kind):
        return [element for name, element in self.elements if name == kind]

    @property
    def faults(self):
        errors = [alert.body for alert in self.of("alert") if alert.format == alert.ERROR]
        return errors + [exception.message for exception in self.of("exception")]

    @property
    def prose(self):
        [data] = (c.json for c in self.of("bidi_component") if c.component_name == "prose")
        return json.loads(data)

    @property
    def text(self):
        """The words of every HTML element but the styles."""
        bodies = (html.body for html in self.of("html") if not html.body.startswith("<style"))
        return unescape(re.sub(r"<[^>]+>", "", " ".join(bodies)))
