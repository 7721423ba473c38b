"""What we use of torch that is private to it."""

import functools
import importlib
import sys
from collections.abc import Callable, Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager
from operator import getitem
from types import SimpleNamespace
from typing import Any

import torch
from torch import Tensor
from torch._functorch.utils import enable_single_level_autograd_function
from torch._subclasses.fake_tensor import FakeTensor, FakeTensorMode
from torch.autograd import forward_ad
from torch.utils._python_dispatch import TorchDispatchMode as TorchDispatchMode

from xp_keras._core.context import changed, context
from xp_keras._core.dynamo import constant_to_dynamo, traced_as
from xp_keras._core.versions import is_at_least

#: An entry for each `grad` that is running, in any thread. Its function may hand steps to other threads.
GRADIENTS: list[None] = []
#: The same for each recording for Inductor. While both are empty, no call needs to read its thread's context.
_RECORDINGS: list[None] = []
_CPU = torch.device("cpu")
_TAGS = (torch.Tag.pt2_compliant_tag, torch.Tag.needs_fixed_stride_order)
_SPENT = "_xp_keras_spent"
_PROXY = torch._C._TorchDispatchModeKey.PROXY
_dispatch_mode, _dispatch_mode_count = torch._C._get_dispatch_mode, torch._C._len_torch_dispatch_stack
backward_hooks: Any = Tensor._backward_hooks
_unpack_dual: Any = forward_ad.unpack_dual
is_all_true = torch._is_all_true
splits_dual = torch._unpack_dual
is_transforming = torch._C._are_functorch_transforms_active
is_wrapper = torch._C._functorch.is_functorch_wrapped_tensor
without_subclasses = torch._C.DisableTorchFunctionSubclass


def is_in_backward_pass() -> bool:
    return torch._C._current_graph_task_id() >= 0


@contextmanager
def new_recording() -> Iterator[None]:
    _RECORDINGS.append(None)
    try:
        with changed(recording=object()):
            yield
    finally:
        _RECORDINGS.pop()


def is_recording() -> bool:
    return context.recording is not None


@traced_as(lambda: True)
def compiling_scope() -> Any:
    """Return something true, and the same within one body, if Inductor will compile what runs now."""
    return torch.compiler._is_compiling_flag or (_RECORDINGS and context.recording) or False


@constant_to_dynamo
def _is_dynamo_exporting() -> bool:
    return bool(importlib.import_module("torch._dynamo.symbolic_convert").InstructionTranslator.current_tx().export)


@traced_as(lambda: torch.compiler._is_exporting_flag or _is_dynamo_exporting())
def is_exporting() -> bool:
    """An older Dynamo takes `torch.compiler.is_exporting()` for true whatever it traces for, and sets no flag."""
    return torch.compiler._is_exporting_flag


@traced_as(lambda: None)
def scope() -> object:
    """Return what tells the innermost recording or transformation of `torch.func` from any other."""
    return context.recording, torch._C._functorch.maybe_current_level()


@traced_as(lambda: True)
def needs_shared_bodies() -> bool:
    """Whether the corrections for Inductor or for `grad` must apply, which torch's own functions would go round."""
    if _RECORDINGS or GRADIENTS:
        return context.recording is not None or context.gradients > 0
    return False


def proxy_tracing() -> Any:
    """Return the module of `make_fx`, which takes a second to import."""
    return importlib.import_module("torch.fx.experimental.proxy_tensor")


def reenter_make_fx(function: Any) -> Any:
    return importlib.import_module("torch._higher_order_ops.utils").reenter_make_fx(function)


def control_flow(name: str) -> Any:
    """Return the operator for `scan`, `while_loop` or `cond`. Their public forms would start Dynamo."""
    return getattr(importlib.import_module(f"torch._higher_order_ops.{name}"), f"{name}_op")


def force_stride_order() -> Any:
    """Return the operator that makes Inductor lay a tensor out in the order of some strides."""
    return importlib.import_module("torch._inductor.inductor_prims").force_stride_order


