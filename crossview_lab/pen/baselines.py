"""The networks that the PEN paper compares itself with. Each scores a batch, higher is likelier."""

from collections.abc import Callable
from functools import partial

import torch
from torch import Tensor, nn
from torch.nn import functional
from torchvision.models import SwinTransformer, swin_b, vgg, vgg16

from crossview_lab.pen.queries import Batch
from wearer_id.pen.blocks import from_torchvision, head, vit, widened
from wearer_id.pen.size import PAPER, Size

MARGIN = 1.0
SMALL_VGG: list[str | int] = [16, "M", 32, "M", 64, 64, "M", 128, 128, "M"]


class Baseline(nn.Module):
    """Embeds the body picture and the candidate. The nearest candidate is the wearer."""

    size: Size

    def embed(self, batch: Batch) -> tuple[Tensor, Tensor]:
        raise NotImplementedError

    def forward(self, batch: Batch) -> Tensor:
        ego, candidate = self.embed(batch)
        return -(ego - candidate).float().norm(dim=1)

    def loss(self, batch: Batch) -> Tensor:
        """Contrastive, with the margin on each element."""
        ego, candidate = self.embed(batch)
        apart = (ego - candidate).float().abs()
        costs = torch.where(batch.wears[:, None] > 0, apart, (MARGIN - apart).relu())
        return costs.square().mean() / 2


class TwoStream(Baseline):
    def __init__(self, backbone: str, size: Size, pretrained: bool) -> None:
        super().__init__()
        self.size = size
        if backbone == "vit":
            self.ego, self.exo = (vit(size, size.frame, pretrained) for _ in range(2))
            self.exo.conv_proj = widened(self.exo.conv_proj, 4, keep=True)
            self.width = size.width
        else:
            self.ego, self.exo = (_swin(size, pretrained) for _ in range(2))
            self.exo.features[0][0] = widened(self.exo.features[0][0], 4, keep=True)
            self.width = self.exo.norm.normalized_shape[0]

    def embed(self, batch: Batch) -> tuple[Tensor, Tensor]:
        query = batch.samples.pair
        candidates = torch.cat([batch.exos[query], batch.silhouettes], dim=1)
        return self.ego(batch.egos)[query], self.exo(candidates)


class TwoStreamBce(TwoStream):
    def __init__(self, backbone: str, size: Size, pretrained: bool) -> None:
        super().__init__(backbone, size, pretrained)
        self.head = head(2 * self.width)

    def forward(self, batch: Batch) -> Tensor:
        return self.head(torch.cat(self.embed(batch), dim=1)).float()

    def loss(self, batch: Batch) -> Tensor:
        return functional.binary_cross_entropy_with_logits(self(batch), batch.wears)


class ThirdFirst(Baseline):
    """Xu et al., ECCV 2018, without optical flow: what the wearer sees is the background."""

    def __init__(self, size: Size, pretrained: bool) -> None:
        super().__init__()
        self.size = size
        self.ego, self.exo = (_vgg(size, pretrained) for _ in range(2))
        width = 512 if size == PAPER else 128
        self.shared = nn.Sequential(
            nn.Conv2d(width, 128, 3, padding=1), nn.ReLU(), nn.Conv2d(128, 16, 3), nn.Flatten()
        )

    def embed(self, batch: Batch) -> tuple[Tensor, Tensor]:
        query = batch.samples.pair
        scene = self.exo(batch.exos)[query]
        person = functional.adaptive_max_pool2d(batch.silhouettes, (scene.shape[2], scene.shape[3]))
        return self.shared(self.ego(batch.egos))[query], self.shared(scene * (1 - person))


def _swin(size: Size, pretrained: bool) -> SwinTransformer:
    if size == PAPER:
        network = from_torchvision(swin_b) if pretrained else swin_b()
    else:
        network = SwinTransformer([4, 4], size.width // 4, [2, 2, 2], [2, 4, 8], [7, 7])
    network.head = nn.Identity()
    return network


def _vgg(size: Size, pretrained: bool) -> nn.Module:
    if pretrained:
        return from_torchvision(vgg16).get_submodule("features")
    return vgg.make_layers(vgg.cfgs["D"] if size == PAPER else SMALL_VGG)


BASELINES: dict[str, Callable[[Size, bool], Baseline]] = {
    "third_first": ThirdFirst,
    "two_stream_vit_contrastive": partial(TwoStream, "vit"),
    "two_stream_vit_bce": partial(TwoStreamBce, "vit"),
    "two_stream_swin_contrastive": partial(TwoStream, "swin"),
    "two_stream_swin_bce": partial(TwoStreamBce, "swin"),
}
