"""What a row can run in place of a kernel."""

from abc import ABC, abstractmethod
from dataclasses import dataclass
from typing import Any, NamedTuple

from xp_keras import _primitives as prims
from xp_keras._core.binding import with_defaults
from xp_keras._core.dtypes import INTEGER_RANGE, signed_twin
from xp_keras._core.errors import UnsupportedError, error
from xp_keras._core.rules import Fix
from xp_keras._core.typing import Array, Kernel, Namespace
from xp_keras._primitives.primitive import Primitive


class Site(NamedTuple):
    """One entry of a namespace's table of kernels, with the kernel that it holds so far."""

    xp: Namespace
    primitive: Primitive
    dtype: str
    kernel: Kernel


class KernelFix(Fix, ABC):
    """A way to make a primitive's kernel."""

    @abstractmethod
    def build(self, site: Site, why: str) -> Kernel:
        """Return the kernel to use instead."""


@dataclass(frozen=True)
class Via(KernelFix):
    """Compute in a dtype that holds every value, and convert back."""

    dtype: str
    label = "wider dtype"

    def build(self, site: Site, why: str) -> Kernel:
        xp, primitive = site.xp, site.primitive
        narrow, wide = xp._backend.dtypes.by_name[site.dtype], xp._backend.dtypes.by_name[self.dtype]

        def kernel(*operands: Array, **parameters: Any) -> Array:
            data, selector = primitive.split(operands)
            result = primitive(xp, *[prims.astype(xp, x, dtype=wide) for x in data], *selector, **parameters)
            return prims.astype(xp, result, dtype=narrow) if primitive.keeps_dtype else result

        return kernel


@dataclass(frozen=True)
class AsSigned(KernelFix):
    """Compute on the same bits, read as signed integers.

    With `ordered`, the top bit is flipped first, which keeps the order of unsigned values.
    """

    ordered: bool = False
    label = "same bits, signed"

    def build(self, site: Site, why: str) -> Kernel:
        xp, primitive, ordered = site.xp, site.primitive, self.ordered
        twin = signed_twin(site.dtype)
        own, signed = xp._backend.dtypes.by_name[site.dtype], xp._backend.dtypes.by_name[twin]
        top_bit = INTEGER_RANGE[twin][0]

        def flip(x: Array) -> Array:
            return xp.bitwise_xor(x, top_bit) if ordered else x

        def kernel(*operands: Array, **parameters: Any) -> Array:
            data, selector = primitive.split(operands)
            result = primitive(xp, *[flip(prims.bitcast(xp, x, dtype=signed)) for x in data], *selector, **parameters)
            return prims.bitcast(xp, flip(result), dtype=own) if primitive.keeps_dtype else result

        return kernel


@dataclass(frozen=True)
class ByParts(KernelFix):
    """Compute on the real parts and on the imaginary parts separately."""

    label = "by parts"

    def build(self, site: Site, why: str) -> Kernel:
        xp, primitive = site.xp, site.primitive

        def kernel(*operands: Array, **parameters: Any) -> Array:
            data, selector = primitive.split(operands)
            real = primitive(xp, *(xp.real(z) for z in data), *selector, **parameters)
            imag = primitive(xp, *(xp.imag(z) for z in data), *selector, **parameters)
            return prims.complex(xp, real, imag)

        return xp._backend.kernels.fuse(kernel, primitive.name)


@dataclass(frozen=True)
class Derive(KernelFix):
    """Compose the result from other primitives, by `body` or else by the primitive's generic body."""

    body: Kernel | None = None
    label = "derived"

    def build(self, site: Site, why: str) -> Kernel:
        body = self.body or site.primitive.generic
        assert body is not None
        kernel = with_defaults(body, xp=site.xp)
        return site.xp._backend.kernels.fuse(kernel, site.primitive.name)


@dataclass(frozen=True)
class Correct(KernelFix):
    """Keep the kernel, and let `body`, which receives it as `kernel=`, repair what it gets wrong."""

    body: Kernel
    label = "corrected"

    def build(self, site: Site, why: str) -> Kernel:
        kernel = with_defaults(self.body, xp=site.xp, kernel=site.kernel)
        return site.xp._backend.kernels.fuse(kernel, site.primitive.name)


@dataclass(frozen=True)
class Refuse(KernelFix):
    """Raise, saying what to do instead."""

    advice: str
    label = "refused"

    def build(self, site: Site, why: str) -> Kernel:
        def kernel(*operands: Array, **parameters: Any) -> Array:
            raise error(
                UnsupportedError, f"cannot compute {site.primitive.name} for {site.dtype}: {why}. {self.advice}"
            )

        return kernel


@dataclass(frozen=True)
class Use(KernelFix):
    """Run another kernel, which takes the backend's own arrays."""

    kernel: Kernel
    label = "another kernel"

    def build(self, site: Site, why: str) -> Kernel:
        return site.xp._backend.kernels.adapt(self.kernel)
