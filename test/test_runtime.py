"""No torch and no driver strands a user."""

from types import SimpleNamespace

import pytest
import torch

from crossview_core.errors import InputError
from wearer_id.perception.int8 import layers
from wearer_id.perception.runtime import Runtime


def test_a_torch_without_the_8_bit_calls_runs_in_floats(monkeypatch, request):
    monkeypatch.setattr(layers, "onednn", SimpleNamespace())
    layers.largest_weight.cache_clear()
    request.addfinalizer(layers.largest_weight.cache_clear)
    assert not Runtime.choose("cpu").int8
    with pytest.raises(InputError, match="no 8-bit kernels"):
        Runtime.choose("cpu", precision="int8")


def test_a_gpu_that_runs_no_kernel_is_passed_over_with_the_cause(monkeypatch, caplog):
    def refuse(*_, **__):
        raise RuntimeError("The NVIDIA driver on your system is too old")

    monkeypatch.setattr(torch.cuda, "device_count", lambda: 1)
    monkeypatch.setattr(torch, "conv2d", refuse)
    assert Runtime.choose("auto").device.type == "cpu" and "GPU cannot be used" in caplog.text
    with pytest.raises(InputError, match="GPU cannot be used"):
        Runtime.choose("cuda")


def test_float32_turns_the_8_bits_off():
    assert str(Runtime.choose("cpu", precision="float32")) == "CPU (float32)"
