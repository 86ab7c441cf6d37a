"""What lets a result show itself in a notebook, and keeps its repr short."""


class Displayed:
    """A result that `figures.notebook` can write as HTML."""

    def _repr_html_(self) -> str:
        # Figures are built on results, so they are imported only when this is called.
        from mrc_core.figures.export.notebook import result_html

        return result_html(self)


def quoted(text: str) -> str:
    """A text of any length, as a repr shows it."""
    return repr(text if len(text) <= 50 else text[:49] + "…")
