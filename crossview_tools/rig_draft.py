"""A first rig file for a bag, a folder of videos or the live topics."""

import logging
import re
from collections.abc import Iterable, Iterator
from itertools import islice, takewhile
from os.path import relpath
from pathlib import Path
from typing import Any

import numpy as np
from rich.console import Console
from rich.progress import track
from ruamel.yaml import YAML
from ruamel.yaml.comments import CommentedMap

from crossview_core.errors import InputError
from crossview_core.inputs.bag_files import Bag, is_bag
from crossview_core.inputs.files import IMAGE_SUFFIXES, files_in
from crossview_core.inputs.image_messages import IMAGE_TYPES
from crossview_core.inputs.recording import Recording
from crossview_core.inputs.videos import VIDEO_SUFFIXES
from crossview_core.limits import MAX_CAMERAS
from crossview_core.people import View
from crossview_core.rig import Camera, Rig, Role, load_rig
from crossview_core.step import Frame, Shot, StepDecoder
from crossview_tools.outputs.annotated_video import VIDEO_FILE
from wearer_id.registration.offsets import LARGEST_S, PROBED_S, SAMPLE_S, Timeline
from wearer_id.settings import WearerSettings
from wearer_id.tracking.flow import Flow
from wearer_id.tracking.views import Perception

ROLE_WORDS: dict[Role, str] = {
    "top": "drone|uav|top|overhead|ceiling|aerial|mavic",
    "body": "body|head|chest|ego|worn|wearer|helmet|glasses",
    "fixed": "fixed|exo|cctv|tripod|static",
}
STILL_SHARE = 0.002
"""A picture that moves less than this share of its width between samples stands still."""
PROBE_SPACINGS_S = (1.2, 0.3)
"""The second is for a camera that the first leaves in doubt."""
USUAL_FPS = 10
HEADING = (
    "Check each role: top looks down, body is worn, fixed stands still.\nAdd hfov_deg if known."
)

log = logging.getLogger("crossview")


def draft_rig(source: Path | None, out: Path, settings: WearerSettings, offsets: bool) -> Rig:
    """No source means the live topics. A rig as the source keeps all but its offsets."""
    settings = settings.model_copy(update={"key_interval_s": 0.0})
    if source and source.suffix.lower() in (".yaml", ".yml"):
        rig, document = load_rig(source), YAML().load(source)
        if source.resolve().parent != out.resolve().parent:
            raise InputError(f"--out must lie beside {source}, as its paths are relative")
    else:
        rig = _with_roles(_cameras_of(source), source, settings)
        document = _document(rig, out.parent)
    if offsets and source and not is_bag(source):
        entries = {str(name): entry for name, entry in document["cameras"].items()}
        for name, seconds in _offsets(rig, source, settings):
            entries[name]["offset_s"] = seconds
    out.parent.mkdir(parents=True, exist_ok=True)
    YAML().dump(document, out)
    return load_rig(out)


def _cameras_of(source: Path | None) -> Rig:
    """With a role to be filled in."""
    fps = None
    if source is None:
        from crossview_tools.ros.sampling import live_image_topics

        sources = _topic_cameras(live_image_topics())
    elif is_bag(source):
        sources = _topic_cameras(Bag(source).of_type(IMAGE_TYPES))
    elif source.is_dir():
        videos = [file for file in files_in(source, VIDEO_SUFFIXES) if file.name != VIDEO_FILE]
        folders = [
            f for f in sorted(source.iterdir()) if f.is_dir() and not (f / VIDEO_FILE).exists()
        ]
        stills = [f for f in folders if files_in(f, IMAGE_SUFFIXES)]
        chapters = [f for f in folders if files_in(f, VIDEO_SUFFIXES)]
        fps = USUAL_FPS if set(stills) - set(chapters) else None
        paths = [*videos, *dict.fromkeys(stills + chapters)]
        unique = len({path.stem for path in paths}) == len(paths)
        sources = {path.stem if unique else path.name: {"video": path} for path in paths}
    else:
        raise InputError(f"{source} is no bag, folder of videos or rig file")
    if not 0 < len(sources) <= MAX_CAMERAS:
        raise InputError(
            f"{source or 'ROS'} has {len(sources)} cameras; a rig has 1 to {MAX_CAMERAS}"
        )
    return Rig(
        cameras={name: Camera(role="fixed", **keys) for name, keys in sources.items()}, fps=fps
    )


