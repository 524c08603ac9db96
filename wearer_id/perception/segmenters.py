"""Larger mask models that can stand in for ours. Each is prompted with the people's boxes."""

from pathlib import Path
from pickle import UnpicklingError
from typing import Protocol
from urllib.error import URLError

import torch
from torch import Tensor

from crossview_core.arrays import Box, Picture
from crossview_core.errors import InputError, first_line
from wearer_id.perception.hub import from_hub
from wearer_id.perception.runtime import Runtime
from wearer_id.perception.soft_mask import SoftMask

COCO_PERSON = 1


class Segmenter(Protocol):
    def segment(self, picture: Picture, boxes: list[Box]) -> list[SoftMask]: ...


def load_segmenter(name: str, runtime: Runtime) -> Segmenter:
    """'maskrcnn', a folder with its .pth file, or a SAM 2 model's hub name or folder."""
    files = sorted(Path(name).glob("maskrcnn*.pth"))
    if name == "maskrcnn" or files:
        return MaskRcnn(runtime, files[0] if files else None)
    return Sam(runtime, name)


class Sam:
    def __init__(self, runtime: Runtime, name: str) -> None:
        from transformers import AutoConfig, Sam2Model, Sam2Processor

        if not from_hub(AutoConfig, name).model_type.startswith("sam2"):
            raise InputError(f"'{name}' is no SAM 2 model; try facebook/sam2.1-hiera-tiny")
        self._runtime = runtime
        self._processor = from_hub(Sam2Processor, name)
        self._model = from_hub(Sam2Model, name).to(runtime.device)

    def segment(self, picture: Picture, boxes: list[Box]) -> list[SoftMask]:
        prompts = [_corners(boxes).tolist()]
        inputs = self._processor(images=picture, input_boxes=prompts, return_tensors="pt")
        with self._runtime.mixed_precision():
            output = self._model(**inputs.to(self._runtime.device), multimask_output=False)
        whole = (0, 0, picture.shape[1], picture.shape[0])
        return [
            SoftMask(logits, whole) for logits in output.pred_masks[0, :, 0].float().cpu().numpy()
        ]


class MaskRcnn:
    """torchvision's ResNet-50 model, with our boxes in place of its own."""

    def __init__(self, runtime: Runtime, file: Path | None) -> None:
        from torchvision.models.detection import maskrcnn_resnet50_fpn

        try:
            model = maskrcnn_resnet50_fpn(
                weights=None if file else "COCO_V1", weights_backbone=None
            )
            if file:
                model.load_state_dict(torch.load(file, "cpu", weights_only=True))
        except (URLError, RuntimeError, UnpicklingError) as error:
            raise InputError(
                f"cannot load Mask R-CNN from {file or 'torchvision'} ({first_line(error)}); give "
                "a folder that holds torchvision's maskrcnn_resnet50_fpn_coco-bf2d0c1e.pth"
            ) from error
        self._runtime, self._model = runtime, model.eval().to(runtime.device)

    def segment(self, picture: Picture, boxes: list[Box]) -> list[SoftMask]:
        image = torch.tensor(picture, device=self._runtime.device).permute(2, 0, 1) / 255
        images, [scaled] = self._model.transform([image], [{"boxes": _corners(boxes).to(image)}])
        heads = self._model.roi_heads
        with self._runtime.mixed_precision():
            features = self._model.backbone(images.tensors)
        features = {level: values.float() for level, values in features.items()}
        pooled = heads.mask_roi_pool(features, [scaled["boxes"]], images.image_sizes)
        logits = heads.mask_predictor(heads.mask_head(pooled))[:, COCO_PERSON]
        return list(map(SoftMask, logits.cpu().numpy(), boxes))


def _corners(boxes: list[Box]) -> Tensor:
    return torch.tensor([(x, y, x + width, y + height) for x, y, width, height in boxes]).float()
