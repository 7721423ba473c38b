"""Holes in a backend's kernels as data, and the detours that close them."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from typing import Any, NamedTuple

from xp_keras._core.binding import with_defaults
from xp_keras._core.dtypes import INTEGER_RANGE, signed_twin
from xp_keras._core.errors import UnsupportedError, error
from xp_keras._core.primitives import DERIVATIONS, PRIMITIVES, run
from xp_keras._core.typing import Array, Kernel, Namespace


class Site(NamedTuple):
    """One entry of a namespace's table of kernels, with the kernel that it holds so far."""

    xp: Namespace
    primitive: str
    dtype: str
    kernel: Kernel


class Fix(ABC):
    """A way to close a gap."""

    #: How the support matrix shows it.
    label: str

    @abstractmethod
    def build(self, site: Site, why: str) -> Kernel:
        """Return the kernel to use instead."""


class Gap(NamedTuple):
    """Primitives that a backend lacks or gets wrong for some dtypes. Later rows build on earlier ones."""

    primitives: str
    dtypes: frozenset[str]
    fix: Fix
    why: str


@dataclass(frozen=True)
class Via(Fix):
    """Compute in a dtype that holds every value, and convert back."""

    dtype: str
    label = "wider dtype"

    def build(self, site: Site, why: str) -> Kernel:
        xp, primitive = site.xp, site.primitive
        keeps_dtype = PRIMITIVES[primitive].keeps_dtype
        narrow, wide = xp._backend.dtypes[site.dtype], xp._backend.dtypes[self.dtype]

        def kernel(*operands: Array, **parameters: Any) -> Array:
            result = run(xp, primitive, *(run(xp, "astype", x, dtype=wide) for x in operands), **parameters)
            return run(xp, "astype", result, dtype=narrow) if keeps_dtype else result

        return kernel


@dataclass(frozen=True)
class AsSigned(Fix):
    """Compute on the same bits, read as signed integers.

    With `ordered`, the top bit is flipped first, which keeps the order of unsigned values.
    """

    ordered: bool = False
    label = "same bits, signed"

    def build(self, site: Site, why: str) -> Kernel:
        xp, primitive, ordered = site.xp, site.primitive, self.ordered
        keeps_dtype = PRIMITIVES[primitive].keeps_dtype
        twin = signed_twin(site.dtype)
        own, signed = xp._backend.dtypes[site.dtype], xp._backend.dtypes[twin]
        top_bit = INTEGER_RANGE[twin][0]

        def flip(x: Array) -> Array:
            return xp.bitwise_xor(x, top_bit) if ordered else x

        def kernel(*operands: Array, **parameters: Any) -> Array:
            result = run(xp, primitive, *(flip(run(xp, "bitcast", x, dtype=signed)) for x in operands), **parameters)
            return run(xp, "bitcast", flip(result), dtype=own) if keeps_dtype else result

        return kernel


@dataclass(frozen=True)
class ByParts(Fix):
    """Compute on the real parts and on the imaginary parts separately."""

    label = "by parts"

    def build(self, site: Site, why: str) -> Kernel:
        xp, primitive = site.xp, site.primitive

        def kernel(*operands: Array, **parameters: Any) -> Array:
            real = run(xp, primitive, *(xp.real(z) for z in operands), **parameters)
            imag = run(xp, primitive, *(xp.imag(z) for z in operands), **parameters)
            return run(xp, "complex", real, imag)

        return xp._backend.fuse(kernel, primitive)  # type: ignore[no-any-return]


@dataclass(frozen=True)
class Derive(Fix):
    """Compose the result from other primitives, by `body` or else by the registered derivation."""

    body: Kernel | None = None
    label = "derived"

    def build(self, site: Site, why: str) -> Kernel:
        kernel = with_defaults(self.body or DERIVATIONS[site.primitive], xp=site.xp)
        return site.xp._backend.fuse(kernel, site.primitive)  # type: ignore[no-any-return]


