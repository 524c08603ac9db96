"""Short rendered scenes, each with new people in a new place."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from crossview_core.rig import Camera
from crossview_lab.pen.instants import Instant, Source
from crossview_lab.simulation.assets import Assets
from crossview_lab.simulation.scenario import Scenario
from crossview_lab.simulation.stage import Stage
from crossview_lab.simulation.world import World

MOST_SCENES_PER_PART, FEWEST_PARTS = 12, 32
SCENES_PER_HELD_OUT = 24
INSTANTS, APART_S = 3, 3.0


@dataclass(frozen=True)
class RenderedScenes:
    assets: Assets
    seeds: range
    size: tuple[int, int] = (416, 234)

    def parts(self) -> Sequence[range]:
        run = int(np.clip(len(self.seeds) // FEWEST_PARTS, 1, MOST_SCENES_PER_PART))
        if len(self.seeds) <= 4:
            return [self.seeds]
        return [self.seeds[start : start + run] for start in range(0, len(self.seeds), run)]

    def instants(self, part: range) -> Iterator[Instant]:
        for seed in part:
            world = World(_scenario(seed, self.size))
            cameras = {name: Camera(video=Path(), **world.rig_entry(name)) for name in world.mounts}
            for step, truth in Stage(world, self.assets).steps():
                yield Instant.of(f"seed {seed}", step, cameras, truth)

    def split(self) -> tuple[Source, Source]:
        seen, unseen = self.assets.split()
        cut = len(self.seeds) - len(self.seeds) // SCENES_PER_HELD_OUT - 1
        return (
            replace(self, assets=seen, seeds=self.seeds[:cut]),
            replace(self, assets=unseen, seeds=self.seeds[cut:]),
        )


def _scenario(seed: int, size: tuple[int, int]) -> Scenario:
    """Three to six people, as in TF2023. Somebody always wears no camera."""
    rng = np.random.default_rng([seed, 3])
    people, indoors = int(rng.integers(3, 7)), bool(rng.random() < 0.6)
    worn = rng.choice(["head", "chest"], min(people - 1, 4), p=(0.75, 0.25)).tolist()
    second = "drone" if not indoors and rng.random() < 0.7 else "fixed"
    return Scenario(
        seed,
        INSTANTS * APART_S,
        people,
        ("fixed", second, *worn),
        indoors=indoors,
        fps=1 / APART_S,
        size=size,
    )
