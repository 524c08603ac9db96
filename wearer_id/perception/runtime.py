"""Where the networks run, and in which number type."""

import logging
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cache
from typing import TypeVar

import numpy as np
import psutil
import torch
from torch import Tensor, nn

from crossview_core.arrays import Array, Picture
from crossview_core.errors import InputError, first_line
from wearer_id.perception.int8.layers import largest_weight
from wearer_id.perception.int8.network import quantise
from wearer_id.perception.models.layers import Layer

IMAGENET_MEAN = (0.485, 0.456, 0.406)
IMAGENET_STD = (0.229, 0.224, 0.225)

Network = TypeVar("Network", bound=nn.Module)

log = logging.getLogger("crossview")


@dataclass(frozen=True)
class Runtime:
    device: torch.device
    dtype: torch.dtype
    plain: bool = False
    """The speed baseline: float32, eager, and one picture at a time."""
    int8: bool = False

    @classmethod
    def choose(
        cls, device: str = "auto", plain: bool = False, precision: str = "auto"
    ) -> "Runtime":
        full = plain or precision == "float32"
        if gpu := _working_gpu(device):
            return cls(gpu, torch.float32 if full else torch.float16, plain)
        int8 = precision in ("auto", "int8") and not plain and _has_int8(precision)
        return cls(torch.device("cpu"), torch.float32 if full else _cpu_half(), plain, int8)

    def __str__(self) -> str:
        name = torch.cuda.get_device_name(self.device) if self.device.type == "cuda" else "CPU"
        return f"{name} ({'int8 and ' * self.int8}{str(self.dtype).removeprefix('torch.')})"

    def room_for_processes(self, gigabytes: float = 3) -> int:
        """How many could each take this much of the device's memory."""
        if self.device.type == "cuda":
            total = torch.cuda.get_device_properties(self.device).total_memory
        else:
            total = psutil.virtual_memory().total
        return max(int(total / 2**30 / gigabytes), 1)

    def adopt(self, network: Network) -> Network:
        network.eval().requires_grad_(False)
        network.to(self.device, self.dtype, memory_format=torch.channels_last)  # type: ignore[call-overload]
        return network

    def prepare(self, network: Network) -> Network:
        """As `adopt`, for a network of our own layers, which it also folds or quantises."""
        if self.int8:
            quantise(network)
            # What is left is a few small products, and the boxes' edges need their precision.
            return network.eval().requires_grad_(False)
        for layer in network.modules():
            if isinstance(layer, Layer):
                layer.fold()
        return self.adopt(network)

    def mixed_precision(self) -> torch.autocast:
        enabled = self.dtype != torch.float32
        return torch.autocast(self.device.type, self.dtype if enabled else None, enabled)

    def stage(self, function: Callable[..., Sequence[Tensor]]) -> Callable[..., list[Array]]:
        """The function, from arrays to arrays, for any thread to call."""

        @torch.inference_mode()
        def call(*inputs: Array) -> list[Array]:
            outputs = function(*(torch.tensor(array, device=self.device) for array in inputs))
            return [output.cpu().numpy() for output in outputs]

        return call

    def upload(
        self,
        pictures: Sequence[Picture],
        mean: Sequence[float] = IMAGENET_MEAN,
        std: Sequence[float] = IMAGENET_STD,
    ) -> Tensor:
        """Pictures of one size as a normalised (batch, 3, height, width) tensor, channels last."""
        return self.normalised(torch.from_numpy(np.stack(pictures)).to(self.device), mean, std)

    def normalised(
        self,
        batch: Tensor,
        mean: Sequence[float] = IMAGENET_MEAN,
        std: Sequence[float] = IMAGENET_STD,
    ) -> Tensor:
        """The same, for (batch, height, width, 3) levels from 0 to 255 that are on the device."""
        gain, offset = _gain_and_offset(mean, std, self.device)
        return torch.addcmul(offset, batch.float(), gain).to(self.dtype).permute(0, 3, 1, 2)


def _working_gpu(device: str) -> torch.device | None:
    """A GPU counts only once a kernel has run on it, as torch lists ones that it cannot use."""
    if device == "cpu":
        return None
    gpus = [f"cuda:{index}" for index in range(torch.cuda.device_count())]
    usable = ["auto", "cpu", *(["cuda", *gpus] if gpus else [])]
    if device not in usable:
        raise InputError(f"no device '{device}' on this machine; use {' or '.join(usable)}")
    if not gpus:
        return None
    gpu = torch.device("cuda" if device == "auto" else device)
    try:
        ones = torch.ones(1, 1, 3, 3, device=gpu)
        torch.conv2d(ones, ones).item()
    except (RuntimeError, AssertionError) as error:
        cause = (
            f"the GPU cannot be used ({first_line(error)}); install a torch that fits its driver"
        )
        if device != "auto":
            raise InputError(f"{cause}, or use the device 'cpu'") from error
        log.warning("%s. Using the CPU.", cause)
        return None
    return gpu


def _has_int8(precision: str) -> bool:
    # On other CPUs the kernels may exist, but as slow reference code.
    works = torch.backends.cpu.get_cpu_capability().startswith("AVX") and bool(largest_weight())
    if not works and precision == "int8":
        raise InputError("this torch has no 8-bit kernels for this CPU; use the precision 'auto'")
    return works


def _cpu_half() -> torch.dtype:
    """bfloat16 where the CPU has instructions for it. Emulated, it is slower than float32."""
    native = getattr(torch.cpu, "_is_avx512_bf16_supported", bool)()
    wide = torch.backends.cpu.get_cpu_capability() == "AVX512"
    return torch.bfloat16 if native and wide else torch.float32


@cache
def _gain_and_offset(
    mean: Sequence[float], std: Sequence[float], device: torch.device
) -> tuple[Tensor, Tensor]:
    gain = 1 / torch.tensor(std, device=device)
    return gain / 255, -torch.tensor(mean, device=device) * gain
