# Generated from the source by `nox -s generate`.
from xp_keras._stubs.members import *
