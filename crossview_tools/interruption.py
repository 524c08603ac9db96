"""Turns the signals that would end a run into a request to stop after this step."""

import os
import signal
import stat
from collections.abc import Iterator
from contextlib import contextmanager
from threading import Event

HANG_UP = getattr(signal, "SIGHUP", None)


@contextmanager
def interruption() -> Iterator[Event]:
    """A second Ctrl-C or termination acts as usual. A signal that nohup ignores stays ignored."""
    requested = Event()

    def request(number: int, _: object) -> None:
        requested.set()
        if number == HANG_UP:
            _leave_terminal()
        else:
            signal.signal(number, before[number])

    numbers = [n for n in (signal.SIGINT, signal.SIGTERM, HANG_UP) if n]
    heeded = [n for n in numbers if n != HANG_UP or signal.getsignal(n) != signal.SIG_IGN]
    before = {int(number): signal.signal(number, request) for number in heeded}
    try:
        yield requested
    finally:
        for number, handler in before.items():
            signal.signal(number, handler)


def _leave_terminal() -> None:
    """It is gone, and each further word to it would raise an error."""
    for descriptor in (1, 2):
        if not stat.S_ISREG(os.fstat(descriptor).st_mode):
            os.dup2(os.open(os.devnull, os.O_WRONLY), descriptor)
