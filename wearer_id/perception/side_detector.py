"""Finds people in body and fixed views with a pretrained detector."""

import numpy as np
import torch
from torch import Tensor, nn

from crossview_core.arrays import Picture
from crossview_core.errors import InputError
from crossview_core.people import Person
from wearer_id.perception.detections import as_people, resized
from wearer_id.perception.focus import Focus
from wearer_id.perception.folding import fold_batch_norms
from wearer_id.perception.runtime import IMAGENET_MEAN, IMAGENET_STD, Runtime
from wearer_id.perception.weights import from_hub

CPU_PIXELS = 704 * 384
FULL_PIXELS = 1066 * 600
DOUBTFUL, CONFIDENT = 0.6, 0.93
MAX_OVERLAP = 0.6
CLOSEST_ZOOM = 2.2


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
        self._mean = (self._processor.image_mean or IMAGENET_MEAN) if normalises else (0, 0, 0)
        self._std = (self._processor.image_std or IMAGENET_STD) if normalises else (1, 1, 1)
        full = runtime.plain or runtime.device.type == "cuda"
        self._pixels = FULL_PIXELS if full else CPU_PIXELS
        self._focus: dict[str, Focus] = {}

    def reset(self, fixed_cameras: list[str]) -> None:
        self._focus = {name: Focus() for name in fixed_cameras if not self._runtime.plain}

    def detect(self, pictures: dict[str, Picture]) -> dict[str, list[Person]]:
        windows = {
            name: self._focus[name].window(p.shape[1::-1]) if name in self._focus else np.s_[0:, 0:]
            for name, p in pictures.items()
        }
        parts = {name: picture[windows[name]] for name, picture in pictures.items()}
        multiple = 2 if self._runtime.plain else 32
        inputs = {
            name: resized(part, self._scale(part, pictures[name]), multiple)
            for name, part in parts.items()
        }
        found = {}
        for names in self._runtime.batches(inputs):
            batch = self._runtime.upload([inputs[name] for name in names], self._mean, self._std)
            outputs = self._model(pixel_values=batch)
            outputs.logits = outputs.logits.float().cpu()
            outputs.pred_boxes = outputs.pred_boxes.float().cpu()
            sizes = [parts[name].shape[:2] for name in names]
            results = self._processor.post_process_object_detection(outputs, DOUBTFUL, sizes)
            for name, result in zip(names, results, strict=True):
                wanted = result["labels"] == self._person
                corners, scores = result["boxes"][wanted].numpy(), result["scores"][wanted].numpy()
                origin = (windows[name][1].start, windows[name][0].start)
                boxes = np.c_[corners[:, :2] + origin, corners[:, 2:] - corners[:, :2]]
                found[name] = as_people(boxes, scores, pictures[name], CONFIDENT, MAX_OVERLAP)
                if name in self._focus:
                    self._focus[name].note(boxes[scores > CONFIDENT])
        return found

    def _scale(self, part: Picture, whole: Picture) -> float:
        fitting = np.sqrt(self._pixels / np.array([part[..., 0].size, whole[..., 0].size]))
        return float(min(fitting[0], CLOSEST_ZOOM * fitting[1]))


class _InFloat32(nn.Module):
    """bfloat16 has 256 steps across a picture, too coarse for a box's edges."""

    def __init__(self, module: nn.Module) -> None:
        super().__init__()
        self.module = module.to(torch.float32)

    def forward(self, features: Tensor) -> Tensor:
        return self.module(features.float())
