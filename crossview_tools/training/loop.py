"""The optimisation loop that every network shares."""

from collections.abc import Callable

import torch
from rich.progress import track
from torch import Tensor, nn
from torch.nn.attention import SDPBackend, sdpa_kernel

from wearer_id.perception.runtime import Runtime


def optimise(
    network: nn.Module,
    next_loss: Callable[[], Tensor],
    steps: int,
    learning_rate: float,
    runtime: Runtime,
) -> None:
    """AdamW under a one-cycle schedule, in mixed precision. Leaves the network in eval mode."""
    network.to(runtime.device).train()
    optimiser = torch.optim.AdamW(network.parameters(), weight_decay=0.05, fused=True)
    schedule = torch.optim.lr_scheduler.OneCycleLR(
        optimiser, learning_rate, total_steps=steps, pct_start=0.08
    )
    scaler = torch.amp.GradScaler(runtime.device.type, enabled=runtime.dtype == torch.float16)
    for _ in track(range(steps), "Training"):
        # On a few dozen tokens, plain attention trains faster than the fused kind.
        with runtime.mixed_precision(), sdpa_kernel(SDPBackend.MATH):
            loss = next_loss()
        optimiser.zero_grad()
        scaler.scale(loss).backward()
        scaler.unscale_(optimiser)
        nn.utils.clip_grad_norm_(network.parameters(), 2)
        scaler.step(optimiser)
        scaler.update()
        schedule.step()
    network.eval()
