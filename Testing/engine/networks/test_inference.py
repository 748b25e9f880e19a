from copy import deepcopy

import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st

from ctaseg.errors import Cancelled, InputError
from ctaseg.networks.device import CPU, choose_device, device_fault, fastest_dtype
from ctaseg.networks.runner import fold_normalisation
from ctaseg.networks.tiling import tiled_logits
from ctaseg.networks.unet import UNet, fold_blocks, unfold_blocks
from ctaseg.progress import Progress


def tiled(inputs, progress=None, **options):
    return tiled_logits(
        lambda x: 2 * x, inputs, (8, 8, 8), overlap=0.25, batch=3, progress=progress or Progress(), **options
    )


@given(st.tuples(*[st.integers(1, 21)] * 3))
def test_tiles_cover_any_shape_without_seams(shape):
    inputs = torch.randn(2, *shape)
    assert torch.allclose(tiled(inputs), 2 * inputs, atol=1e-5)


def test_a_listener_cancels_between_tiles():
    heard = []

    def cancel(stage, fraction):
        heard.append(fraction)
        raise Cancelled

    with pytest.raises(Cancelled):
        tiled(torch.zeros(1, 30, 30, 30), Progress(cancel))
    assert heard[0] < 0.1


def test_folding_voxels_into_channels_loses_nothing():
    x = torch.randn(2, 3, 4, 6, 8)
    assert torch.equal(unfold_blocks(fold_blocks(x, (1, 2, 4)), (1, 2, 4)), x)


def test_folded_normalisation_gives_the_same_logits():
    network = UNet(1, 3, [4, 8, 8], [[1, 2, 2], [2, 2, 2], [2, 1, 1]], [[1, 3, 3], [3, 3, 3], [3, 3, 3]])
    x = torch.randn(2, 1, 8, 8, 8) * 3 + 1
    network(x)
    folded = deepcopy(network.eval())
    fold_normalisation(folded)
    assert not any(isinstance(layer, torch.nn.BatchNorm3d) for layer in folded.modules())
    assert torch.allclose(folded(x), network(x), atol=1e-5)


@pytest.mark.parametrize(
    ("name", "cause"), [("gpu", "not a device"), ("cuda:x", "not a device"), ("cuda:63", "does not work")]
)
def test_an_unusable_device_is_refused_with_the_cause(name, cause):
    with pytest.raises(InputError, match=cause):
        choose_device(name)


@pytest.mark.parametrize("layer", ["conv3d", "conv_transpose3d", "max_pool3d"])
def test_a_device_that_lacks_one_kind_of_layer_is_at_fault(monkeypatch, layer):
    def lacking(*_, **__):
        raise NotImplementedError(f"{layer} is not supported")

    assert device_fault(CPU) is None
    monkeypatch.setattr(torch.nn.functional, layer, lacking)
    assert device_fault(CPU) == f"{layer} is not supported"


def test_an_apple_gpu_gets_the_only_precision_in_which_it_can_widen():
    assert fastest_dtype(torch.device("mps")) == torch.float32
