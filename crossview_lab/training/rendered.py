"""A stock of rendered cut-outs, kept on disk so that a resumed run need not render again."""

import pickle
from dataclasses import dataclass, fields
from functools import partial
from pathlib import Path

from crossview_core.safe_files import write_whole
from crossview_lab.parallel import in_parallel
from crossview_lab.simulation.assets import Assets
from crossview_lab.training.cutout import Cutout
from crossview_lab.training.job import Job

SHARD = 250
CLOSE_UP_SHARE = 0.15


@dataclass(frozen=True)
class Rendered:
    """Entry n of `side`, `side_again`, `slant` and `above` is one outfit, each in a new pose."""

    side: list[Cutout]
    side_again: list[Cutout]
    slant: list[Cutout]
    above: list[Cutout]
    slant_props: list[Cutout]
    above_props: list[Cutout]
    own_bodies: list[Cutout]


def render_stock(assets: Assets, outfits: int, name: str, job: Job) -> Rendered:
    sizes = {
        job.progress / f"{name}{start}.pickle": min(SHARD, outfits - start)
        for start in range(0, outfits, SHARD)
    }
    missing = [(path, size) for path, size in sizes.items() if not path.exists()]
    in_parallel(partial(_write_shard, assets, job), missing, f"Rendering {name} people")
    shards = [pickle.loads(path.read_bytes()) for path in sizes]
    kinds = (kind.name for kind in fields(Rendered))
    return Rendered(*([c for shard in shards for c in getattr(shard, kind)] for kind in kinds))


def _write_shard(assets: Assets, job: Job, shard: tuple[Path, int]) -> None:
    # Fine-tuning imports this module too, and must work without the OpenGL packages.
    from crossview_lab.training.studio import Studio

    path, size = shard
    rng = job.rng(path.stem)
    studio, stock = Studio(assets, rng), Rendered([], [], [], [], [], [], [])
    for number in range(size):
        avatar = studio.dressed()
        stock.side.append(studio.from_side(avatar))
        stock.side_again.append(studio.from_side(avatar, rng.random() < 2 * CLOSE_UP_SHARE))
        stock.slant.append(studio.from_slant(avatar))
        stock.above.append(studio.from_above(avatar))
        if number % 4 == 0:
            stock.slant_props.append(studio.from_slant(None))
            stock.above_props.append(studio.from_above(None))
        if number % 8 == 0:
            stock.own_bodies.append(studio.own_body(avatar))
    write_whole(path, pickle.dumps(stock))