def returned_operand(step: Any) -> Any:
    """Return the operand that a step of a graph returns, or returns a view of. None if it has its own memory."""
    step, place = step.args if step.target is getitem else (step, 0)
    schema: Any = getattr(step.target, "_schema", None)
    if schema is None or not schema.returns:
        return None
    alias = schema.returns[place if len(schema.returns) > 1 else 0].alias_info
    if alias is None:
        return None
    outs = [each.name for each in schema.arguments if each.is_out and each.alias_info.before_set == alias.before_set]
    return step.kwargs[outs[0]] if outs else step.args[0]


def arguments_by_name(op: Any, args: Sequence[Any], kwargs: dict[str, Any]) -> dict[str, Any]:
    """Return all the arguments of a call of one of ATen's ops, with their defaults."""
    declared = op._schema.arguments
    defaults = {each.name: each.default_value for each in declared if each.has_default_value()}
    return defaults | {each.name: x for each, x in zip(declared, args, strict=False)} | kwargs


def has_values(x: Tensor) -> bool:
    """Whether `x` can be read: it is not being traced, nor fake or on the meta device, nor a batch under vmap."""
    if torch.compiler.is_compiling() or context.recording is not None or x.is_meta or type(x) is FakeTensor:
        return False
    if _dispatch_mode_count() and _dispatch_mode(_PROXY):
        return False
    functorch = torch._C._functorch
    while functorch.is_functorch_wrapped_tensor(x):
        if functorch.is_batchedtensor(x):
            return False
        x = functorch.get_unwrapped(x)
    return True


def can_branch_on(x: Tensor) -> bool:
    """Whether a kernel may choose its way by the values of `x`. Of a DTensor, each process would see other ones."""
    return type(x) is Tensor and has_values(x)


def _is_under(transformation: Any) -> bool:
    return any([each.key() == transformation for each in torch._C._functorch.get_interpreter_stack() or ()])


@traced_as(lambda: True)
def hides_values() -> bool:
    return bool(compiling_scope() or _dispatch_mode(_PROXY)) or _is_under(torch._C._functorch.TransformType.Vmap)


@traced_as(is_exporting)
def rewrites_writes() -> bool:
    """Whether a user's tool may rewrite or reorder writes before autograd sees them, which breaks one to an alias."""
    is_in_users_graph = is_exporting() or (bool(_dispatch_mode(_PROXY)) and not is_recording())
    return is_in_users_graph or _is_under(torch._C._functorch.TransformType.Functionalize)


def outside_transformations(function: Callable[[Tensor], Any], x: Tensor) -> Any:
    """Call `function` on the values of `x`. Under `torch.func` no tensor shows its memory."""
    if not is_transforming():
        return function(x)
    with torch._C._DisableFuncTorch():
        while torch._C._functorch.is_functorch_wrapped_tensor(x):
            x = torch._C._functorch.get_unwrapped(x)
        return function(x)


def is_in_forward_mode(*tensors: Tensor) -> bool:
    """in forward mode"""
    return forward_ad._current_level >= 0


def may_be_differentiated(*tensors: Tensor, **parameters: Any) -> bool:
    """Whether autograd, forward mode or `torch.func` might be following one of `tensors`."""
    for x in tensors:
        if x.requires_grad and torch.is_grad_enabled():
            return True
    return forward_ad._current_level >= 0 or is_transforming()


@traced_as(lambda x: x.requires_grad and torch.is_grad_enabled())
def is_differentiated(x: Tensor) -> bool:
    """Whether one of them is known to."""
    functorch = torch._C._functorch
    while not (x.requires_grad and torch.is_grad_enabled()):
        may_be_dual = forward_ad._current_level >= 0 and not functorch.is_batchedtensor(x)
        if may_be_dual and _unpack_dual(x).tangent is not None:
            return True
        if not functorch.is_functorch_wrapped_tensor(x):
            return False
        x = functorch.get_unwrapped(x)
    return True


