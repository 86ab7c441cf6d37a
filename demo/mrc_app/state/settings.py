"""Every setting that a link can hold, declared once: its key, its default and its allowed values.

A page draws a setting with `st.toggle(label, **MINIMAL.widget())` or `KEEP.slider(label)`. That is
all it takes for the value to be saved with the visitor's work and to go into the page's links.
A value is an id or the user's own text, never a title. Keys are stored, so they never change.
"""

from collections.abc import Collection, Sequence
from dataclasses import dataclass
from typing import Any

import streamlit as st

from mrc_app.state import session
from mrc_core.keywords import mining, negatives
from mrc_core.language import LANGUAGES
from mrc_core.lessons import LESSONS
from mrc_core.tasks import Task
from mrc_core.text.selection import DEFAULT_THRESHOLD
from mrc_core.whatif import perturb

BY_SCRIPT = "auto"  # in place of a model's name: the shipped model for the text's language


@dataclass(frozen=True)
class Between:
    """The decimal numbers from `low` to `high`. A slider moves through them by `step`."""

    low: float
    high: float
    step: float


@dataclass(frozen=True)
class Models:
    """The name of a model for `task`, or with `most` a list of up to that many names."""

    task: Task
    most: int | None = None


@dataclass(frozen=True)
class Setting:
    """One value of a visitor's work.

    Attributes:
        key: Its name in `st.session_state`, in links and in saved work.
        allowed: A type, or the allowed values, or a range of decimals, or a kind of model.
        default: Its value until the visitor chooses one. With None, the page decides.
        pages: The pages whose links hold it. A setting without pages is only saved, and may be
            declared in the module that uses it.
    """

    key: str
    allowed: type | Sequence[Any] | Between | Models = str
    default: Any = None
    pages: tuple[str, ...] = ()

    def allows(self, value: Any) -> bool:
        """Whether a widget can take this value. True is not 1 here, and neither is 1.0."""
        match self.allowed:
            case type() as kind:
                return type(value) is kind
            case Between(low, high):
                return type(value) is float and low <= value <= high
            case Models(most=most):
                return isinstance(value, list if most else str)
            case choices:
                return type(value) is type(choices[0]) and value in choices

    @property
    def value(self) -> Any:
        """The visitor's choice, or else the default. Reading it marks it as shown on this page."""
        value = session.keep(self.key)
        return value if self.allows(value) else self.default

    def put(self, value: Any) -> None:
        """Set it, also for a page that is not on screen. None returns it to its default."""
        session.put(self.key, value)

    def widget(self, default: Any = None) -> dict[str, Any]:
        """The keyword arguments that bind a widget to it. `default` replaces the declared one."""
        if not self.allows(session.keep(self.key)):
            session.state[self.key] = self.default if default is None else default
        return session.kept(self.key)

    def among(self, options: Collection[Any], default: Any = None) -> dict[str, Any]:
        """As `widget`, for a list whose options change. The first is the last resort."""
        if session.keep(self.key) not in options:
            wishes = (default, self.default, *options)
            session.state[self.key] = next((wish for wish in wishes if wish in options), None)
        return session.kept(self.key)

    def suggested(self, suggestion: Any) -> dict[str, Any]:
        """As `widget`, for one that follows a changing suggestion until the user changes it."""
        return session.suggested(self.key, suggestion)

    def tie(self, *inputs: Any) -> None:
        """Make it belong to some inputs: it is set aside when they go, and returns with them."""
        session.tie(self.key, *inputs)

    def slider(self, label: str, **look: Any) -> Any:
        """Draw a slider over the allowed values, and give the chosen one."""
        match self.allowed:
            case Between(low, high, step):
                return st.slider(label, low, high, step=step, **look, **self.widget())
            case range() as numbers:
                return st.slider(label, numbers[0], numbers[-1], **look, **self.widget())
            case tuple() as choices:
                return st.select_slider(label, choices, **look, **self.widget())
        raise TypeError(f"The setting {self.key} has no range to slide over.")


_LINKED: list[Setting] = []


def _linked(pages: str, key: str, allowed: Any = str, default: Any = None) -> Setting:
    """Declare a setting that the links of these pages hold. `pages` are parted by blanks."""
    _LINKED.append(Setting(key, allowed, default, tuple(pages.split())))
    return _LINKED[-1]


def _per_page(pages: str, key: str, allowed: Any = str, default: Any = None) -> dict[str, Setting]:
    """Declare one setting for each page. In `key`, {page} stands for the page's name."""
    return {
        page: _linked(page, key.format(page=page).removeprefix("read-"), allowed, default)
        for page in pages.split()
    }


