"""The Array API standard, a module per chapter. A function checks its arguments, promotes them and runs primitives."""

from xp_keras._functions.standard import (
    conversion,
    creation,
    data_types,
    elementwise,
    indexing,
    manipulation,
    products,
    searching,
    sets,
    sorting,
    statistics,
    utility,
)

#: The chapters of the main namespace.
CHAPTERS = (
    conversion, creation, data_types, elementwise, indexing, manipulation,
    products, searching, sets, sorting, statistics, utility,
)  # fmt: skip
