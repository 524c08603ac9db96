"""Builds one of the shipped weight files."""

from pathlib import Path

import numpy as np
import torch

from crossview_core.allocator import keep_large_buffers
from crossview_core.errors import InputError
from crossview_tools.simulation.assets import load_assets
from crossview_tools.training.crop_readers import train_overhead_reader, train_side_reader
from crossview_tools.training.top_detector import train_top_detector
from wearer_id.perception.runtime import Runtime
from wearer_id.perception.weights import save_weights

TRAINERS = {
    "top_detector": train_top_detector,
    "side_reader": train_side_reader,
    "overhead_reader": train_overhead_reader,
}


def train_network(
    name: str, assets: Path, out: Path, device: str, seed: int, effort: float
) -> dict[str, float]:
    """Writes `out`/`name`.safetensors and returns the held-out scores."""
    path = out / f"{name}.safetensors"
    if path.exists():
        raise InputError(f"{path} exists; choose another --out, or remove it")
    keep_large_buffers()
    loaded, runtime = load_assets(assets), Runtime.choose(device)
    out.mkdir(parents=True, exist_ok=True)
    torch.manual_seed(seed)
    network, scores = TRAINERS[name](loaded, runtime, np.random.default_rng(seed), effort)
    save_weights(network, path)
    return scores