def of_page(page: str) -> dict[str, Setting]:
    """The settings that a link to this page may hold, by key."""
    return {setting.key: setting for setting in _LINKED if page in setting.pages}


# Read and Compare
QUESTION = _linked("read compare", "question")
PASSAGE = _linked("read compare", "passage")
FOCUS = _linked("read compare", "focus", range(10**7))
LEFT_OUT = _linked("read compare", "left-out", list)
PROMPT = _linked("read compare", "prompt")
READER = _linked("read", "reader", Models(Task.READING), BY_SCRIPT)
MINIMAL = _linked("read", "minimal", bool, False)
RULE = _linked("read", "rule", ("dyn", "top", "tfidf"), "dyn")
THRESHOLD = _linked(
    "read",
    "threshold",
    (0.0, 0.1, 0.3, 0.5, 0.7, 0.8, 0.9, 0.95, 0.98, 0.99, 0.995, 0.999, 1.0),
    DEFAULT_THRESHOLD,
)
SENTENCES_KEPT = _linked("read", "keep", range(1, 11), 1)
TARGET = _linked("read", "target")
AGAINST = _linked("read", "against")
CONTRAST_VIEW = _linked("read", "contrast-view")
MOST_COMPARED = 3
COMPARED = _linked("compare", "compared", Models(Task.READING, most=MOST_COMPARED))
SOURCE = Setting("source", ("documents",))
DOCUMENTS = Setting("documents", list)

# Match, with its keywords
TEXT_A = _linked("match", "text_a")
TEXT_B = _linked("match", "text_b")
MATCHER = _linked("match", "matcher", Models(Task.MATCHING), BY_SCRIPT)
KEYWORDS = _linked("match", "own-keywords", list)
BANK = _linked("match", "bank")
OPENED_RESULT = _linked("match", "opened")
ALPHA = _linked("match", "alpha", Between(0.0, 1.0, 0.05), negatives.ALPHA)
BETA = _linked("match", "beta", Between(0.0, 3.0, 0.1), negatives.BETA)
CORPUS = _linked("match", "corpus")
DIFF_IDF = _linked("match", "diff-idf", Between(0.0, 6.0, 0.1), mining.DEFAULT_DIFF_IDF)
DOMAIN = _linked("match", "domain")
LOOK_UP = _linked("match", "look-up", str, "")
DICTIONARY = Setting("dictionary-file", list)
CORPUS_FILE = Setting("corpus-file", list)

# Rank
RANK_QUESTION = _linked("rank", "rank_question")
CANDIDATES = _linked("rank", "candidates")
RANKER = _linked("rank", "ranker", Models(Task.RANKING), BY_SCRIPT)
CANDIDATE = _linked("rank", "own-candidate", range(10**6))
BESIDE = _linked("rank", "beside", Models(Task.RANKING, most=3))
#: By the most cells that the model can pool.
POOLED_CELLS = {
    most: _linked("rank", f"k-{most}", range(1, most + 1), most) for most in range(2, 51)
}

# The picture and What if, by page
VIEW = _per_page("read match rank compare", "{page}-view")
LAYER = _per_page("read match rank", "{page}-layer", range(999), 0)
HEAD = _per_page("read match rank", "{page}-head", range(999), 0)
ROLLOUT = _per_page("read match rank", "{page}-rollout", bool, False)
MODE = _per_page("read match rank", "what-if-{page}", ("edit", "matter", "break", "contrast"))
CHANGE = _per_page("read match rank", "break-{page}", tuple(perturb.RULES))
DISTRACTOR = _per_page("read match rank", "distractor-{page}")
OLD_NAME = _per_page("read match rank", "Name-{page}")
NEW_NAME = _per_page("read match rank", "Becomes-{page}")
SEED = _per_page("read match rank", "seed-{page}", range(10**6), 0)

# Learn
LESSON = _linked("learn", "lesson")
STEP = _linked("learn", "step")
TRANSFORMER = _linked("learn", "transformer", Models(Task.READING))
LESSON_PICK = _linked("learn", "lesson-pick", list, ())
LESSON_EXAMPLES = _linked("learn", "lesson-examples", tuple(LANGUAGES))
#: By the key of the lesson's text box.
LESSON_TEXTS = {
    box.key: _linked("learn", f"learn-{box.key}")
    for lesson in LESSONS.values()
    for box in lesson.all_inputs
}

# Errors, Models and Saved
ERRORS_VIEW = _linked("errors", "errors-view")
CARD = _linked("models", "card")
SAVED_TRACE = Setting("saved", list)
