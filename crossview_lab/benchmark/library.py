"""Times the default settings beside the plain baseline, and scores both."""

import json
import resource
import subprocess
import sys
import time
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ProcessPoolExecutor
from contextlib import ExitStack, contextmanager
from itertools import islice
from multiprocessing import get_context
from pathlib import Path
from pkgutil import resolve_name
from typing import Any
from unittest.mock import patch

import numpy as np

from co_interest.pipeline import InterestPipeline
from crossview_core.allocator import keep_large_buffers
from crossview_core.errors import InputError
from crossview_core.inputs.recording import Recording
from crossview_core.results import to_record
from crossview_core.scene import Attention
from crossview_core.step import Step
from crossview_tools.evaluation import read_records
from crossview_tools.scoring import Scorer
from wearer_id.pipeline import WearerPipeline
from wearer_id.settings import WearerSettings

STAGES = {
    "perceive": "wearer_id.tracking.views.Perception._step",
    "register": "wearer_id.registration.registration.Registration.update",
    "co_interest": "co_interest.pipeline.InterestPipeline.update",
}
PARTS_OF_PERCEIVING = {
    "follow": "wearer_id.tracking.tracker.Tracker.advance",
    "detect": "wearer_id.perception.detection.Detection.detect",
    "read": "wearer_id.perception.person_reader.PersonReader.read",
}
SCORES = ("wearer_accuracy", "cip_f", "people_f")

Figures = dict[str, float]


def bench_library(
    path: Path, rig: Path | None, steps: tuple[int, int], settings: WearerSettings
) -> dict[str, Figures]:
    """Each in a fresh process, so that start-up and peak memory are its own."""
    runs = {"default": settings, "plain": settings.model_copy(update={"plain": True})}
    figures = {}
    for (name, chosen), count in zip(runs.items(), steps, strict=True):
        with ProcessPoolExecutor(1, get_context("spawn")) as pool:
            figures[name] = pool.submit(_measure, path, rig, count, chosen).result()
    return figures


def bench_release(checkout: Path, path: Path, rig: Path | None, steps: int, device: str) -> Figures:
    """Another release's defaults, timed by its own bench with the libraries that are installed."""
    if not (checkout / "crossview_tools").is_dir():
        raise InputError(f"{checkout} is no checkout of crossview; 'git worktree add' makes one")
    options = ["--steps", steps, "--plain-steps", 2, "--device", device, "--json"]
    options += ["--rig", rig.resolve()] if rig else []
    command = [sys.executable, "-m", "crossview_tools", "bench", path.resolve(), *options]
    done = subprocess.run([*map(str, command)], cwd=checkout, stdout=subprocess.PIPE, check=False)
    if done.returncode:
        raise InputError(f"the bench in {checkout} failed; its last lines say why")
    return dict(json.loads(done.stdout)["default"])


def delay_figures(delays_s: Sequence[float], seconds: float) -> Figures:
    median, p95 = (1000 * np.percentile(delays_s, (50, 95))).tolist()
    return {"steps_per_s": len(delays_s) / seconds, "median_ms": median, "p95_ms": p95}


def _measure(path: Path, rig: Path | None, count: int, settings: WearerSettings) -> Figures:
    keep_large_buffers()
    started, recording = time.perf_counter(), Recording(path, rig)
    wearers, interest = WearerPipeline(recording.rig, settings), InterestPipeline()
    steps, lines, delays_s = islice(recording.steps(), count), list[str](), []
    handed_in: dict[int, float] = {}

    def write(answers: list[Attention]) -> None:
        lines.extend(json.dumps(to_record(answer, 0, 0)) for answer in answers)

    def noted(step: Step) -> Step:
        handed_in[step.number] = time.perf_counter()
        return step

    # The first step finds the views' scales, and compiles.
    for step in islice(steps, 1):
        write(interest.update(wearers.update(step)))
    warm = time.perf_counter()
    with _stopwatch(STAGES | (PARTS_OF_PERCEIVING if recording.rig.has_pictures else {})) as spent:
        for step, scene in wearers.stream(map(noted, steps)):
            write(interest.update(scene))
            delays_s.append(time.perf_counter() - handed_in[step.number])
    if not delays_s:
        raise InputError("timing takes a recording of two steps or more")
    figures = delay_figures(delays_s, time.perf_counter() - warm)
    write(interest.flush())
    return {
        **figures,
        "first_result_s": warm - started,
        "peak_gb": resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 2**20,
        **{f"{name}_ms": 1000 * sum(times) / len(delays_s) for name, times in spent.items()},
        **_scores(recording, lines, path if path.is_dir() else path.parent),
    }


@contextmanager
def _stopwatch(stages: dict[str, str]) -> Iterator[dict[str, list[float]]]:
    """Each call's seconds. A stage ends with its results on the host, so a GPU needs no sync."""
    spent: dict[str, list[float]] = {name: [] for name in stages}

    def timed(name: str, method: Callable[..., Any]) -> Callable[..., Any]:
        def call(*arguments: Any, **options: Any) -> Any:
            started = time.perf_counter()
            result = method(*arguments, **options)
            spent[name].append(time.perf_counter() - started)
            return result

        return call

    with ExitStack() as stack:
        for name, target in stages.items():
            stack.enter_context(patch(target, timed(name, resolve_name(target))))
        yield spent


def _scores(recording: Recording, lines: list[str], home: Path) -> Figures:
    scorer = Scorer({name: camera.role for name, camera in recording.rig.cameras.items()})
    for file in sorted(home.glob("truth.jsonl*"))[:1]:
        for truth in read_records(file):
            if (
                0 < truth["frame"] <= len(lines)
                and truth["views"].keys() <= recording.rig.cameras.keys()
            ):
                scorer.add(json.loads(lines[truth["frame"] - 1]), truth)
    return {name: value for name, value in scorer.scores().items() if name in SCORES}
