"""The Array API standard and NumPy's extras on PyTorch."""

from xp_keras._backends.torch.backend import TorchBackend
from xp_keras._bind import bind

bind(__name__, TorchBackend())
