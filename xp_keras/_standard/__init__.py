"""The Array API standard over the primitives, a module per chapter.

Each public function checks its arguments, promotes them and runs kernels. It takes its namespace as
the keyword `xp`, which binding fills in.
"""

from types import ModuleType

from xp_keras._standard import (
    conversion,
    creation,
    data_types,
    decompositions,
    derived,
    elementwise,
    fft,
    indexing,
    inspection,
    linalg,
    linear_algebra,
    manipulation,
    searching,
    sets,
    sorting,
    statistics,
    utility,
)

#: The chapters of the main namespace.
CHAPTERS: tuple[ModuleType, ...] = (
    conversion, creation, data_types, elementwise, indexing, linear_algebra,
    manipulation, searching, sets, sorting, statistics, utility,
)  # fmt: skip

__all__ = ["CHAPTERS", "decompositions", "derived", "fft", "inspection", "linalg"]
