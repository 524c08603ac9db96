"""SAM 2.1 on small pictures, at a fifth of the cost of its usual 1024 px."""

import cv2
import numpy as np
import torch

from crossview_core.arrays import Array, Picture
from wearer_id.perception.hub import from_hub
from wearer_id.perception.runtime import Runtime
from wearer_id.perception.soft_mask import SoftMask

MODEL = "facebook/sam2.1-hiera-tiny"
SIDE = 448


class MaskTeacher:
    def __init__(self, runtime: Runtime) -> None:
        from transformers import Sam2Config, Sam2Model

        config = from_hub(Sam2Config, MODEL)
        config.prompt_encoder_config.image_size = SIDE
        config.vision_config.backbone_feature_sizes = [[SIDE // step] * 2 for step in (4, 8, 16)]
        self._model = from_hub(Sam2Model, MODEL, config=config)
        self._model.eval().to(runtime.device, runtime.dtype)
        self._runtime = runtime

    def segment(self, picture: Picture, boxes: Array) -> tuple[list[SoftMask], Array]:
        """Each box's mask, and the overlap with the true one that SAM expects of it."""
        height, width = picture.shape[:2]
        corners = np.c_[boxes[:, :2], boxes[:, :2] + boxes[:, 2:]] * SIDE / ([width, height] * 2)
        output = self._model(
            self._runtime.upload([cv2.resize(picture, (SIDE, SIDE))]),
            input_boxes=torch.tensor(corners, dtype=torch.float32).to(self._runtime.device)[None],
            multimask_output=False,
        )
        logits = output.pred_masks[0, :, 0].float().cpu().numpy()
        masks = [SoftMask(mask, (0, 0, width, height)) for mask in logits]
        return masks, output.iou_scores[0, :, 0].float().cpu().numpy()
