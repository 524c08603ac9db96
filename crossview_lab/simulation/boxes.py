"""A simulated scene as boxes and angles, without rendering."""

from collections.abc import Iterator
from itertools import product

import numpy as np
from numpy.random import Generator

from crossview_core.people import Angle, Person
from crossview_core.results import Record
from crossview_core.step import Shot, Step
from crossview_lab.simulation.scenario import Noise
from crossview_lab.simulation.world import World

RING = np.linspace(0, 2 * np.pi, 8, endpoint=False)
OUTLINE = np.vstack(
    [
        np.c_[radius * np.cos(RING), radius * np.sin(RING), np.full(len(RING), height)]
        for radius, height in ((0.15, 0), (0.25, 0.8), (0.08, 1))
    ]
)
"""A person of unit height, as rings about the feet, the shoulders and the crown."""
SAMPLES = np.array(list(product(np.linspace(0.15, 0.85, 4), np.linspace(0.05, 0.95, 8))))
SOLID_WIDTH = 0.7
NEAREST_M = 0.2


def box_steps(world: World, noise: Noise) -> Iterator[tuple[Step, Record]]:
    """Each step as a detector with this noise would give it, and its truth."""
    scenario = world.scenario
    rng = np.random.default_rng([scenario.seed, 1])
    numbers = {name: rng.permutation(scenario.people) + 1 for name in world.mounts}
    for frame in world.frames():
        truth = world.truth(frame, {name: _true_people(world, name) for name in world.mounts})
        shots = {
            name: Shot(
                truth["t"],
                scenario.size,
                people=_detections(people, numbers[name].tolist(), scenario.size, noise, rng),
            )
            for name, people in truth["views"].items()
        }
        yield Step(truth["t"], shots), truth


def _true_people(world: World, name: str) -> list[Record]:
    camera, crowd = world.camera(name), world.crowd
    stretch = np.c_[np.ones((len(crowd.places), 2)), crowd.heights]
    points = OUTLINE * stretch[:, None] + np.pad(crowd.places, ((0, 0), (0, 1)))[:, None]
    depths = camera.depth(points).min(axis=1)
    ahead = np.flatnonzero(depths > NEAREST_M)
    ahead = ahead[ahead != world.mounts[name].wearer]
    pixels = camera.project(points[ahead])
    start, end = pixels.min(axis=1), pixels.max(axis=1)
    seen_start, seen_end = start.clip(0, camera.size), end.clip(0, camera.size)
    in_frame = ((seen_end - seen_start) / (end - start)).prod(axis=1)

    samples = seen_start[:, None] + SAMPLES * (seen_end - seen_start)[:, None]
    solid = (end - start) / 2 * (SOLID_WIDTH, 1)
    inside = (abs(samples[:, :, None] - (start + end) / 2) < solid).all(axis=3)
    nearer = depths[ahead] < depths[ahead, None, None]
    visible = in_frame * ~(inside & nearer).any(axis=2).T
    boxes = np.c_[seen_start, seen_end - seen_start].round(1)
    return [
        world.true_person(name, camera, int(person), tuple(box.tolist()), float(share))
        for person, box, share in zip(ahead, boxes, visible.mean(axis=0), strict=True)
        if share > 0 and box[2:].min() > 1
    ]


def _detections(
    true: list[Record], numbers: list[int], size: tuple[int, int], noise: Noise, rng: Generator
) -> list[Person]:
    people = []
    for record in true:
        if record.get("ignore") or rng.random() < noise.missed:
            continue
        corner, sides = np.reshape(record["box"], (2, 2))
        start, end = rng.normal([corner, corner + sides], noise.box * sides)
        angle = rng.normal(record["look_deg" if "look_deg" in record else "yaw_deg"], noise.yaw_deg)
        people.append(
            Person(
                tuple(np.append(start, (end - start).clip(1)).tolist()),
                track=numbers[record["id"] - 1] if noise.track_numbers else None,
                head=None if rng.random() < noise.unknown_yaw else Angle(angle, noise.yaw_deg),
            )
        )
    for _ in range(rng.poisson(noise.false_boxes) if true else 0):
        sides = np.array(true[rng.integers(len(true))]["box"][2:])
        people.append(Person(tuple(np.append(rng.uniform(0, size - sides), sides).tolist())))
    return [people[index] for index in rng.permutation(len(people))]
