"""The layers of neural networks. `torch.nn.functional` is their judge."""

from xp_keras._functions.nn import convolution, pooling, resizing, transformer

TOPICS = (convolution, pooling, resizing, transformer)
