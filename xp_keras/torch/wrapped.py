"""The array class over torch's tensors, with negative steps and the standard's promotion."""

from xp_keras import torch as native
from xp_keras._backends.torch.wrapped import WrappedTorchBackend
from xp_keras._bind import bind

bind(__name__, WrappedTorchBackend(native))
