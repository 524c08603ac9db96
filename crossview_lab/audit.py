"""Scores perception by skin tone and clothing, on the same rendered scenes for every group."""

from dataclasses import replace
from itertools import product
from pathlib import Path

import numpy as np
from rich.console import Console
from rich.progress import track

from crossview_core.allocator import keep_large_buffers
from crossview_core.errors import InputError
from crossview_core.rig import Camera, Rig
from crossview_lab.measure import perceive
from crossview_lab.simulation.assets import load_assets
from crossview_lab.simulation.scenario import Scenario
from crossview_lab.simulation.stage import Stage
from crossview_lab.simulation.world import World
from crossview_tools.scoring import Scorer, Scores
from wearer_id.settings import WearerSettings
from wearer_id.tracking.views import Perception

TONES = ("darkest", "middle", "palest")
REPORTED = ("people_top_f", "people_recall", "people_mask_iou", "yaw_error_deg", "look_error_deg")
SCENE = Scenario(seconds=0.1, people=10, size=(1280, 720))


def audit(folder: Path, settings: WearerSettings, scenes: int) -> dict[str, Scores]:
    """The avatars are split into thirds by the brightness of their skin."""
    keep_large_buffers()
    assets = load_assets(folder)
    if len(assets.avatars) < len(TONES):
        raise InputError(f"{folder} needs at least {len(TONES)} avatars")
    order = np.argsort([avatar.skin_colour().mean() for avatar in assets.avatars])
    thirds = dict(zip(TONES, np.array_split(order, len(TONES)), strict=True))
    roles = {name: mount.role for name, mount in World(SCENE).mounts.items()}
    cameras = {name: Camera(role=role, video=folder) for name, role in roles.items()}
    perception = Perception(Rig(cameras=cameras), settings)
    table = {}
    groups = list(product(TONES, (False, True)))
    for tone, dark in track(groups, "Groups", console=Console(stderr=True)):
        group, scorer = (
            replace(assets, avatars=[assets.avatars[i] for i in thirds[tone]]),
            Scorer(roles),
        )
        for seed in range(scenes):
            world = World(replace(SCENE, seed=seed, dark_clothes=dark))
            step, truth = next(Stage(world, group).steps())
            scorer.add(perceive(perception, step.shots), truth)
        scores = scorer.scores()
        name = f"{tone} skin, {'dark' if dark else 'mixed'} clothes"
        table[name] = {key: scores[key] for key in REPORTED if key in scores}
    return table
