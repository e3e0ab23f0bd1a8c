"""A published file, loaded into a ResNet-18 written in C++, gives Python's logits."""

import os
from pathlib import Path

import huggingface_hub
import pytest
import safetensors.torch
import torch
from huggingface_hub.errors import LocalEntryNotFoundError
from torch import nn

import torchbook as tb


def convolution(channels, out, size, stride):
    return nn.Conv2d(channels, out, size, stride, padding=size // 2, bias=False)


class Residual(nn.Module):
    def __init__(self, channels, out, stride):
        super().__init__()
        self.conv1, self.bn1 = convolution(channels, out, 3, stride), nn.BatchNorm2d(out)
        self.conv2, self.bn2 = convolution(out, out, 3, 1), nn.BatchNorm2d(out)
        shortcut = [convolution(channels, out, 1, stride), nn.BatchNorm2d(out)]
        self.downsample = nn.Sequential(*shortcut) if stride > 1 else nn.Identity()

    def forward(self, x):
        return (self.bn2(self.conv2(self.bn1(self.conv1(x)).relu())) + self.downsample(x)).relu()


def resnet18():
    model = nn.Sequential()
    model.conv1, model.bn1 = convolution(3, 64, 7, 2), nn.BatchNorm2d(64)
    model.relu, model.pool = nn.ReLU(), nn.MaxPool2d(3, 2, 1)
    for number, (channels, out) in enumerate([(64, 64), (64, 128), (128, 256), (256, 512)], 1):
        layer = nn.Sequential(Residual(channels, out, out // channels), Residual(out, out, 1))
        model.add_module(f"layer{number}", layer)
    model.mean, model.flatten, model.fc = (
        nn.AdaptiveAvgPool2d(1),
        nn.Flatten(),
        nn.Linear(512, 1000),
    )
    return model


@pytest.fixture(scope="module")
def published():
    try:
        return huggingface_hub.hf_hub_download("timm/resnet18.a1_in1k", "model.safetensors")
    except LocalEntryNotFoundError:
        if os.environ.get("CI"):
            raise
        pytest.skip("offline: timm/resnet18.a1_in1k cannot be downloaded")


@pytest.mark.parametrize("through_torch_save", [False, True])
def test_the_same_logits(published, tmp_path, through_torch_save):
    model, path = resnet18().eval(), published
    model.load_state_dict(safetensors.torch.load_file(published))
    if through_torch_save:
        torch.save(model.state_dict(), path := tmp_path / "resnet18.pth")
    images = torch.randn(2, 3, 224, 224, generator=torch.Generator().manual_seed(0))
    inputs = {"images": images, "path": torch.tensor(list(os.fsencode(path)), dtype=torch.uint8)}
    source = Path(__file__).with_name("resnet18.cpp").read_text()
    logits = tb.cpp.run(source, inputs, ["logits"]).tensors["logits"]
    with torch.no_grad():
        expected = model(images)
    assert expected.std() > 0.5
    torch.testing.assert_close(logits, expected, rtol=1e-4, atol=1e-4)
