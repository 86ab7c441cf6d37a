"""How much a document may hold, and how long it may take to read."""

from mrc_core.errors import InputError

MAX_DOCUMENT_BYTES = 50_000_000
MAX_PAGES = 2_000  # in one PDF
MAX_CHARACTERS = 5_000_000  # in all the documents together
MAX_SECONDS = 20  # of the processor, for one PDF, Word file or web page


def check_characters(name: str, characters: int) -> None:
    if characters > MAX_CHARACTERS:
        raise InputError(
            "{name}: more than {limit:,} characters. Leave some text out.",
            name=name,
            limit=MAX_CHARACTERS,
        )