def _topic_cameras(topics: list[str]) -> dict[str, dict[str, Any]]:
    """One topic for each camera: the compressed one if there are two, and never its depth."""
    kept = sorted(t for t in topics if f"{t}/compressed" not in topics and "depth" not in t.lower())
    short = [re.sub(r"/?(image\w*)?(/compressed)?$", "", topic.strip("/")) for topic in kept]
    names = short if len(set(short)) == len(kept) and all(short) else [t.strip("/") for t in kept]
    return {
        name.replace("/", "_"): {"topic": topic} for name, topic in zip(names, kept, strict=True)
    }


def _with_roles(rig: Rig, source: Path | None, settings: WearerSettings) -> Rig:
    """By the camera's name, or else by its pictures."""
    roles = {
        name: role
        for name in rig.cameras
        for role, words in ROLE_WORDS.items()
        if re.search(rf"(?<![a-z])({words})(cam(era)?)?(?![a-z])", name.lower())
    }
    if unnamed := {name: camera for name, camera in rig.cameras.items() if name not in roles}:
        rest = rig.model_copy(update={"cameras": unnamed})
        if source is None:
            from crossview_tools.ros.sampling import live_frames

            streams = {name: iter(frames) for name, frames in live_frames(rest).items()}
        else:
            streams = Recording(source, rest).streams
        perception = Perception.for_any_rig(settings)
        for name, frames in streams.items():
            roles[name] = _role_by_pictures(
                list(islice(_shots(name, frames, SAMPLE_S), 15)), perception
            )
    cameras = {name: c.model_copy(update={"role": roles[name]}) for name, c in rig.cameras.items()}
    return rig.model_copy(update={"cameras": cameras})


def _role_by_pictures(shots: list[Shot], perception: Perception) -> Role:
    """People from the side stand tall, and a camera that is not worn keeps still."""
    counts = {"top": 0, "fixed": 0}
    both = Rig(cameras={role: Camera(role=role, video=Path()) for role in ("top", "fixed")})
    for shot in shots[::5]:
        perception.reset(both)
        views = perception.update(dict.fromkeys(counts, shot))
        _, _, width, height = views["fixed"].boxes.T
        counts["fixed"] += int(np.sum(height > np.maximum(1.7 * width, 0.07 * shot.size[1])))
        counts["top"] += sum(person.score > 0.7 for person in views["top"].people)
    if counts["top"] > 2 + 3 * counts["fixed"]:
        return "top"
    flow = Flow("body")
    motions = [flow.update(shot.picture, [])[0] for shot in shots if shot.picture is not None][1:]
    moved = [m is not None and np.hypot(*m[:, 2]) > STILL_SHARE * shots[0].size[0] for m in motions]
    return "body" if sum(moved) > len(moved) / 4 else "fixed"


def _offsets(rig: Rig, source: Path, settings: WearerSettings) -> Iterator[tuple[str, float]]:
    leader, *others = rig.ranked
    if rig.cameras[leader].role == "body" or not others:
        return
    perception = Perception(rig, settings)

    def views(name: str, spacing_s: float, seconds: float) -> list[View]:
        perception.reset()
        alone = rig.model_copy(update={"cameras": {name: rig.cameras[name]}})
        frames, end = Recording(source, alone).streams[name], rig.cameras[name].offset_s + seconds
        shots = _shots(name, takewhile(lambda frame: frame.t <= end, frames), spacing_s)
        shown = track(shots, f"Finding people in {name}", console=Console(stderr=True))
        return [perception.update({name: shot})[name] for shot in shown]

    timeline = Timeline(rig.cameras[leader], views(leader, SAMPLE_S, PROBED_S + LARGEST_S))
    for name in others:
        camera = rig.cameras[name]
        for spacing_s in PROBE_SPACINGS_S:
            offset = timeline.offset(camera, views(name, spacing_s, PROBED_S))
            if offset and offset.sure:
                yield name, round(camera.offset_s + offset.seconds, 2)
                break
        else:
            log.warning(
                "camera '%s': cannot tell when it started, as it shares too few moving people with "
                "'%s'; set its offset_s if they did not start together",
                name,
                leader,
            )


def _shots(name: str, frames: Iterable[Frame], spacing_s: float) -> Iterator[Shot]:
    decoder, due = StepDecoder(), -np.inf
    for frame in frames:
        if frame.t >= due:
            due = frame.t + spacing_s - 0.02
            yield from decoder.decode(frame.t, {name: frame}).shots.values()


def _document(rig: Rig, folder: Path) -> CommentedMap:
    document = CommentedMap({"fps": USUAL_FPS} if rig.fps else {})
    document.yaml_set_start_comment(HEADING)
    if rig.fps:
        document.yaml_add_eol_comment("a guess: folders of images carry no clock", "fps")
    document["cameras"] = {
        name: {"role": camera.role}
        | ({"video": relpath(camera.video, folder)} if camera.video else {"topic": camera.topic})
        for name, camera in rig.cameras.items()
    }
    return document
