"""Finds people in body and fixed views with a pretrained detector."""

from collections.abc import Mapping
from types import SimpleNamespace
from typing import Any

import numpy as np
import torch
from timm.models import FeatureListNet
from torch import Tensor, nn

from crossview_core.arrays import Picture
from crossview_core.errors import InputError
from crossview_core.people import Person
from crossview_core.rig import Role
from wearer_id.perception.detections import as_people, resized
from wearer_id.perception.focus import Focus, Look
from wearer_id.perception.folding import fold_batch_norms
from wearer_id.perception.int8.resnet import Int8ResNet
from wearer_id.perception.int8.sample import sample_picture
from wearer_id.perception.runtime import IMAGENET_MEAN, IMAGENET_STD, Runtime
from wearer_id.perception.weights import from_hub

CPU_PIXELS = 704 * 384
FULL_PIXELS = 1066 * 600
LEAST_PIXELS = 416 * 224
DOUBTFUL, CONFIDENT = 0.6, 0.93
MAX_OVERLAP = 0.6


class SideDetector:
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
        # Only DETR is known to stand 8 bits, and to run without a word from the host.
        is_detr = model.config.model_type == "detr"
        if is_detr and runtime.int8:
            _quantise(model, runtime.upload([sample_picture()], self._mean, self._std))
        self._run = runtime.stage(self._forward, replayable=is_detr)
        self._thrifty = runtime.device.type == "cpu" and not runtime.plain
        self._multiple = 2 if runtime.plain else 32 if self._thrifty else 64
        self._focus: dict[str, Focus] = {}

    def reset(self, roles: Mapping[str, Role]) -> None:
        focused = {} if self._runtime.plain else roles
        self._focus = {name: Focus(role, self._thrifty) for name, role in focused.items()}

    def detect(self, camera: str, picture: Picture) -> list[Person]:
        scale = np.sqrt((CPU_PIXELS if self._thrifty else FULL_PIXELS) / picture[..., 0].size)
        focus = self._focus.get(camera)
        look = focus.look(picture.shape[1::-1], scale) if focus else Look()
        part = picture[look.rows, look.columns]
        scale = max(scale * look.zoom, np.sqrt(LEAST_PIXELS / part[..., 0].size))
        logits, places = self._run(resized(part, scale, self._multiple)[None])
        outputs = SimpleNamespace(logits=torch.tensor(logits), pred_boxes=torch.tensor(places))
        [found] = self._processor.post_process_object_detection(outputs, DOUBTFUL, [part.shape[:2]])
        wanted = found["labels"] == self._person
        corners, scores = found["boxes"][wanted].numpy(), found["scores"][wanted].numpy()
        origin = (look.columns.start, look.rows.start)
        boxes = np.c_[corners[:, :2] + origin, corners[:, 2:] - corners[:, :2]]
        if focus:
            focus.note(boxes[scores > CONFIDENT])
        return as_people(boxes, scores, picture, CONFIDENT, MAX_OVERLAP)

    def _forward(self, pictures: Tensor) -> tuple[Tensor, Tensor]:
        normalised = self._runtime.normalised(pictures, self._mean, self._std)
        outputs = self._model(pixel_values=normalised)
        return outputs.logits.float(), outputs.pred_boxes.float()


@torch.no_grad()
def _quantise(detr: Any, sample: Tensor) -> None:
    for name, part in list(detr.named_modules()):
        if isinstance(part, FeatureListNet) and part.pretrained_cfg["architecture"] == "resnet50":
            detr.set_submodule(name, Int8ResNet(part, sample, outputs=1))


class _InFloat32(nn.Module):
    """bfloat16 has 256 steps across a picture, too coarse for a box's edges."""

    def __init__(self, module: nn.Module) -> None:
        super().__init__()
        self.module = module.to(torch.float32)

    def forward(self, features: Tensor) -> Tensor:
        return self.module(features.float())
