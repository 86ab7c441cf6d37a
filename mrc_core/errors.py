"""The one exception that bad input raises."""


class InputError(ValueError):
    """Something the user gave cannot be used. The message names the cause and what to do."""
