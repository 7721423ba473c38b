"""The array class over MLX's arrays, with masks, views and checked indices."""

from xp_keras import mlx as native
from xp_keras._backends.mlx.wrapped import MlxArray
from xp_keras._namespace import bind_wrapped

bind_wrapped(__name__, native, MlxArray)
