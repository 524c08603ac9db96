"""Works on several cameras at once. Cores do more with a picture each than with a share of one."""

import time
from collections.abc import Callable, Iterable
from concurrent.futures import ThreadPoolExecutor, wait
from typing import TypeVar

import torch

Result = TypeVar("Result")


class CameraThreads:
    def __init__(self, cameras: int) -> None:
        self._cores = torch.get_num_threads()
        self._threads = min(cameras, self._cores)
        self._pool = ThreadPoolExecutor(self._threads, "camera", self._take_a_share)
        self._costs_s: dict[str, float] = {}

    def each(self, work: Callable[[str], Result], cameras: Iterable[str]) -> list[Result]:
        cameras = list(cameras)
        if min(len(cameras), self._threads) <= 1:
            return [work(camera) for camera in cameras]
        # The slowest start first, so that no core is left with a long task at the end.
        order = sorted(cameras, key=lambda camera: -self._costs_s.get(camera, 0))
        running = {camera: self._pool.submit(self._timed, work, camera) for camera in order}
        wait(running.values())
        torch.set_num_threads(self._cores)
        return [running[camera].result() for camera in cameras]

    def _take_a_share(self) -> None:
        # Asking first keeps torch from giving this thread the process's number later.
        torch.get_num_threads()
        torch.set_num_threads(self._cores // self._threads)

    def _timed(self, work: Callable[[str], Result], camera: str) -> Result:
        started = time.monotonic()
        result = work(camera)
        cost_s = time.monotonic() - started
        self._costs_s[camera] = (cost_s + self._costs_s.get(camera, cost_s)) / 2
        return result
