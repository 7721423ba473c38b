"""Derivatives to use in place of torch's own."""

import functools
from typing import Any

import torch
from torch import Tensor

from xp_keras import _primitives as prims
from xp_keras._backends.torch.hooks import (
    can_branch_on,
    in_outer_forward_modes,
    is_differentiated,
    is_transforming,
    may_be_differentiated,
    rewrites_writes,
)
from xp_keras._core.dynamo import outside_dynamo
from xp_keras._core.transformations import Arrays, Derivative, closed_over
from xp_keras._core.typing import Kernel, Namespace
from xp_keras._derived import factorisations
from xp_keras._derived.floats import pow_of_zero
from xp_keras._operands.derivatives import or_zeros, pulled, pushed


def with_values(x: Tensor, values: Tensor) -> Tensor:
    """Return `values` with the derivatives of `x`."""
    if rewrites_writes():
        values = values.detach()
        return torch.where(x.isfinite(), values - (x.detach() - x), x.where(x == values, values))
    result = x.clone()
    # Through a detached alias, the values change and their history does not.
    result.detach().copy_(values.detach())
    return result


def differentiate_as(*inputs: Tensor, compute: Kernel, formula: Kernel, xp: Namespace) -> Any:
    pairs = zip(formula(*inputs, xp=xp), compute(*[x.detach() for x in inputs], xp=xp), strict=True)
    return tuple([with_values(*pair) for pair in pairs])


class _WithDerivative(torch.autograd.Function):
    generate_vmap_rule = True

    @staticmethod
    def forward(xp: Namespace, derivative: Derivative, *tensors: Tensor) -> tuple[Tensor, ...]:
        return tuple([x.clone() for x in tensors[: derivative.outputs]])

    @staticmethod
    def setup_context(ctx: Any, inputs: Any, output: Any) -> None:
        ctx.xp, ctx.derivative, *tensors = inputs
        ctx.save_for_backward(*output, *tensors[len(output) :])
        ctx.save_for_forward(*output, *tensors[len(output) :])
        ctx.set_materialize_grads(False)

    @staticmethod
    def backward(ctx: Any, *given: Tensor | None) -> tuple[Tensor | None, ...]:
        xp, derivative, tensors = ctx.xp, ctx.derivative, ctx.saved_tensors
        cotangents = [x.conj().resolve_conj() for x in or_zeros(xp, given, tensors[: len(given)])]
        found = pulled(derivative, xp, tensors, cotangents, derivative.inputs_of(ctx.needs_input_grad[2:]))
        constants = len(tensors) - len(given) - len(found)
        return *[None] * (2 + len(given)), *[None if x is None else x.conj() for x in found], *[None] * constants

    @staticmethod
    def jvp(ctx: Any, *given: Tensor | None) -> tuple[Tensor, ...]:
        xp, derivative = ctx.xp, ctx.derivative
        tangents = derivative.inputs_of(given[2:])

        def push(tensors: Arrays) -> tuple[Tensor, ...]:
            if all([x is None for x in tangents]):
                return tuple([torch.zeros_like(x) for x in tensors[: derivative.outputs]])
            return tuple([x.clone() for x in pushed(derivative, xp, tensors, tangents)])

        return in_outer_forward_modes(push, ctx.saved_tensors)  # type: ignore[no-any-return]


@outside_dynamo
def with_derivative(xp: Namespace, derivative: Derivative, arrays: Arrays) -> Arrays:
    if any(map(is_differentiated, arrays[: derivative.outputs])):
        raise closed_over()
    # The rule reads its inputs and its results, and the caller may write to either.
    return [x.clone() for x in _WithDerivative.apply(xp, derivative, *[x.clone() for x in arrays])]  # type: ignore[no-untyped-call]


def pow_by_base(x1: Tensor, x2: Tensor, *, kernel: Kernel, xp: Namespace) -> Any:
    # With an axis, the exponent is not read, which would wait for an accelerator at every `x**3`.
    if x2.ndim == 0 and not x2.is_cpu:
        return pow_of_zero(x1, x2[None], kernel=kernel, xp=xp).reshape(x1.shape)
    return pow_of_zero(x1, x2, kernel=kernel, xp=xp)


def pow_by_exponent(x1: Tensor, x2: Tensor, *, kernel: Kernel, xp: Namespace) -> Any:
    """torch masks its gradients at an exponent or a base of 0, which spoils their derivatives by the exponent."""
    if not may_be_differentiated(x2):
        return kernel(x1, x2)
    is_one = (x2 == 0) & x1.isfinite() & ((x1 != 0) if x1.is_complex() else (x1 > 0))
    ones = torch.exp(torch.where(is_one, x2, 0) * torch.log(torch.where(is_one, x1, 1)))
    return torch.where(is_one, ones, kernel(x1, torch.where(x1 == 0, x2.detach(), x2)))


def by_halves(*parts: Tensor, kernel: Kernel, xp: Namespace) -> Any:
    """For `hypot` and complex `abs`, which divide by their result: its half does not overflow."""
    result = kernel(*parts)
    if result.is_cpu and can_branch_on(result) and result.detach().sum().isfinite():
        return result
    is_long = result.isinf()
    halved = kernel(*[torch.where(is_long, x / 2, x) for x in parts])
    return with_values(halved.where(~is_long, halved * 2), result)


def det_by_logarithm(x: Tensor, *, kernel: Kernel, xp: Namespace) -> Any:
    """Multiply the value by a 1 that has the derivatives."""
    value, (sign, logarithm) = kernel(x.detach()), prims.slogdet(xp, x)
    one = sign * sign.detach().conj() * torch.exp(logarithm - logarithm.detach())
    return torch.where(logarithm.isfinite(), value * one, value)


def solve_by_factors(a: Tensor, b: Tensor, *, kernel: Kernel, xp: Namespace) -> Any:
    """The kernel still gives the value, and refuses a singular matrix."""

    def as_one_result(solve: Kernel) -> Kernel:
        return lambda a, b, xp: (solve(a, b),)

    formula = as_one_result(functools.partial(factorisations.solve, xp=xp))
    return differentiate_as(a, b, compute=as_one_result(kernel), formula=formula, xp=xp)[0]


def is_under_torch_func(*tensors: Tensor) -> bool:
    """under `torch.func`"""
    return is_transforming()
