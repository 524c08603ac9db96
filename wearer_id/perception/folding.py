"""Folds batch norms into their convolutions, which saves a pass over every feature map."""

from itertools import pairwise

from torch import nn
from torch.nn.utils.fusion import fuse_conv_bn_weights

from wearer_id.perception.runtime import Network


def fold_batch_norms(network: Network) -> Network:
    """Only where the norm is known to follow the convolution: in sequences and in ResNets."""
    for module in list(network.modules()):
        for (first, convolution), (second, norm) in pairwise(list(module.named_children())):
            in_order = isinstance(module, nn.Sequential) or second == first.replace("conv", "bn")
            if in_order and isinstance(convolution, nn.Conv2d) and hasattr(norm, "running_var"):
                if any(norm.children()):
                    continue
                mean, variance, gain, bias = (
                    getattr(norm, name)
                    for name in ("running_mean", "running_var", "weight", "bias")
                )
                convolution.weight, convolution.bias = fuse_conv_bn_weights(
                    convolution.weight,
                    convolution.bias,
                    mean,
                    variance,
                    getattr(norm, "eps", 1e-5),
                    gain,
                    bias,
                )
                setattr(module, second, nn.Identity())
    return network
