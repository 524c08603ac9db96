"""Loads and saves weights: ours from the package, pretrained ones from a hub or a folder."""

from pathlib import Path
from typing import Any

from safetensors import SafetensorError
from safetensors.torch import load_file, save_file
from torch import nn

from crossview_core.errors import InputError, first_line
from wearer_id.perception.runtime import Network

SHIPPED = Path(__file__).parents[1] / "weights"


def load_weights(network: Network, name: str, folder: Path | None = None) -> Network:
    """Takes `name`.safetensors from `folder` if it is there, else the shipped one."""
    file = f"{name}.safetensors"
    path = folder / file if folder and (folder / file).exists() else SHIPPED / file
    try:
        network.load_state_dict(load_file(path))
    except (RuntimeError, SafetensorError) as error:
        raise InputError(
            f"{path} does not hold this version's {name} weights; "
            f"make them with 'crossview train {name}'"
        ) from error
    return network


def save_weights(network: nn.Module, path: Path) -> None:
    tensors = {
        key: (value.half() if value.is_floating_point() else value).contiguous().cpu()
        for key, value in network.state_dict().items()
    }
    save_file(tensors, path)


def from_hub(kind: Any, name: str) -> Any:
    """A transformers model or processor, by its hub name or from a folder."""
    from transformers.utils import logging

    logging.set_verbosity_error()
    logging.disable_progress_bar()
    try:
        return kind.from_pretrained(name)
    except (OSError, ValueError) as error:
        raise InputError(
            f"cannot load the model '{name}' ({first_line(error)}); it must be a folder or a "
            "Hugging Face name, and the first run needs the network"
        ) from error
