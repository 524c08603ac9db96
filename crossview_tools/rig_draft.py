"""A first rig file for a bag, a folder of videos or the live topics."""

import re
from io import BytesIO
from os.path import relpath
from pathlib import Path
from typing import Any

import numpy as np
from ruamel.yaml import YAML
from ruamel.yaml.comments import CommentedMap

from crossview_core.errors import InputError
from crossview_core.geometry import as_boxes
from crossview_core.inputs.bag_files import Bag, is_bag
from crossview_core.inputs.files import IMAGE_SUFFIXES, files_in
from crossview_core.inputs.image_messages import IMAGE_TYPES
from crossview_core.inputs.videos import VIDEO_SUFFIXES
from crossview_core.limits import MAX_CAMERAS
from crossview_core.rig import TRANSPORTS, Camera, Rig, Role, load_rig
from crossview_core.safe_files import write_whole
from crossview_tools.outputs.annotated_video import VIDEO_FILE
from crossview_tools.rig_timing import with_offsets
from crossview_tools.survey import Survey, heard, recorded
from wearer_id.registration.timeline import SAMPLE_S
from wearer_id.settings import WearerSettings
from wearer_id.tracking.flow import Flow

ROLE_WORDS: dict[Role, str] = {
    "top": "drone|uav|top|overhead|ceiling|aerial|mavic",
    "body": "body|head|chest|ego|worn|wearer|helmet|glasses",
    "fixed": "fixed|exo|cctv|tripod|static",
}
STILL_SHARE = 0.002
"""A picture that moves less than this share of its width between samples stands still."""
ROLE_S = 6.0
SQUAT, FAR = 1.4, 0.15
"""The most that a person seen from above is taller than wide, and takes of the picture."""
USUAL_FPS = 10
HEADING = (
    "Check each role: top looks down, body is worn, fixed stands still.\nAdd hfov_deg if known."
)


def draft_rig(source: Path | None, out: Path, settings: WearerSettings, offsets: bool) -> Rig:
    """No source means the live topics. A rig as the source keeps all that it does not measure."""
    is_rig = source is not None and source.suffix.lower() in (".yaml", ".yml")
    if source and is_rig and source.resolve().parent != out.resolve().parent:
        raise InputError(f"--out must lie beside {source}, as its paths are relative")
    rig = load_rig(source) if source and is_rig else _cameras_of(source)
    if source:
        survey = Survey(rig, recorded(source, rig), settings)
    else:
        from crossview_tools.ros.sampling import live_frames

        survey = Survey(rig, heard(rig, live_frames(rig)), settings)
    if not is_rig:
        cameras = {name: _with_role(name, c, survey) for name, c in rig.cameras.items()}
        rig = rig.model_copy(update={"cameras": cameras})
    document = YAML().load(source) if is_rig else _document(rig, out.parent)
    timed = offsets and source and not is_bag(source)
    measured = with_offsets(rig, survey) if timed else survey.righted(rig)
    for name, entry in document["cameras"].items():
        for key in ("offset_s", "rotate", "mirror"):
            if (value := getattr(measured[str(name)], key)) != getattr(rig.cameras[str(name)], key):
                entry[key] = value
    out.parent.mkdir(parents=True, exist_ok=True)
    YAML().dump(document, text := BytesIO())
    write_whole(out, text.getvalue())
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
    best = {re.sub(f"/({TRANSPORTS})$", "", topic): topic for topic in sorted(topics)}
    best |= {raw: f"{raw}/compressed" for raw in best if f"{raw}/compressed" in topics}
    kept = sorted(topic for topic in best.values() if "depth" not in topic.lower())
    short = [re.sub(rf"/?(image\w*)?(/({TRANSPORTS}))?$", "", topic.strip("/")) for topic in kept]
    names = short if len(set(short)) == len(kept) and all(short) else [t.strip("/") for t in kept]
    return {
        name.replace("/", "_"): {"topic": topic} for name, topic in zip(names, kept, strict=True)
    }


def _with_role(name: str, camera: Camera, survey: Survey) -> Camera:
    """By the camera's name, or else by its pictures."""
    named = [
        role
        for role, words in ROLE_WORDS.items()
        if re.search(rf"(?<![a-z])({words})(cam(era)?)?(?![a-z])", name.lower())
    ]
    role = named[-1] if named else _role_by_pictures(name, survey.upright(name, camera), survey)
    return camera.model_copy(update={"role": role})


def _role_by_pictures(name: str, camera: Camera, survey: Survey) -> Role:
    """People from the side stand tall, and a camera that is not worn keeps still."""
    if not (shots := list(survey.shots(name, camera, SAMPLE_S, ROLE_S))):
        return "fixed"
    flow, (width, height) = Flow("body"), shots[0].size
    motions = [flow.update(shot.picture, [])[0] for shot in shots if shot.picture is not None][1:]
    moved = [m is not None and np.hypot(*m[:, 2]) > STILL_SHARE * width for m in motions]
    moves = sum(moved) > len(moved) / 4
    views = survey.views(name, camera, shots[::5])
    boxes = as_boxes([person.box for view in views for person in view.people])
    far = len(boxes) > len(views) and np.quantile(boxes[:, 3], 0.9) < FAR * height
    if far and (moves or np.median(boxes[:, 3] / boxes[:, 2]) < SQUAT):
        return "top"
    return "body" if moves else "fixed"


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
