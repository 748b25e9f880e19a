import torch

from ctaseg.networks.architectures import build_network
from ctaseg.networks.dense_unet import DenseUNet
from ctaseg.networks.runner import fold_normalisation

NARROW = {"channels_in": 2, "classes": 3, "widths": [4, 6, 8], "normalised": True, "fold": 2}


def test_at_the_papers_widths_it_has_the_papers_parameters():
    with torch.device("meta"):
        network = DenseUNet()
    assert sum(parameter.numel() for parameter in network.parameters()) == 44_783_873
    assert network.size_multiple == (16, 16, 16)
    assert network.head.in_channels == 96


def test_a_folded_network_answers_for_every_voxel():
    network = build_network({"type": "dense-unet", **NARROW})
    assert network.size_multiple == (8, 8, 8)
    assert network(torch.zeros(1, 2, 8, 16, 24)).shape == (1, 3, 8, 16, 24)


def test_merging_its_batch_norms_changes_no_answer():
    torch.manual_seed(0)
    network, inputs = DenseUNet(**NARROW), torch.randn(2, 2, 16, 16, 16)
    network(inputs)
    before = network.eval()(inputs)
    fold_normalisation(network)
    assert not any(isinstance(layer, torch.nn.BatchNorm3d) for layer in network.modules())
    torch.testing.assert_close(network(inputs), before, atol=1e-5, rtol=1e-4)
