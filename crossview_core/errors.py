"""The one error that users are expected to meet."""

import re

LOGIN = re.compile(r"(?<![A-Za-z0-9])([A-Za-z][A-Za-z0-9+]{1,15}:/+)[^:\s]*:.*@")
SECRET_VALUE = re.compile(r"(?i)\b(pass(?:word|wd|phrase)?|pwd|token|secret|key|auth)=[^&\s]+")


class InputError(Exception):
    """Unusable input. The message is one line: the cause, then what would work."""

    def __init__(self, message: str) -> None:
        super().__init__(without_secrets(message))


def without_secrets(text: str) -> str:
    """Hides the passwords in any stream address, also after `Path` has dropped one of its slashes.

    >>> without_secrets("no rtsp://me:p@ss@gate/1?token=abc here")
    'no rtsp://***@gate/1?token=*** here'
    """
    return SECRET_VALUE.sub(r"\1=***", LOGIN.sub(r"\1***@", text))


def first_line(error: BaseException) -> str:
    """A library's error, cut down to fit inside one of ours."""
    return next(iter(str(error).strip().splitlines()), type(error).__name__)