def in_outer_forward_modes(rule: Callable[[list[Tensor]], Any], tensors: Sequence[Tensor]) -> Any:
    """Run the forward derivative of a `Function`, where torch turns off that of an enclosing `jvp` too."""
    primals = [_unpack_dual(x).primal if x.is_floating_point() or x.is_complex() else x for x in tensors]
    with forward_ad._set_fwd_grad_enabled(True):
        return rule(primals)


def is_constant(x: Tensor) -> bool:
    """The opposite, for one tensor. Rows ask it where torch's derivatives differ from ours, or are missing."""
    return not ((x.requires_grad and torch.is_grad_enabled()) or forward_ad._current_level >= 0 or is_transforming())


_OPERATORS = torch.library.Library("xp_keras", "FRAGMENT")  # type: ignore[no-untyped-call]


def define_operator(schema: str, kernel: Callable[..., Any]) -> Any:
    """Define an operator that has no gradient, and that Inductor calls with operands laid out as in the plain call."""
    name = _OPERATORS.define(schema, tags=_TAGS)  # type: ignore[no-untyped-call]
    _OPERATORS.impl(name, kernel, "CompositeExplicitAutograd")  # type: ignore[no-untyped-call]
    return getattr(torch.ops.xp_keras, name).default


def define_identity(name: str) -> None:
    """Define the operator `xp_keras::name(x, is_kept)`, which copies `x`, and takes the gradient through itself.

    Unless `is_kept`, autograd leaves a plain copy in its place. A `custom_op` would not work under `torch.func.grad`.
    """
    schema = f"{name}(Tensor x, bool is_kept) -> Tensor"
    _OPERATORS.define(schema, tags=_TAGS)  # type: ignore[no-untyped-call]
    operator = getattr(torch.ops.xp_keras, name).default

    def copy(x: Tensor, is_kept: bool) -> Tensor:
        return x.clone()

    def below_autograd(x: Tensor, is_kept: bool) -> Any:
        with torch._C._AutoDispatchBelowAutograd():
            return operator(x, True) if is_kept else copy(x, is_kept)

    class Identity(torch.autograd.function._SingleLevelFunction):
        @staticmethod
        def forward(ctx: Any, x: Tensor, is_kept: bool) -> Any:
            # A function turns both modes off, and the transformations further out need them.
            with torch.enable_grad(), forward_ad._set_fwd_grad_enabled(True):
                return below_autograd(x, is_kept)

        @staticmethod
        def backward(ctx: Any, gradient: Tensor) -> Any:
            return operator(gradient, True), None

        @staticmethod
        def jvp(ctx: Any, tangent: Tensor, _: None) -> Any:
            return operator(tangent, True)

    def with_autograd(x: Tensor, is_kept: bool) -> Any:
        # Also without a sign of autograd: a graph of Dynamo's enters forward mode unknown to `forward_ad`.
        with enable_single_level_autograd_function():
            return Identity.apply(x, is_kept)  # type: ignore[attr-defined]

    for key, kernel in (("CompositeExplicitAutograd", copy), ("Autograd", with_autograd)):
        _OPERATORS.impl(name, kernel, key)  # type: ignore[no-untyped-call]
    torch.library.register_vmap(operator, lambda _, axes, *operands: (operator(*operands), axes[0]), lib=_OPERATORS)


def default_device() -> torch.device:
    """`torch.get_default_device` takes microseconds, and in torch 2.7 overlooks `with torch.device(...)`."""
    if torch.compiler.is_compiling():
        return torch.empty(0).device
    is_unset = not torch._C._len_torch_function_stack() and torch._C._get_default_device() == "cpu"
    return _CPU if is_unset else torch.empty(0).device


#: False for what a transformation of `torch.func` has left behind.
has_storage = torch._C._has_storage


def _count_holders(x: Tensor) -> int:
    storage = x.untyped_storage()
    return torch._C._storage_Use_Count(storage._cdata) + sys.getrefcount(storage)


