"""Loads and saves our own weights."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path

from safetensors import SafetensorError
from safetensors.torch import load_file, save
from torch import Tensor, nn

from crossview_core.errors import InputError
from crossview_core.safe_files import write_whole
from wearer_id.perception.runtime import Network

SHIPPED = Path(__file__).parents[1] / "weights"


def holds(folder: Path, name: str) -> bool:
    return (folder / f"{name}.safetensors").exists()


def load_weights(network: Network, name: str, folder: Path | None = None) -> Network:
    return load_fitting(lambda _: network, name, folder)


def load_fitting(
    build: Callable[[dict[str, Tensor]], Network], name: str, folder: Path | None = None
) -> Network:
    """`build` sees the file's tensors first, so that it can choose a network of their size."""
    with stored_tensors(name, folder) as tensors:
        network = build(tensors)
        network.load_state_dict(_idle_adapter(network, tensors) | tensors)
    return network


@contextmanager
def stored_tensors(name: str, folder: Path | None) -> Iterator[dict[str, Tensor]]:
    """Takes `name`.safetensors from `folder` if it is there, else the shipped one."""
    path = (folder if folder and holds(folder, name) else SHIPPED) / f"{name}.safetensors"
    try:
        yield load_file(path)
    except (KeyError, RuntimeError, SafetensorError) as error:
        raise InputError(
            f"{path} does not hold this version's {name} weights; "
            f"make them with 'crossview train {name}'"
        ) from error


def _idle_adapter(network: nn.Module, stored: dict[str, Tensor]) -> dict[str, Tensor]:
    """A file with no part of an adapter holds a reader for DINOv2 as it is."""
    idle = {key: 0 * value for key, value in network.state_dict().items() if "adapter." in key}
    return {} if idle.keys() & stored.keys() else idle


def save_weights(network: nn.Module, path: Path) -> None:
    tensors = {
        key: (value.half() if value.is_floating_point() else value).contiguous().cpu()
        for key, value in network.state_dict().items()
    }
    write_whole(path, save(tensors))
