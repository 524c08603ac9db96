"""A thread per camera. Cores do more with a picture each than with a share of one."""

from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor
from threading import Semaphore
from typing import TypeVar

import torch

Result = TypeVar("Result")


class CameraThreads:
    def __init__(self, cameras: int) -> None:
        cores = torch.get_num_threads()
        self._threads = [ThreadPoolExecutor(1, "camera") for _ in range(cameras)]
        self._free_cores = Semaphore(cores)
        for thread in self._threads:
            thread.submit(_use_cores, max(cores // cameras, 1)).result()
        # Threads that start later get the number that was set last.
        torch.set_num_threads(cores)

    def start(self, camera: int, work: Callable[[], Result]) -> Future[Result]:
        """One camera's work is done in the order in which it is started."""

        def on_a_core() -> Result:
            with self._free_cores:
                return work()

        return self._threads[camera % len(self._threads)].submit(on_a_core)

    def wait(self) -> None:
        for thread in self._threads:
            thread.submit(bool).result()


def _use_cores(count: int) -> None:
    # A thread's first question to torch would otherwise undo the setting.
    torch.get_num_threads()
    torch.set_num_threads(count)
