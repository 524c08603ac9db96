"""init, check and play."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Context, Exit, Option

from crossview_core.errors import InputError
from crossview_tools.commands.options import DEFAULTS, Device, require_ros
from wearer_id.settings import WearerSettings


def init(
    source: Annotated[
        Path | None,
        Argument(
            help="A bag, a folder of videos, or a rig to find offsets for. None: live topics."
        ),
    ] = None,
    out: Annotated[
        Path | None, Option(help="The file to write; rig.yaml in the videos' folder, or here.")
    ] = None,
    offsets: Annotated[bool, Option(help="Find when each video started, within a minute.")] = True,
    overwrite: Annotated[bool, Option("--overwrite", help="Replace the file.")] = False,
    device: Device = DEFAULTS.device,
) -> None:
    """Write a rig file, for you to confirm the roles."""
    from crossview_core.inputs.bag_files import is_bag
    from crossview_tools.rig_draft import draft_rig

    if source is None:
        require_ros()
    elif not source.exists():
        raise InputError(f"{source} does not exist")
    elif not is_bag(source):
        out = out or (source / "rig.yaml" if source.is_dir() else source)
    out = out or Path("rig.yaml")
    if out.exists() and not overwrite:
        raise InputError(f"{out} exists; choose another --out, or add --overwrite")
    rig = draft_rig(source, out, WearerSettings(device=device), offsets)
    for name, camera in rig.cameras.items():
        found = camera.model_dump(include={"offset_s", "rotate", "mirror"}, exclude_defaults=True)
        print(
            ", ".join([f"{name}: {camera.role}", *(f"{k} {v}".lower() for k, v in found.items())])
        )
    print(f"Wrote {out}. Check the roles in it.")
    if source and offsets and not is_bag(source):
        print(f"If you change one, find the offsets again: crossview init {out} --overwrite")


def check(
    recording: Annotated[
        Path | None, Argument(help="As for run. None: the live topics of --rig.")
    ] = None,
    rig: Annotated[Path | None, Option(help="The rig file of a bag, or of live cameras.")] = None,
    device: Device = DEFAULTS.device,
) -> None:
    """Say what arrives from each camera, and what is wrong. Exits with 1 if anything is."""
    from crossview_core.inputs.bag_files import is_bag
    from crossview_core.inputs.recording import Recording, rig_file_of
    from crossview_core.rig import load_rig
    from crossview_tools.camera_check import CameraCheck, check_recorded, orientation_faults
    from crossview_tools.heard_warnings import heard_warnings
    from crossview_tools.survey import heard, recorded

    if recording and is_bag(recording) and not rig:
        Recording(recording)
    if not (rig_file := rig or (recording and rig_file_of(recording))):
        raise InputError("give a recording, or --rig FILE for live cameras")
    cameras = load_rig(rig_file)
    live = not recording or not (
        is_bag(recording) or any(c.video or c.people for c in cameras.cameras.values())
    )
    if live:
        require_ros()
    with heard_warnings() as warnings:
        if recording and not live:
            checks, frames = check_recorded(recording, cameras), recorded(recording, cameras)
        else:
            from crossview_tools.ros.sampling import live_frames

            arrived = live_frames(cameras)
            checks = {name: CameraCheck.of(some) for name, some in arrived.items()}
            frames = heard(cameras, arrived)
    problems = {name: check.problems(checks[cameras.ranked[0]]) for name, check in checks.items()}
    if sound := {name: c for name, c in cameras.cameras.items() if not problems[name]}:
        rest = cameras.model_copy(update={"cameras": sound})
        for name, fault in orientation_faults(rest, frames, WearerSettings(device=device)).items():
            problems[name].append(fault)
    for name, camera in cameras.cameras.items():
        print(f"{name} ({camera.role}): {checks[name].arrives(camera)}")
        for problem in problems[name]:
            print(f"  wrong: {problem}")
    if {camera.role == "body" for camera in cameras.cameras.values()} != {True, False}:
        print("Naming a wearer takes a body camera, and a top or fixed one.")
    raise Exit(1 if warnings or any(problems.values()) else 0)


def play(
    context: Context,
    recording: Annotated[Path, Argument(help="A bag, a rig file, or a folder with rig.yaml.")],
    rate: Annotated[float, Option(min=0.01, help="2 plays twice as fast.")] = 1.0,
    loop: Annotated[bool, Option("--loop", help="Start again at the end.")] = False,
    clock: Annotated[bool, Option("--clock", help="Publish /clock, for use_sim_time.")] = False,
    wait: Annotated[bool, Option(help="Start once somebody listens.")] = True,
    rig: Annotated[Path | None, Option(help="Taken as run takes it; a bag needs none.")] = None,
) -> None:
    """Replay a recording's cameras as live topics. Arguments after -- go to ROS."""
    require_ros()
    from crossview_tools.ros.play import play

    play(recording, rate, loop, clock, wait, context.args)
