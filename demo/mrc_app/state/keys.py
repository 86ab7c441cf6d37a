"""The keys of `st.session_state` that more than one module uses.

Links and kept work store values under these names, so a released name never changes.
"""

# Texts
QUESTION, PASSAGE = "question", "passage"
TEXT_A, TEXT_B = "text_a", "text_b"
RANK_QUESTION, CANDIDATES = "rank_question", "candidates"
BANK = "bank"
DICTIONARY = "dictionary-file"
CORPUS_FILE = "corpus-file"
DOCUMENTS = "documents"

# Read and Compare
READER = "reader"
MINIMAL, RULE, THRESHOLD, SENTENCES_KEPT = "minimal", "rule", "threshold", "keep"
FOCUS = "focus"
SOURCE = "source"
LEFT_OUT = "left-out"
TARGET, AGAINST, CONTRAST_VIEW = "target", "against", "contrast-view"
PROMPT = "prompt"
COMPARED = "compared"

# Match
MATCHER = "matcher"
KEYWORDS = "own-keywords"
OPENED_RESULT = "opened"
ALPHA, BETA = "alpha", "beta"

# Rank
RANKER = "ranker"
CANDIDATE = "own-candidate"
BESIDE = "beside"

# Learn
LESSON, STEP, TRANSFORMER = "lesson", "step", "transformer"
LESSON_PICK = "lesson-pick"
LESSON_EXAMPLES = "lesson-examples"

# Keywords
CORPUS, DIFF_IDF, DOMAIN, LOOK_UP = "corpus", "diff-idf", "domain", "look-up"

# Models
CARD = "card"

# Errors and Saved
ERRORS_VIEW = "errors-view"
SAVED_TRACE = "saved"

# The app around the pages
LANGUAGE = "language"
PRESENTING = "presenting"
STEPPABLE = "steppable"  # what ← and → move through: a key, and its values in order
FOLLOWED_LINK = "followed"
GOING_TO = "going-to"
EDITS_SHOWN = "edits-shown"


def _of_page(name: str, page: str) -> str:
    return name if page == "read" else f"{page}-{name}"


def view(page: str) -> str:
    return _of_page("view", page)


def layer(page: str) -> str:
    return _of_page("layer", page)


def head(page: str) -> str:
    return _of_page("head", page)


def rollout(page: str) -> str:
    return _of_page("rollout", page)


def pooled_cells(most: int) -> str:
    return f"k-{most}"


def lesson_text(name: str) -> str:
    return f"learn-{name}"


def mode(page: str) -> str:
    return f"what-if-{page}"


def edits(page: str) -> str:
    return f"edits-{page}"


def change(page: str) -> str:
    return f"break-{page}"


def distractor(page: str) -> str:
    return f"distractor-{page}"


def old_name(page: str) -> str:
    return f"Name-{page}"


def new_name(page: str) -> str:
    return f"Becomes-{page}"


def seed(page: str) -> str:
    return f"seed-{page}"
