"""The centre-point detector for top views, as in a weights folder of format version 1."""

from pathlib import Path

import torch
from torch import Tensor, nn
from torch.nn import functional

from crossview_core.arrays import Array, Picture
from wearer_id.perception.box_model import Traits
from wearer_id.perception.folding import fold_batch_norms
from wearer_id.perception.int8.layers import HEADROOM
from wearer_id.perception.int8.sample import sample_picture
from wearer_id.perception.models.layers import Stem, stage, values
from wearer_id.perception.models.resnet import fill_from_resnet, layers_of, measure_ranges
from wearer_id.perception.runtime import Runtime
from wearer_id.perception.weights import stored_tensors

STRIDE = 4
MOST_PEAKS = 250
TYPICAL_SIZE_PX = 28


class TopDetector:
    traits = Traits(32, 52, most_pixels=2560 * 1440, multiple=16, doubtful=0.25, confident=0.5)

    def __init__(self, runtime: Runtime, weights: Path) -> None:
        with stored_tensors("top_detector", weights) as tensors:
            network = TopNetwork(tensors)
        if runtime.int8:
            # Its file holds no ranges for the 8 bits.
            sample = torch.tensor(sample_picture()[None, :256, :256])
            measure_ranges(network, lambda _: network(sample), 1)
            for layer in layers_of(network):
                layer.peak.mul_(HEADROOM)
        fold_batch_norms(network.path.eval())
        runtime.prepare(network)
        runtime.adopt(network.path)
        self._peaks = runtime.stage(lambda pictures: [_peaks(network(pictures)[0])])

    def find(self, pictures: list[Picture]) -> list[Array]:
        return [self._peaks(picture[None])[0] for picture in pictures]


class TopNetwork(nn.Module):
    """ResNet-18 up to its third stage, brought back to a stride of 4."""

    def __init__(self, tensors: dict[str, Tensor]) -> None:
        super().__init__()
        self.trunk = nn.ModuleList([Stem(), stage(64, 128), stage(128, 256)])
        fill_from_resnet(
            layers_of(self), {k.removeprefix("backbone."): v for k, v in tensors.items()}
        )
        self.path = _Path()
        self.path.load_state_dict(
            {k: v for k, v in tensors.items() if not k.startswith("backbone.")}
        )

    def forward(self, pictures: Tensor) -> Tensor:
        """Per cell: a logit, the centre's offset in cells, and the log sides over typical."""
        features, levels = pictures, []
        for part in self.trunk:
            features = part(features)
            levels.append(values(features, self.path.out.weight).permute(0, 3, 1, 2))
        return self.path(*levels)


class _Path(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.coarse = _conv(256, 64, 1)
        self.middle_in, self.middle = _conv(128, 64, 1), _conv(64, 32, 3)
        self.fine_in, self.fine = _conv(64, 32, 1), _conv(32, 32, 3)
        self.out = nn.Conv2d(32, 5, 1)

    def forward(self, fine: Tensor, middle: Tensor, coarse: Tensor) -> Tensor:
        middle = self.middle(self.middle_in(middle) + _doubled(self.coarse(coarse)))
        return self.out(self.fine(self.fine_in(fine) + _doubled(middle))).float()


def _peaks(cells: Tensor) -> Tensor:
    """One picture's (5, rows, columns) output as rows of left, top, width, height and score."""
    scores = cells[0].sigmoid()
    scores = scores * (scores == functional.max_pool2d(scores[None], 3, 1, 1)[0])
    best, places = scores.flatten().topk(min(MOST_PEAKS, scores.numel()))
    found, width = cells.flatten(1)[:, places].T, cells.shape[2]
    centres = (torch.stack([places % width, places // width], dim=1) + 0.5 + found[:, 1:3]) * STRIDE
    sides = found[:, 3:].exp() * TYPICAL_SIZE_PX
    return torch.cat([centres - sides / 2, sides, best[:, None]], dim=1)


def _conv(inputs: int, outputs: int, kernel: int) -> nn.Module:
    convolution = nn.Conv2d(inputs, outputs, kernel, padding=kernel // 2, bias=False)
    return nn.Sequential(convolution, nn.BatchNorm2d(outputs), nn.ReLU(inplace=True))


def _doubled(features: Tensor) -> Tensor:
    return functional.interpolate(features, scale_factor=2.0)
