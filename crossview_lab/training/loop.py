"""The optimisation loop that every network shares."""

import time
from collections.abc import Callable
from multiprocessing import parent_process
from typing import Any

import torch
from numpy.random import Generator
from rich.progress import Progress
from torch import Tensor, nn
from torch.nn.attention import SDPBackend, sdpa_kernel

from crossview_lab.training.job import Job

CHECKPOINT_S = 60
WARM_UP = 0.06


def optimise(
    network: nn.Module,
    loss_of: Callable[[int, Generator], Tensor],
    steps: int,
    rate: float,
    job: Job,
    stage: str = "network",
) -> None:
    """AdamW in mixed precision, from the stage's last checkpoint. Ends in eval mode."""
    runtime, checkpoint = job.runtime, job.progress / f"{stage}.pt"
    network.to(runtime.device).train()
    optimiser = torch.optim.AdamW(network.parameters(), rate, weight_decay=0.05, fused=True)
    schedule = torch.optim.lr_scheduler.LambdaLR(
        optimiser, lambda step: min((step + 1) / (WARM_UP * steps), 1.5 * (1 - step / steps), 1)
    )
    scaler = torch.amp.GradScaler(runtime.device.type, enabled=runtime.dtype == torch.float16)
    parts: list[Any] = [network, optimiser, schedule, scaler]
    if checkpoint.exists():
        for part, state in zip(
            parts, torch.load(checkpoint, "cpu", weights_only=True), strict=True
        ):
            # A CPU's run has no loss scale to hand on to a GPU's.
            if state:
                part.load_state_dict(state)

    # On a CPU and a few dozen tokens, plain attention trains faster than the fused kind.
    kernels = [SDPBackend.MATH] + [SDPBackend.EFFICIENT_ATTENTION] * (runtime.device.type != "cpu")
    saved_at = time.monotonic()
    with Progress(disable=parent_process() is not None) as progress:
        bar = progress.add_task("Training", total=steps, completed=schedule.last_epoch)
        for step in range(schedule.last_epoch, steps):
            rng = job.rng("step", step)
            torch.manual_seed(rng.integers(2**31))
            with runtime.mixed_precision(), sdpa_kernel(kernels):
                loss = loss_of(step, rng)
            optimiser.zero_grad()
            scaler.scale(loss).backward()
            scaler.unscale_(optimiser)
            nn.utils.clip_grad_norm_(network.parameters(), 2)
            scaler.step(optimiser)
            scaler.update()
            schedule.step()
            progress.advance(bar)
            # Reading the loss waits for the GPU.
            if step % 20 == 0:
                progress.update(bar, description=f"Training {stage}, loss {loss.item():5.2f}")
            if time.monotonic() - saved_at >= CHECKPOINT_S or step == steps - 1:
                torch.save([part.state_dict() for part in parts], checkpoint.with_suffix(".part"))
                checkpoint.with_suffix(".part").replace(checkpoint)
                saved_at = time.monotonic()
    network.eval()