_OUR_HOLDERS = _count_holders(torch.empty(1, device=_CPU)) - 1

_ONE_REFERENCE = sys.getrefcount((_holder := SimpleNamespace(value=object())).value)


def count_sharers(x: Tensor) -> int:
    """Count what holds the memory of `x`: tensors, those that autograd has saved among them, and its storage."""
    return _count_holders(x) - _OUR_HOLDERS


def is_only_holder(array: Any) -> bool:
    """Whether neither Python nor torch has another reference to the tensor that is the array's value."""
    return sys.getrefcount(array._value) == _ONE_REFERENCE and array._value._use_count() == 1


def is_autocasting() -> bool:
    return torch._C._is_any_autocast_enabled()


def is_intercepted() -> bool:
    """Whether a tracer or a mode sees each operation, and would record a write in place as such."""
    return torch._C._len_torch_dispatch_stack() > 0 or torch._C._is_tracing()


def write_counts(tensors: Sequence[Tensor]) -> list[int] | None:
    """Return how often each has been written to; None in inference mode, which does not count."""
    return None if any([x.is_inference() for x in tensors]) else [x._version for x in tensors]


@functools.cache
def keeping_reads_after_writes() -> dict[str, Any]:
    """Return the option without which Inductor 2.12 and 2.13 may read a tensor ahead of a scatter into it.

    Where it aligns two loops to fuse them, it forgets that order, unless the step has a dependency added by hand.
    """
    passes = importlib.import_module("torch._inductor.custom_graph_pass")
    whole_buffer = importlib.import_module("torch._inductor.dependencies").StarDep
    base: Any = getattr(passes, "CustomSchedulerPass", passes.CustomGraphPass)

    class AddDependencies(base):  # type: ignore[misc]
        def __call__(self, steps: list[Any]) -> list[Any]:
            for step in steps:
                for written in getattr(step, "mutation_renames", {}).values():
                    step.add_fake_dep(whole_buffer(written))
            return steps

        def uuid(self) -> str:
            return "xp_keras: reads after writes"

    return {"_pre_fusion_custom_pass": AddDependencies()}


def fake_like(examples: Sequence[Tensor], *, has_gradients: bool = False) -> list[Tensor]:
    """Return fake tensors of these layouts that share no memory, whatever the examples do."""
    shapes = importlib.import_module("torch.fx.experimental.symbolic_shapes").ShapeEnv()
    with FakeTensorMode(allow_non_fake_inputs=True, shape_env=shapes, static_shapes=True):
        fakes = [torch.empty_strided(x.shape, x.stride(), dtype=x.dtype, device=x.device) for x in examples]
    return [x.requires_grad_(has_gradients and like.requires_grad) for x, like in zip(fakes, examples, strict=True)]


def _inductor_options() -> dict[str, Any]:
    options: dict[str, Any] = {
        # A value that is computed again for each reader is rounded differently, and may not equal its own maximum.
        "realize_reads_threshold": 0,
        # This folding takes `x * 0` for 0, even if `x` is NaN.
        "joint_graph_constant_folding": False,
        # A step may overwrite one part of a concatenation while it still reads the whole, as in `x - shifted(x)`.
        "inplace_buffers": False,
        # Else `x.half().float()` is `x`.
        "emulate_precision_casts": True,
        # C++ assumes that no signed integer wraps, and GCC 12 vectorises a short count of comparisons to its negative.
        # No option takes flags, but this text ends up on the command line.
        "cpp.enable_floating_point_contract_flag": "off -fwrapv -fno-tree-slp-vectorize",
    }
    return options if is_at_least(torch, "2.14") else options | keeping_reads_after_writes()


