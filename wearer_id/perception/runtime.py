"""Where the networks run, and in which number type."""

import os
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cache
from typing import TypeVar

import numpy as np
import torch
from torch import Tensor, nn

from crossview_core.arrays import Array, Picture
from crossview_core.errors import InputError
from wearer_id.perception.graphs import Function, Replayed

IMAGENET_MEAN = (0.485, 0.456, 0.406)
IMAGENET_STD = (0.229, 0.224, 0.225)

Network = TypeVar("Network", bound=nn.Module)


@dataclass(frozen=True)
class Runtime:
    device: torch.device
    dtype: torch.dtype
    plain: bool = False
    """The speed baseline: float32, eager, and one picture at a time."""
    int8: bool = False
    graphs: bool = False

    @classmethod
    def choose(cls, device: str = "auto", plain: bool = False, graphs: bool = False) -> "Runtime":
        gpus = [f"cuda:{index}" for index in range(torch.cuda.device_count())]
        usable = ["auto", "cpu", *(["cuda", *gpus] if gpus else [])]
        if device not in usable:
            raise InputError(f"no device '{device}' on this machine; use {' or '.join(usable)}")
        if device != "cpu" and gpus:
            gpu = torch.device("cuda" if device == "auto" else device)
            return cls(
                gpu, torch.float32 if plain else torch.float16, plain, False, graphs and not plain
            )
        # Without these instructions bfloat16 is emulated, and slower than float32.
        quick = not plain and torch.cpu._is_avx512_bf16_supported()
        int8 = not plain and torch.cpu._is_avx2_supported()
        return cls(torch.device("cpu"), torch.bfloat16 if quick else torch.float32, plain, int8)

    def __str__(self) -> str:
        name = torch.cuda.get_device_name(self.device) if self.device.type == "cuda" else "CPU"
        return f"{name} ({'int8 and ' * self.int8}{str(self.dtype).removeprefix('torch.')})"

    def room_for_processes(self, gigabytes: float = 3) -> int:
        """How many could each take this much of the device's memory."""
        if self.device.type == "cuda":
            total = torch.cuda.get_device_properties(self.device).total_memory
        else:
            total = os.sysconf("SC_PAGE_SIZE") * os.sysconf("SC_PHYS_PAGES")
        return max(int(total / 2**30 / gigabytes), 1)

    def adopt(self, network: Network) -> Network:
        network.eval().requires_grad_(False)
        network.to(self.device, self.dtype, memory_format=torch.channels_last)  # type: ignore[call-overload]
        return network

    def mixed_precision(self) -> torch.autocast:
        enabled = self.dtype != torch.float32
        return torch.autocast(self.device.type, self.dtype if enabled else None, enabled)

    def stage(
        self, function: Function, pads: bool = False, replayable: bool = True
    ) -> Callable[..., list[Array]]:
        """The function, from arrays to arrays, for any thread to call."""

        def eager(*inputs: Tensor) -> list[Tensor]:
            return [output.cpu() for output in function(*(x.to(self.device) for x in inputs))]

        replays = replayable and self.graphs
        run: Function = Replayed(function, self.device, pads) if replays else eager

        @torch.inference_mode()
        def call(*inputs: Array) -> list[Array]:
            return [output.numpy() for output in run(*map(torch.tensor, inputs))]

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


@cache
def _gain_and_offset(
    mean: Sequence[float], std: Sequence[float], device: torch.device
) -> tuple[Tensor, Tensor]:
    """Kept, as a CUDA graph cannot hold a copy from the host."""
    gain = 1 / torch.tensor(std, device=device)
    return gain / 255, -torch.tensor(mean, device=device) * gain
