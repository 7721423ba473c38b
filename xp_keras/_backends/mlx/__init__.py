"""MLX."""

from xp_keras._backends.installation import require

require("mlx.core")
