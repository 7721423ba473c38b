"""What we use of NumPy that is private to it."""

from types import ModuleType
from typing import Any

import numpy

#: NumPy without the search for an `__array_function__`, which finds none among plain arrays.
np: Any = ModuleType("numpy")
vars(np).update(vars(numpy), fft=numpy.fft)
vars(np).update({name: each.__wrapped__ for name, each in vars(np).items() if type(each) is type(np.sum)})
