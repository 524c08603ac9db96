"""Collects the warnings of a command, to show or count them at its end."""

import logging
from collections.abc import Iterator
from contextlib import contextmanager

MOST = 50


class _Collector(logging.Handler):
    def __init__(self) -> None:
        super().__init__(logging.WARNING)
        self.texts: list[str] = []

    def emit(self, record: logging.LogRecord) -> None:
        if len(self.texts) < MOST:
            self.texts.append(record.getMessage())


@contextmanager
def heard_warnings() -> Iterator[list[str]]:
    log, collector = logging.getLogger("crossview"), _Collector()
    log.addHandler(collector)
    try:
        yield collector.texts
    finally:
        log.removeHandler(collector)
