"""The array class over torch's tensors, with negative steps and the standard's promotion."""

from xp_keras import torch as native
from xp_keras._backends.torch.wrapped import TorchArray
from xp_keras._namespace import bind_wrapped

bind_wrapped(__name__, native, TorchArray)
