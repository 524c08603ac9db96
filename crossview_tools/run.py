"""The main job, offline: every step of a recording through both pipelines."""

import logging
from contextlib import ExitStack, closing
from dataclasses import dataclass, field
from itertools import chain
from pathlib import Path
from threading import Event

from rich.console import Console
from rich.progress import MofNCompleteColumn, Progress

from co_interest.pipeline import InterestPipeline
from co_interest.settings import InterestSettings
from crossview_core.allocator import keep_large_buffers
from crossview_core.errors import InputError
from crossview_core.inputs.recording import Recording
from crossview_core.safe_files import sole_writer
from crossview_tools.agreement_check import AgreementCheck
from crossview_tools.evaluation import evaluate
from crossview_tools.heard_warnings import heard_warnings
from crossview_tools.interruption import interruption
from crossview_tools.outputs.ownership import check_writable, outputs_in
from crossview_tools.outputs.report import REPORT_FILE
from crossview_tools.outputs.run_folder import RunFolder, output_names
from wearer_id.pipeline import WearerPipeline
from wearer_id.settings import WearerSettings

log = logging.getLogger("crossview")


@dataclass(frozen=True)
class RunOptions:
    wearers: WearerSettings = field(default_factory=WearerSettings)
    interest: InterestSettings = field(default_factory=InterestSettings)
    single_frame: bool = False
    video: bool = True
    bag: bool = False
    overwrite: bool = False


def run_recording(path: Path, rig_file: Path | None, out: Path, options: RunOptions) -> str:
    """Writes the results into `out`, and returns a summary."""
    keep_large_buffers()
    with heard_warnings() as warnings, sole_writer(out):
        recording, home = Recording(path, rig_file), path if path.is_dir() else path.parent
        files = [
            file for c in recording.rig.cameras.values() for file in (c.video, c.people) if file
        ]
        names = output_names(options.video, options.bag)
        check_writable(out, names, [path, *files], options.overwrite)
        check, wearers = (
            AgreementCheck(recording.rig),
            WearerPipeline(recording.rig, options.wearers),
        )

        def save_report() -> None:
            if folder.report:
                folder.report.save(out / REPORT_FILE, home.resolve().name, warnings, scores)

        with interruption() as interrupted:
            folder = _run_steps(recording, out, options, wearers, check, interrupted)
            scores = _scores(out, home) if folder.report and not interrupted.is_set() else {}
            save_report()
        for warning in [] if interrupted.is_set() else check.warnings(wearers.perception):
            log.warning("%s", warning)
            save_report()
    written = ", ".join(file.name for file in outputs_in(out))
    if interrupted.is_set():
        log.warning("interrupted; the %d finished steps are in %s", folder.summary.steps, out)
        raise SystemExit(130)
    return f"{folder.summary}\nWrote {written} in {out}"


def _run_steps(
    recording: Recording,
    out: Path,
    options: RunOptions,
    wearers: WearerPipeline,
    check: AgreementCheck,
    interrupted: Event,
) -> RunFolder:
    interest = InterestPipeline(options.interest)
    with ExitStack() as stack:
        steps = stack.enter_context(closing(recording.steps()))
        # Earlier results stay until the input has proved readable.
        first = next(steps, None)
        if first is None:
            raise InputError(f"camera '{recording.rig.ranked[0]}' leads, and gives no step")
        folder = RunFolder(out, recording, first.t, options.video, options.bag, stack)
        columns = (*Progress.get_default_columns(), MofNCompleteColumn())
        progress = stack.enter_context(Progress(*columns, console=Console(stderr=True)))

        def finish() -> None:
            folder.write(interest.flush())
            folder.end_episodes()

        stack.callback(finish)
        every = chain([first], steps)
        scenes = (
            ((s, wearers.update(s)) for s in every)
            if options.single_frame
            else wearers.stream(every)
        )
        for step, scene in progress.track(scenes, recording.step_count, description="Steps"):
            folder.hold(step, scene)
            folder.write(interest.update(scene))
            if options.single_frame:
                wearers.reset()
                finish()
            else:
                recording.clock_corrections.update(check.add(step, scene))
            if interrupted.is_set():
                break
    return folder


def _scores(out: Path, home: Path) -> dict[str, float]:
    """If the recording has its truth beside it."""
    try:
        return next((evaluate(out, truth) for truth in sorted(home.glob("truth.jsonl*"))), {})
    except InputError as error:
        log.warning("the report has no scores: %s", error)
        return {}
