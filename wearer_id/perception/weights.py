"""Loads and saves weights: ours from the package, pretrained ones from a hub or a folder."""

from collections.abc import Callable
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import Any

from safetensors import SafetensorError
from safetensors.torch import load_file, save
from torch import Tensor, nn

from crossview_core.errors import InputError, first_line
from wearer_id.perception.runtime import Network

SHIPPED = Path(__file__).parents[1] / "weights"


def holds(folder: Path, name: str) -> bool:
    return (folder / f"{name}.safetensors").exists()


def load_weights(network: Network, name: str, folder: Path | None = None) -> Network:
    return load_fitting(lambda _: network, name, folder)


def load_fitting(
    build: Callable[[dict[str, Tensor]], Network], name: str, folder: Path | None = None
) -> Network:
    """Takes `name`.safetensors from `folder` if it is there, else the shipped one.

    `build` sees the file's tensors first, so that it can choose a network of their size.
    """
    path = (folder if folder and holds(folder, name) else SHIPPED) / f"{name}.safetensors"
    try:
        tensors = load_file(path)
        network = build(tensors)
        network.load_state_dict(_idle_adapter(network) | tensors)
    except (RuntimeError, SafetensorError) as error:
        raise InputError(
            f"{path} does not hold this version's {name} weights; "
            f"make them with 'crossview train {name}'"
        ) from error
    return network


def _idle_adapter(network: nn.Module) -> dict[str, Tensor]:
    """A file without an adapter holds a reader for DINOv2 as it is."""
    return {key: 0 * value for key, value in network.state_dict().items() if "adapter." in key}


def save_weights(network: nn.Module, path: Path) -> None:
    tensors = {
        key: (value.half() if value.is_floating_point() else value).contiguous().cpu()
        for key, value in network.state_dict().items()
    }
    path.write_bytes(save(tensors))


def from_hub(kind: Any, name: str) -> Any:
    """A transformers model or processor, by its hub name or from a folder."""
    from transformers.utils import logging

    logging.set_verbosity_error()
    logging.disable_progress_bar()
    load = partial(kind.from_pretrained, name, trust_remote_code=False)
    try:
        # Once a model is on this machine, nothing is asked of the network.
        with suppress(OSError):
            return load(local_files_only=True)
        return load()
    except (OSError, ValueError) as error:
        raise InputError(
            f"cannot load the model '{name}' ({first_line(error)}); it must be a folder or a "
            "Hugging Face name, and the first run needs the network"
        ) from error