def inductor(module: Any, examples: Sequence[Tensor]) -> Callable[..., Any]:
    """Compile a recorded graph, in which autocast and autograd have done their work already."""
    compiler, guards = importlib.import_module("torch._inductor"), torch._guards
    with torch.inference_mode(False), torch.no_grad(), torch._C._DisableAutocast():
        fakes = fake_like(examples)
        with guards.tracing(guards.TracingContext(fakes[0].fake_mode)):  # type: ignore[attr-defined]
            compiled = compiler.compile(module, fakes, _inductor_options())
    if not is_autocasting():
        return compiled  # type: ignore[no-any-return]

    def run(*tensors: Tensor) -> Any:
        with torch._C._DisableAutocast():
            return compiled(*tensors)

    return run


def is_observed() -> bool:
    """Whether a transformation, a tracer or a mode is to see each operation."""
    return is_transforming() or is_intercepted() or forward_ad._current_level >= 0 or context.gradients > 0


def modes() -> tuple[Any, ...]:
    """Return the settings that decide what a function records."""
    autocast = is_autocasting() and tuple(
        [torch.is_autocast_enabled(kind) and torch.get_autocast_dtype(kind) for kind in ("cpu", "cuda", "mps", "xpu")]
    )
    return torch.is_grad_enabled(), torch.get_default_dtype(), default_device(), autocast


def is_in_memory(x: Tensor) -> bool:
    """Whether a tensor's memory holds its values as they are, and in strides."""
    return x.layout is torch.strided and not (x.is_meta or x.is_nested or x.is_conj() or x.is_neg()) and has_storage(x)


def without_modes() -> AbstractContextManager[object]:
    """Let real tensors be read while a function is recorded."""
    return importlib.import_module("torch.utils._python_dispatch")._disable_current_modes()  # type: ignore[no-any-return]


def is_fake(x: Tensor) -> bool:
    return isinstance(x, FakeTensor)


def is_literal(x: Tensor) -> bool:
    """Whether a recorded tensor was made of Python's numbers, and so has values."""
    return getattr(x, "constant", None) is not None


def is_mapped(x: Tensor) -> bool:
    """Whether a tensor differs between the rows of the innermost `torch.func.vmap`."""
    functorch = torch._C._functorch
    return functorch.is_batchedtensor(x) and functorch.maybe_get_level(x) == functorch.maybe_current_level()


def one_leads_to_another(outputs: Sequence[Tensor]) -> bool:
    """Whether autograd would pass through one of the outputs on its way from another."""
    ends = {(x.grad_fn, x.output_nr) for x in outputs if x.grad_fn is not None}
    pending, seen = list[Any]([step for step, _ in ends]), set[Any]([None])
    while pending:
        step = pending.pop()
        if step not in seen:
            seen.add(step)
            if not ends.isdisjoint(step.next_functions):
                return True
            pending += [earlier for earlier, _ in step.next_functions]
    return False


def leaves_behind(outputs: Sequence[Tensor], stops: Sequence[Tensor] = ()) -> list[Tensor]:
    """Return the leaves to which autograd would go from the outputs, other than through the `stops`."""
    leaves = [x for x in outputs if x.requires_grad and x.grad_fn is None]
    pending: list[Any] = [x.grad_fn for x in outputs]
    seen = {None, *[x.grad_fn for x in stops]}
    while pending:
        step = pending.pop()
        if step not in seen:
            seen.add(step)
            leaves += [step.variable] if hasattr(step, "variable") else []
            pending += [earlier for earlier, _ in step.next_functions]
    return [x for x in leaves if _SPENT not in vars(x)]


def spend(leaf: Tensor) -> None:
    """Note that the `grad` which made this leaf has ended. What an enclosing one computed from it still leads there."""
    vars(leaf)[_SPENT] = True


def convolve_in_full(*arguments: Any) -> Tensor:
    """Take the arguments of `torch.convolution`, and forbid TensorFloat-32 for this call alone."""
    cudnn = torch.backends.cudnn
    is_deterministic = cudnn.deterministic or torch.are_deterministic_algorithms_enabled()
    return torch._convolution(*arguments, cudnn.benchmark, is_deterministic, cudnn.enabled, False)  # type: ignore[call-overload,no-any-return]
