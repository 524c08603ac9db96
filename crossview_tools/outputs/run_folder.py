"""The files of one run. Each step is in them as soon as it is answered."""

import json
from contextlib import ExitStack, closing
from pathlib import Path

from co_interest.episodes import Episodes
from crossview_core.inputs.recording import Recording
from crossview_core.results import RESULTS_FILE, to_record
from crossview_core.scene import Attention, Episode, Scene
from crossview_core.step import Step
from crossview_tools.outputs.annotated_video import VIDEO_FILE, AnnotatedVideo
from crossview_tools.outputs.episodes_file import EPISODES_FILE, EpisodesFile
from crossview_tools.outputs.ownership import remove_outputs
from crossview_tools.outputs.report import REPORT_FILE, Report
from crossview_tools.outputs.results_bag import BAG_FOLDER, ResultsBag
from crossview_tools.outputs.summary import Summary


def output_names(video: bool, bag: bool) -> list[str]:
    return [RESULTS_FILE, EPISODES_FILE, *[VIDEO_FILE, REPORT_FILE] * video, *[BAG_FOLDER] * bag]


class RunFolder:
    def __init__(
        self,
        out: Path,
        recording: Recording,
        start: float,
        video: bool,
        bag: bool,
        stack: ExitStack,
    ) -> None:
        remove_outputs(out)
        self._start, self._episodes, self.summary = start, Episodes(), Summary()
        self._results = stack.enter_context((out / RESULTS_FILE).open("x", 1, "utf-8"))
        self._table = stack.enter_context(closing(EpisodesFile(out / EPISODES_FILE, start)))
        self._video, self.report, self._bag = None, None, None
        if video:
            writer = AnnotatedVideo(out / VIDEO_FILE, recording.rig.ranked, start)
            self._video, self.report = (
                stack.enter_context(closing(writer)),
                Report(recording.rig, start),
            )
        if bag:
            self._bag = stack.enter_context(
                closing(ResultsBag(out / BAG_FOLDER, recording.epoch_s))
            )

    def hold(self, step: Step, scene: Scene) -> None:
        """Takes what it needs of a step's pictures, whose answer may come later."""
        if self._video and self.report:
            self._video.hold(step)
            self.report.portraits.add(step, scene)

    def write(self, answers: list[Attention]) -> None:
        for attention in answers:
            self.summary.add(attention)
            record = to_record(attention, self.summary.steps, self._start)
            self._results.write(json.dumps(record, separators=(",", ":")) + "\n")
            for output in (self._video, self.report, self._bag):
                if output:
                    output.write(attention)
            self._announce(self._episodes.update(attention))

    def end_episodes(self) -> None:
        self._announce(self._episodes.flush())

    def _announce(self, episodes: list[Episode]) -> None:
        for episode in episodes:
            for output in (self._table, self.report, self._bag):
                if output:
                    output.announce(episode)
