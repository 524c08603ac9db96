"""A node that puts live cameras in step, and works on the newest step in a thread of its own."""

import gc
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, closing
from pathlib import Path
from threading import Event
from typing import Any, Literal, TypeVar

import rclpy
from diagnostic_msgs.msg import DiagnosticStatus
from pydantic import Field

from crossview_core.errors import InputError
from crossview_core.rig import Rig, load_rig
from crossview_core.ros.camera_inputs import CameraInputs, Reliability, header_of
from crossview_core.ros.managed_node import ManagedNode, status
from crossview_core.step import Step, StepDecoder
from wearer_id.settings import WearerSettings

IDLE_S = 0.002


class CameraParameters(WearerSettings):
    rig: str = Field(default="", description="The rig file that lists the cameras.")
    sync: Literal["", "newest", "strict"] = Field(
        default="", description="In place of the rig's. strict gives complete sets only."
    )
    input_reliability: Reliability = Field(
        default="auto", description="Of the camera topics. auto follows each publisher."
    )

    def load_rig(self) -> Rig:
        if not self.rig:
            raise InputError("the node needs a rig file; pass rig:=FILE")
        rig = load_rig(Path(self.rig).expanduser())
        return rig.model_copy(update={"sync": self.sync or rig.sync})


Parameters = TypeVar("Parameters", bound=CameraParameters)


class CameraNode(ManagedNode[Parameters]):
    def listen_to(self, rig: Rig, parameters: CameraParameters, stack: ExitStack) -> Rig:
        """Returns the rig as the pipelines see it: each camera gives pictures, or else people."""
        self._rig, self._reliability = rig, parameters.input_reliability
        # A rig that cannot run live is refused before the networks load.
        CameraInputs(self, rig).close()
        stack.callback(_release_memory)
        remote = {"people": Path(), "topic": None, "video": None}
        cameras = {
            name: camera.model_copy(update=remote if camera.sends_people else {"people": None})
            for name, camera in rig.cameras.items()
        }
        return rig.model_copy(update={"cameras": cameras})

    def process(self, step: Step, headers: dict[str, Any]) -> None:
        """The leading camera's header is the first."""
        raise NotImplementedError

    def device(self) -> str:
        raise NotImplementedError

    def correct_clocks(self, corrections: dict[str, float]) -> None:
        self._inputs.sync.clock_corrections = corrections

    def run(self, stack: ExitStack) -> None:
        self._inputs = stack.enter_context(
            closing(CameraInputs(self, self._rig, self._reliability))
        )
        self._decoder, self._step_s, stopping = StepDecoder(), 0.0, Event()
        self._worker = stack.enter_context(ThreadPoolExecutor(1)).submit(self._work, stopping)
        stack.callback(stopping.set)

    def statuses(self) -> list[DiagnosticStatus]:
        if self._worker.done():
            self._worker.result()
        errors, unreadable = dict(self._decoder.last_errors), dict(self._decoder.unreadable)
        values = {
            "device": self.device(),
            "step_ms": round(1000 * self._step_s),
            "unreadable": unreadable,
        }
        own = status("inference", DiagnosticStatus.OK, "running", **values)
        return [own, *self._inputs.statuses(errors, unreadable)]

    def _work(self, stopping: Event) -> None:
        while not stopping.is_set():
            started = time.monotonic()
            if not (messages := self._inputs.sync.take(started)):
                stopping.wait(IDLE_S)
                continue
            frames = {name: self._inputs.frame(name, *frame) for name, frame in messages.items()}
            t = next(iter(frames.values())).t
            headers = {name: header_of(message) for name, (_, message) in messages.items()}
            self.process(self._decoder.decode(t, frames), headers)
            self._step_s = time.monotonic() - started


def _release_memory() -> None:
    """Only while the process goes on; at its end this would just take time."""
    if rclpy.ok() and (torch := sys.modules.get("torch")):
        gc.collect()
        torch.cuda.empty_cache()
