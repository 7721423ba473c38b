"""The PyTorch backend."""

from xp_keras._backends.installation import require

require("torch")
