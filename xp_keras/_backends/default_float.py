"""A default float that the user can choose, for the libraries that have no switch of their own."""

from xp_keras._core.backend import Dtypes
from xp_keras._core.dtypes import FULL_FLOAT
from xp_keras._core.errors import error
from xp_keras._core.typing import DType, Namespace
from xp_keras._operands.dtypes import dtype_name


class WithChosenFloat(Dtypes):
    _chosen = "float32"

    def default_float(self) -> str:
        return self._chosen

    def choose(self, xp: Namespace, dtype: DType) -> None:
        name = "float64" if dtype is float else dtype_name(xp, dtype)
        if name not in FULL_FLOAT:
            raise error(TypeError, f"the default must be xp.float32 or xp.float64, not {name}.")
        self._chosen = name
