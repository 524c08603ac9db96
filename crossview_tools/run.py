"""The main job, offline: every step of a recording through both pipelines."""

import json
import logging
import signal
from collections.abc import Iterator
from contextlib import ExitStack, closing, contextmanager
from itertools import chain
from pathlib import Path
from threading import Event

from rich.console import Console
from rich.progress import MofNCompleteColumn, Progress

from co_interest.pipeline import InterestPipeline
from co_interest.settings import InterestSettings
from crossview_core.allocator import keep_large_buffers
from crossview_core.errors import InputError
from crossview_core.recording.recording import Recording
from crossview_core.results import RESULTS_FILE, to_record
from crossview_core.scene import Attention
from crossview_tools.annotated_video import VIDEO_FILE, AnnotatedVideo
from crossview_tools.summary import Summary
from wearer_id.pipeline import WearerPipeline
from wearer_id.settings import WearerSettings

log = logging.getLogger("crossview")


def run_recording(
    path: Path,
    rig_file: Path | None,
    out: Path,
    settings: WearerSettings,
    interest_settings: InterestSettings,
    single_frame: bool,
    with_video: bool,
    overwrite: bool,
) -> str:
    """Writes the results into `out`, and returns a summary."""
    keep_large_buffers()
    recording = Recording(path, rig_file)
    outputs = [out / RESULTS_FILE, out / VIDEO_FILE]
    earlier = [file for file in outputs if file.exists()]
    if earlier and not overwrite:
        raise InputError(f"{earlier[0]} exists; choose another --out, or add --overwrite")
    if out.exists() and not out.is_dir():
        raise InputError(f"{out} is a file; --out takes a folder")
    inputs = [camera.video.resolve() for camera in recording.rig.cameras.values() if camera.video]
    if outputs[1].resolve() in inputs:
        raise InputError(f"{outputs[1]} is one of the rig's videos; choose another --out")
    wearers = WearerPipeline(recording.rig, settings)
    interest = InterestPipeline(interest_settings)
    summary = Summary()

    with ExitStack() as stack:
        steps = stack.enter_context(closing(recording.steps()))
        # Earlier results stay until the input has proved readable.
        first = next(steps, None)
        if first is None:
            raise InputError(f"{path}: camera '{recording.rig.ranked[0]}' leads, and has no frames")
        out.mkdir(parents=True, exist_ok=True)
        for file in earlier:
            file.unlink()
        results = stack.enter_context(outputs[0].open("x", buffering=1, encoding="utf-8"))
        video = None
        if with_video:
            video = stack.enter_context(closing(AnnotatedVideo(outputs[1], recording.rig.ranked)))
        interrupted = stack.enter_context(_interruption())
        columns = (*Progress.get_default_columns(), MofNCompleteColumn())
        progress = stack.enter_context(Progress(*columns, console=Console(stderr=True)))

        def write(answers: list[Attention]) -> None:
            for attention in answers:
                summary.add(attention)
                record = to_record(attention, summary.steps, first.t)
                results.write(json.dumps(record, separators=(",", ":")) + "\n")
                if video:
                    video.write(attention)

        stack.callback(lambda: write(interest.flush()))
        for step in progress.track(
            chain([first], steps), recording.step_count, description="Steps"
        ):
            if single_frame:
                wearers.reset()
                write(interest.flush())
            scene = wearers.update(step)
            if video:
                video.hold(step)
            write(interest.update(scene))
            if interrupted.is_set():
                break

    written = " and ".join(str(file) for file in outputs if file.exists())
    if interrupted.is_set():
        log.warning("interrupted; the %d finished steps are in %s", summary.steps, written)
        raise SystemExit(130)
    return f"{summary}\nWrote {written}"


@contextmanager
def _interruption() -> Iterator[Event]:
    """Turns the first Ctrl-C or termination into a request to stop after this step."""
    requested = Event()

    def request(number: int, _: object) -> None:
        requested.set()
        signal.signal(number, before[number])

    before = {int(n): signal.signal(n, request) for n in (signal.SIGINT, signal.SIGTERM)}
    try:
        yield requested
    finally:
        for number, handler in before.items():
            signal.signal(number, handler)
