"""What we use of each backend that is private to it still means what we take it to mean."""

import importlib
from concurrent.futures import ThreadPoolExecutor
from types import SimpleNamespace

import numpy as np
import pytest

from tests.support import BACKENDS


def hooks_of(backend):
    if backend not in BACKENDS:
        pytest.skip(f"{backend} is not selected")
    folder = "_export" if backend == "openvino" else "_backends"
    return importlib.import_module(backend), importlib.import_module(f"xp_keras.{folder}.{backend}.hooks")


def test_numpys_functions_come_without_their_dispatch():
    _, hooks = hooks_of("numpy")

    class Claiming(np.ndarray):
        def __array_function__(self, *arguments):
            return "claimed"

    x = np.ones(3).view(Claiming)
    assert (np.ndim(x), hooks.np.ndim(x)) == ("claimed", 1)


def test_jaxs_concrete_array_type_and_traces():
    jax, hooks = hooks_of("jax")
    outside, seen = hooks.get_opaque_trace_state(), []

    def look(x):
        seen.append((type(x) is hooks.ArrayImpl, hooks.trace_state_clean(), hooks.get_opaque_trace_state() == outside))
        return x

    jax.jit(look)(look(jax.numpy.ones(2)))
    assert seen == [(True, True, True), (False, False, False)]


def test_jaxs_settings():
    jax, hooks = hooks_of("jax")
    for wide in (False, True):
        with hooks.enable_x64(wide):
            assert hooks.enable_x64.value == wide == (jax.numpy.ones(1).itemsize == 8)
    with jax.default_device(device := jax.devices("cpu")[0]):
        assert hooks.default_device.value == device


def test_which_tensors_have_values_and_storage():
    torch, hooks = hooks_of("torch")
    from torch._subclasses.fake_tensor import FakeTensorMode

    x, seen = torch.ones(2), []
    torch.func.grad(lambda y: seen.append((hooks.has_values(y), y)) or y.sum())(x)
    torch.func.vmap(lambda y: seen.append((hooks.has_values(y), y)) or y)(x)
    assert [found for found, _ in seen] == [True, False]
    assert [hooks.has_values(y) for y in (x, x.to("meta"), FakeTensorMode().from_tensor(x))] == [True, False, False]
    assert [hooks.has_storage(y) for y in (x, seen[0][1])] == [True, False]


def test_which_tensors_a_derivative_may_follow():
    torch, hooks = hooks_of("torch")
    plain, watched, seen = torch.ones(2), torch.ones(2, requires_grad=True), []

    def look(x):
        assert hooks.may_be_differentiated(x) != hooks.is_constant(x)
        seen.append(hooks.may_be_differentiated(x))
        return x.sum()

    look(plain), look(watched), torch.no_grad()(look)(watched), torch.func.grad(lambda x: look(plain) * x.sum())(plain)
    with torch.autograd.forward_ad.dual_level():
        look(plain)
    assert seen == [False, True, False, True, True]


def test_torchs_modes():
    torch, hooks = hooks_of("torch")
    from torch.utils.flop_counter import FlopCounterMode

    def state():
        return hooks.default_device().type, hooks.is_autocasting(), hooks.is_intercepted()

    assert state() == ("cpu", False, False)
    with torch.device("meta"), torch.autocast("cpu"), FlopCounterMode(display=False):
        assert state() == ("meta", True, True)


def test_who_holds_a_tensor_or_its_memory():
    torch, hooks = hooks_of("torch")
    array = SimpleNamespace(_value=torch.ones(4))
    counts = [(hooks.count_sharers(array._value), hooks.is_only_holder(array))]
    for hold in (lambda x: x, lambda x: x.detach(), lambda x: x.untyped_storage()):
        held = hold(array._value)
        counts.append((hooks.count_sharers(array._value), hooks.is_only_holder(array)))
        del held
    assert counts == [(1, True), (1, False), (2, True), (2, True)]


def test_tensorflows_eager_tensors():
    tf, hooks = hooks_of("tensorflow")
    x, seen = tf.ones((2, 3)), []
    assert type(x) is hooks.EagerTensor
    assert np.shares_memory(hooks.shared_values(x), hooks.shared_values(x))
    assert not np.shares_memory(hooks.shared_values(x), hooks.shared_values(hooks.copied(x)))
    tf.function(lambda y: seen.append(hooks.static_shape(y))).get_concrete_function(tf.TensorSpec((None, 3)))
    assert (hooks.static_shape(x), *seen) == ((2, 3), (None, 3))