@dataclass(frozen=True)
class Correct(Fix):
    """Keep the kernel, and let `body`, which receives it as `kernel=`, repair what it gets wrong."""

    body: Kernel
    label = "corrected"

    def build(self, site: Site, why: str) -> Kernel:
        kernel = with_defaults(self.body, xp=site.xp, kernel=site.kernel)
        return site.xp._backend.fuse(kernel, site.primitive)  # type: ignore[no-any-return]


@dataclass(frozen=True)
class Refuse(Fix):
    """Raise, saying what to do instead."""

    advice: str
    label = "refused"

    def build(self, site: Site, why: str) -> Kernel:
        def kernel(*operands: Array, **parameters: Any) -> Array:
            raise error(UnsupportedError, f"cannot compute {site.primitive} for {site.dtype}: {why}. {self.advice}")

        return kernel


class WhenCompiled(Fix):
    """Apply `fix` while the backend's compiler is tracing, for a fault that its eager kernel does not have."""

    def __init__(self, is_compiling: Callable[[], bool], fix: Fix) -> None:
        self.is_compiling, self.fix = is_compiling, fix
        self.label = f"{fix.label}, when compiled"

    def build(self, site: Site, why: str) -> Kernel:
        is_compiling, compiled, eager = self.is_compiling, self.fix.build(site, why), site.kernel

        def kernel(*operands: Array, **parameters: Any) -> Array:
            return (compiled if is_compiling() else eager)(*operands, **parameters)

        return kernel


class WhenDifferentiated(Fix):
    """Apply `fix` to operands that may be differentiated, for a kernel whose values are right. Others pay nothing."""

    def __init__(self, may_be_differentiated: Callable[..., bool], fix: Fix) -> None:
        self.may_be_differentiated, self.fix = may_be_differentiated, fix
        self.label = f"{fix.label}, for derivatives"

    def build(self, site: Site, why: str) -> Kernel:
        may_be_differentiated, followed, plain = self.may_be_differentiated, self.fix.build(site, why), site.kernel

        def kernel(*operands: Array, **parameters: Any) -> Array:
            return (followed if may_be_differentiated(*operands) else plain)(*operands, **parameters)

        return kernel


def _reject(name: str, accepted: frozenset[str]) -> Kernel:
    def kernel(*operands: Array, **parameters: Any) -> Array:
        kinds = sorted({dtype.rstrip("0123456789").lstrip("u").replace("bfloat", "float") for dtype in accepted})
        raise error(TypeError, f"it takes {' or '.join(kinds)} arrays, not {name}. Convert with astype first.")

    return kernel


def resolve_kernel(xp: Namespace, primitive: str, dtype: str, gaps: Iterable[Gap]) -> Kernel:
    """Return the backend's kernel for `primitive` and `dtype`, with the fixes of `gaps`, which all name it."""
    accepted = PRIMITIVES[primitive].dtypes
    rejection = _reject(dtype, accepted)
    if dtype not in accepted:
        return rejection
    kernel: Kernel | None = xp._backend.native_kernel(primitive, dtype)
    if kernel is None:
        fix = Derive() if primitive in DERIVATIONS else Refuse("Convert the array to another backend.")
        kernel = fix.build(Site(xp, primitive, dtype, rejection), "the library has no such function")
    for gap in gaps:
        if dtype in gap.dtypes:
            kernel = gap.fix.build(Site(xp, primitive, dtype, kernel), gap.why)
    dtypes, fast_path = xp._backend.fast_paths.get(primitive, ((), None))
    return with_defaults(fast_path, general=kernel) if dtype in dtypes else kernel


def resolve_kernels(xp: Namespace) -> dict[str, dict[Any, Kernel]]:
    """Return the kernel for every primitive and dtype, with the backend's gaps closed."""
    gaps_of: dict[str, list[Gap]] = {primitive: [] for primitive in PRIMITIVES}
    for gap in xp._backend.gaps:
        for primitive in gap.primitives.split():
            gaps_of[primitive].append(gap)
    return {
        primitive: {dtype: resolve_kernel(xp, primitive, name, gaps) for name, dtype in xp._backend.dtypes.items()}
        for primitive, gaps in gaps_of.items()
    }
