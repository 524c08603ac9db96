"""Simulated crowds as boxes and angles, with a good detector's noise."""

from dataclasses import replace

from crossview_core.geometry import match_boxes
from crossview_core.rig import Camera, Rig
from crossview_core.step import Step
from crossview_lab.simulation.boxes import box_steps
from crossview_lab.simulation.scenario import Noise, Scenario
from crossview_lab.simulation.world import World

NOISE = Noise(box=0.015, yaw_deg=8, track_numbers=False)


def simulate(seed, seconds, noise=NOISE, people=9, kind=World, **options):
    """The rig, and each step with its truth."""
    world = kind(Scenario(seed, seconds, people, **options))
    size = world.scenario.size
    cameras = {
        name: Camera(**world.rig_entry(name), people=name, size=size) for name in world.mounts
    }
    return Rig(cameras=cameras), list(box_steps(world, noise))


def without(step, truth, hidden):
    """The step less the detections for which `hidden(camera, true id)` holds."""
    shots = {}
    for name, shot in step.shots.items():
        true = truth["views"][name]
        pairs = match_boxes([p.box for p in shot.people], [p["box"] for p in true], 0.1)
        kept = [shot.people[a] for a, b in pairs.items() if not hidden(name, true[b]["id"])]
        shots[name] = replace(shot, people=kept)
    return Step(step.t, shots)
