"""How often each function waits for values from an accelerator. torch's CPU stands in for one."""

import functools
import warnings
from collections import Counter

import torch
from torch import Tensor
from torch.overrides import TorchFunctionMode

import xp_keras.torch as xp
from tests.devices.calls import calls_with_arrays
from tests.support.cases import lookup

#: These hand values to Python, or give a result whose shape depends on them.
_READING = frozenset(
    "__bool__ __complex__ __float__ __index__ __int__ allclose argwhere bincount equal item masked_select nonzero "
    "numpy tolist unique".split()
)


class OnAnAccelerator(TorchFunctionMode):
    """Denies that any tensor is on the CPU, and counts the reads."""

    def __init__(self):
        super().__init__()
        self.reads = 0

    def __torch_function__(self, function, types, args=(), kwargs=None):
        if function == Tensor.is_cpu.__get__:
            return False
        is_masking = function is Tensor.__getitem__ and getattr(args[1], "dtype", None) is torch.bool
        self.reads += is_masking or getattr(function, "__name__", "") in _READING
        return function(*args, **kwargs or {})


def reads_in(call):
    with OnAnAccelerator() as mode:
        call()
    return mode.reads


@functools.cache
def most_reads():
    """Return, for each function that reads at all, the most reads in one of the table's calls."""
    found = Counter()
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")
        for case, _, arguments in calls_with_arrays(4):
            ours = arguments.map(lambda x: xp.asarray(x.copy()))
            found[case.name] = max(found[case.name], reads_in(functools.partial(ours, lookup(xp, case.name))))
    return +found
