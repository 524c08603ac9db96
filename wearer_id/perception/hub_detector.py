"""An object detector from transformers, such as DETR."""

from math import inf
from types import SimpleNamespace
from typing import Any

import numpy as np
import torch
from timm.models import FeatureListNet
from torch import Tensor, nn

from crossview_core.arrays import Array, Picture
from crossview_core.errors import InputError
from wearer_id.perception.box_model import Traits
from wearer_id.perception.folding import fold_batch_norms
from wearer_id.perception.hub import from_hub
from wearer_id.perception.int8.resnet import Int8ResNet
from wearer_id.perception.int8.sample import sample_picture
from wearer_id.perception.runtime import IMAGENET_MEAN, IMAGENET_STD, Runtime

LEAST_SCORE = 0.2


class HubDetector:
    traits = Traits(96, inf, most_pixels=1066 * 600, multiple=32, doubtful=0.6, confident=0.93)

    def __init__(self, runtime: Runtime, name: str) -> None:
        from transformers import AutoImageProcessor, AutoModelForObjectDetection

        self._runtime = runtime
        self._processor = from_hub(AutoImageProcessor, name)
        model = from_hub(AutoModelForObjectDetection, name)
        classes = {label.lower(): index for index, label in model.config.id2label.items()}
        if "person" not in classes:
            raise InputError(
                f"the detector '{name}' has no class 'person'; use one trained on COCO"
            )
        self._person = classes["person"]
        self._model = runtime.adopt(fold_batch_norms(model))
        if hasattr(model, "bbox_predictor"):
            model.bbox_predictor = _InFloat32(model.bbox_predictor)
        normalises = self._processor.do_normalize
        self._mean = tuple(self._processor.image_mean or IMAGENET_MEAN) if normalises else (0, 0, 0)
        self._std = tuple(self._processor.image_std or IMAGENET_STD) if normalises else (1, 1, 1)
        # Only DETR is known to keep its accuracy in 8 bits.
        if model.config.model_type == "detr" and runtime.int8:
            _quantise(model, runtime.upload([sample_picture()], self._mean, self._std))
        self._run = runtime.stage(self._forward)

    def find(self, pictures: list[Picture]) -> list[Array]:
        return [self._find(picture) for picture in pictures]

    def _find(self, picture: Picture) -> Array:
        logits, places = self._run(picture[None])
        outputs = SimpleNamespace(logits=torch.tensor(logits), pred_boxes=torch.tensor(places))
        [found] = self._processor.post_process_object_detection(
            outputs, LEAST_SCORE, [picture.shape[:2]]
        )
        wanted = found["labels"] == self._person
        corners, scores = found["boxes"][wanted].numpy(), found["scores"][wanted].numpy()
        return np.c_[corners[:, :2], corners[:, 2:] - corners[:, :2], scores]

    def _forward(self, pictures: Tensor) -> tuple[Tensor, Tensor]:
        normalised = self._runtime.normalised(pictures, self._mean, self._std)
        outputs = self._model(pixel_values=normalised)
        return outputs.logits.float(), outputs.pred_boxes.float()


@torch.no_grad()
def _quantise(detr: Any, sample: Tensor) -> None:
    for name, part in list(detr.named_modules()):
        if isinstance(part, FeatureListNet) and part.pretrained_cfg["architecture"] == "resnet50":
            detr.set_submodule(name, Int8ResNet(part, sample))


class _InFloat32(nn.Module):
    """bfloat16 has 256 steps across a picture, too coarse for a box's edges."""

    def __init__(self, module: nn.Module) -> None:
        super().__init__()
        self.module = module.to(torch.float32)

    def forward(self, features: Tensor) -> Tensor:
        return self.module(features.float())
