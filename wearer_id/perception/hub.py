"""Loads pretrained models from Hugging Face or from a folder, and tells the hub nothing."""

import os
from contextlib import suppress
from functools import partial
from typing import Any

from crossview_core.errors import InputError, first_line

REVISIONS = {
    "facebook/detr-resnet-50": "1d5f47bd3bdd2c4bbfa585418ffe6da5028b4c0b",
    "facebook/dinov2-small": "ed25f3a31f01632728cabb09d1542f84ab7b0056",
    "facebook/sam2.1-hiera-tiny": "de431c4043854a71d8101e17995dfe596bf101a5",
    "timm/resnet18.a1_in1k": "491b427b45c94c7fb0e78b5474cc919aff584bbf",
}
"""Our adapters and thresholds fit these checkpoints."""


def from_hub(kind: Any, name: str, **options: Any) -> Any:
    """A transformers model or processor, by its hub name or from a folder."""
    silence_telemetry()
    from transformers.utils import logging

    logging.set_verbosity_error()
    logging.disable_progress_bar()
    revision = REVISIONS.get(name, "main")
    load = partial(
        kind.from_pretrained, name, trust_remote_code=False, revision=revision, **options
    )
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


def silence_telemetry() -> None:
    """The library reads its variable once, and the user's program may have imported it already."""
    os.environ["HF_HUB_DISABLE_TELEMETRY"] = "1"
    from huggingface_hub import constants

    constants.HF_HUB_DISABLE_TELEMETRY = True
