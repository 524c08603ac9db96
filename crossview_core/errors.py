"""The one error that users are expected to meet."""


class InputError(Exception):
    """Unusable input. The message is one line: the cause, then what would work."""


def first_line(error: BaseException) -> str:
    """A library's error, cut down to fit inside one of ours."""
    return next(iter(str(error).strip().splitlines()), type(error).__name__)