def test_tensorflows_scopes_and_tapes():
    tf, hooks = hooks_of("tensorflow")
    x = tf.ones(2)
    assert (hooks.is_in_device_scope(), hooks.could_possibly_record()) == (False, False)
    with tf.device("CPU:0"), tf.GradientTape(persistent=True) as tape:
        tape.watch(x)
        assert (hooks.is_in_device_scope(), hooks.could_possibly_record()) == (True, True)
        with hooks.stop_recording():
            unseen, recorded = x * 2, x * 2
        hooks.record_operation("Tripled", [recorded], [x], lambda gradient: [gradient * 3])
    assert tape.gradient(unseen, x) is None
    assert tape.gradient(recorded, x).numpy().tolist() == [3, 3]
    with tf.autodiff.ForwardAccumulator(x, x * 5):
        assert [each.numpy().tolist() for each in hooks.pack_tangents([x]).tangents] == [[5, 5]]


def test_tensorflow_takes_the_array_class_for_a_composite_tensor():
    tf, hooks = hooks_of("tensorflow")
    x = importlib.import_module("xp_keras.tensorflow").ones((2, 3))
    assert isinstance(x, hooks.NativeObject)
    assert isinstance(tf.type_spec_from_value(x), hooks.BatchableTypeSpec)
    assert [row.shape for row in tf.data.Dataset.from_tensor_slices(x)] == [(3,), (3,)]
    with tf.GradientTape() as tape:
        tape.watch(x)
        total = x.sum() * 2
    assert tape.gradient(total, x).tolist() == [[2] * 3] * 2


def test_torch_counts_writes():
    torch, hooks = hooks_of("torch")
    x, y = torch.ones(2), torch.ones(2)
    x[0] = 5
    assert hooks.write_counts([x, y]) == [1, 0]
    with torch.inference_mode():
        assert hooks.write_counts([torch.ones(2)]) is None


def test_openvino_runs_a_request_on_its_tensors():
    ov, hooks = hooks_of("openvino")
    from openvino import opset13

    parameter = opset13.parameter([2], np.float32)
    request = (
        ov.Core().compile_model(ov.Model([opset13.negative(parameter)], [parameter]), "CPU").create_infer_request()
    )
    request.set_input_tensor(0, ov.Tensor(np.array([1, -2], "float32")))
    hooks.run_request(request)
    assert request.get_output_tensor(0).data.tolist() == [-1, 2]


def test_torchs_loops_and_branches_are_recorded_whole():
    torch, hooks = hooks_of("torch")

    def choose(x):
        double = hooks.reenter_make_fx(lambda y: (y * 2,))(x)
        return hooks.control_flow("cond")(x.sum() > 0, double, lambda y: (-y,), (x,))[0]

    recorded = hooks.proxy_tracing().make_fx(choose, tracing_mode="fake")(torch.ones(2))
    assert [recorded(sign * torch.ones(2)).tolist() for sign in (1, -1)] == [[2, 2], [1, 1]]
    assert [hooks.control_flow(name).name() for name in ("scan", "while_loop")] == ["scan", "while_loop"]


def test_a_tensors_memory_can_be_read_under_torchs_grad():
    torch, hooks = hooks_of("torch")
    x, seen = torch.ones(2), []
    torch.func.grad(lambda y: seen.append(hooks.outside_transformations(torch.Tensor.data_ptr, y)) or y.sum())(x)
    assert seen == [x.data_ptr()]


def test_which_tensors_a_tape_follows():
    tf, hooks = hooks_of("tensorflow")
    watched, other = tf.ones(2), tf.ones(2)
    with tf.GradientTape() as tape:
        tape.watch(watched)
        assert [bool(hooks.should_record_backprop([x])) for x in (watched, watched * 2, other)] == [True, True, False]


def test_which_tensors_the_tape_of_another_thread_follows():
    tf, hooks = hooks_of("tensorflow")
    watched, other = tf.ones(2), tf.ones(2)
    with tf.GradientTape() as tape, ThreadPoolExecutor(1) as pool:
        tape.watch(watched)
        assert [pool.submit(hooks.is_recorded_by, tape, [x]).result() for x in (watched, other)] == [True, False]


def test_the_leaves_behind_a_tensor():
    torch, hooks = hooks_of("torch")
    first, second = (torch.ones(2, requires_grad=True) for _ in range(2))
    inner = first * 2
    assert [id(x) for x in hooks.leaves_behind([inner + second], [inner])] == [id(second)]
    assert len(hooks.leaves_behind([inner + second])) == 2


def test_which_tensors_torchs_innermost_map_follows():
    torch, hooks = hooks_of("torch")
    seen = []
    torch.func.vmap(lambda a: torch.func.vmap(lambda b: seen.extend(map(hooks.is_mapped, (a, b))) or b)(a))(
        torch.eye(2)
    )
    assert seen == [False, True]
