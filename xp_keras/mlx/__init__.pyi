# Generated from the source by `nox -s generate`.
from xp_keras._stubs.members import *
from xp_keras.mlx import wrapped as wrapped
