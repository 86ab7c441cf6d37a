"""What is on screen, as a short code for a link or as a small file."""

import base64
import zlib
from dataclasses import dataclass, field

import msgspec

from mrc_core.errors import InputError
from mrc_core.files import Source, check_stamp, parse_json, read_stored, stamped, stored_bytes
from mrc_core.language import Message
from mrc_core.text import mended
from mrc_core.trace.edits import parse_edits

LONGEST_CODE = 1_900  # chat programs and proxies cut longer links
_MOST_BYTES = 1_000_000
Setting = bool | int | float | str | list[str]


def _plain_text(value: object) -> str:
    """A `Message` as its English text, since msgspec takes no subclass of str."""
    if not isinstance(value, str):
        raise TypeError(f"A link cannot hold a {type(value).__name__}.")
    return str(value)


@dataclass(frozen=True)
class Scene:
    """A page with its inputs, model and view (`settings`, by name), and its edits."""

    page: str
    settings: dict[str, Setting] = field(default_factory=dict)
    edits: tuple[str, ...] = ()

    def code(self) -> str:
        content = msgspec.json.encode(stamped("link", self._content()), enc_hook=_plain_text)
        packed = zlib.compress(content, 9)
        return base64.urlsafe_b64encode(packed).decode().rstrip("=")

    def to_bytes(self) -> bytes:
        return stored_bytes("link", self._content())

    def _content(self) -> dict[str, object]:
        def whole(value: Setting) -> Setting:
            return mended(value) if isinstance(value, str) else value

        settings = {name: whole(value) for name, value in self.settings.items()}
        return {"page": self.page, "settings": settings, "edits": self.edits}

    @classmethod
    def of_code(cls, code: str) -> "Scene":
        try:
            unpacker = zlib.decompressobj()
            text = unpacker.decompress(base64.urlsafe_b64decode(code + "=="), _MOST_BYTES).decode()
            if not unpacker.eof:
                raise ValueError("cut short")
        except (ValueError, zlib.error) as error:
            raise InputError("This link is cut short or damaged. Ask for it again.") from error
        name = Message("This link")
        return cls._checked(check_stamp(parse_json(text, name), "link", name), name)

    @classmethod
    def load(cls, file: Source) -> "Scene":
        return cls._checked(read_stored(file, "link"), str(file))

    @classmethod
    def _checked(cls, stored: object, name: str) -> "Scene":
        try:
            scene = msgspec.json.decode(msgspec.json.encode(stored), type=cls)
        except (ValueError, OverflowError, RecursionError) as error:
            raise InputError("{name} is damaged ({cause}).", name=name, cause=str(error)) from error
        parse_edits(scene.edits)
        return scene
