"""Cases for the layers of networks, which torch judges in float64, and for signals, which SciPy judges."""

import numpy as np
import scipy.ndimage
import scipy.signal

from tests.support.cases import call, table

_FLOATS = ("float16", "float32", "float64")
MODES = ("constant", "grid-constant", "nearest", "reflect", "mirror", "wrap", "grid-wrap")


def _spatial(layer):
    """Return a function of tensors in either layout, for one of `torch.nn.functional` and the number of axes."""

    def function(x, *args, channels_last=False, **options):
        import torch

        y = layer(torch.nn.functional, x.movedim(-1, 1) if channels_last else x, x.ndim - 2, *args, **options)
        return y.movedim(1, -1) if channels_last else y

    return function


def _pairs(padding, rank):
    return [np.broadcast_to(each, 2).tolist() for each in ([padding] * rank if type(padding) is int else padding)]


def _padded(nn, x, padding, value=0):
    return nn.pad(x, [width for pair in _pairs(padding, x.ndim - 2)[::-1] for width in pair], value=value)


def _conv(nn, x, rank, kernel, bias=None, padding=0, **options):
    x, padding = (x, padding) if isinstance(padding, str) else (_padded(nn, x, padding), 0)
    return getattr(nn, f"conv{rank}d")(x, kernel, bias, padding=padding, **options)


def _conv_transpose(nn, x, rank, kernel, bias=None, padding=0, **options):
    y = getattr(nn, f"conv_transpose{rank}d")(x, kernel, bias, **options)
    return y[
        ..., *[slice(before, n - after) for n, (before, after) in zip(y.shape[2:], _pairs(padding, rank), strict=True)]
    ]


def _pool(kind, value):
    def layer(nn, x, rank, window, stride=None, padding=0):
        return getattr(nn, f"{kind}_pool{rank}d")(_padded(nn, x, padding, value), window, stride or window)

    return layer


def _resize(nn, x, rank, size, method="linear", antialias=False):
    """An axis at a time, as an image of one row, since torch has most methods only for images."""
    for axis, new in enumerate(np.broadcast_to(size, rank).tolist(), 2):
        rows = x.movedim(axis, -1)
        if method == "nearest":
            # In floats, torch rounds some ties down.
            rows = rows[..., (2 * np.arange(new) + 1) * rows.shape[-1] // (2 * new)]
        else:
            image = rows.reshape(rows.shape[:-1].numel(), 1, 1, rows.shape[-1])
            rows = nn.interpolate(image, (1, new), mode=f"bi{method}", antialias=antialias).reshape(
                *rows.shape[:-1], new
            )
        x = rows.movedim(-1, axis)
    return x


def _attention(q, k, v, mask=None, is_causal=False, scale=None):
    import torch

    if is_causal and mask is not None:
        earlier, is_causal = torch.ones(q.shape[-2], k.shape[-2], dtype=bool, device=q.device).tril(), False
        mask = mask & earlier if mask.dtype == torch.bool else torch.where(earlier, mask, -np.inf)
    with torch.nn.attention.sdpa_kernel(torch.nn.attention.SDPBackend.MATH):
        return torch.nn.functional.scaled_dot_product_attention(q, k, v, mask, is_causal=is_causal, scale=scale)


def _layer_norm(x, weight=None, bias=None, eps=1e-5):
    import torch

    return torch.nn.functional.layer_norm(x, x.shape[-1:], weight, bias, eps)


def _gelu(x, approximate=False):
    import torch

    return torch.nn.functional.gelu(x, approximate="tanh" if approximate else "none")


#: Functions of torch's tensors, with our signatures.
JUDGES = {
    "conv": _spatial(_conv),
    "conv_transpose": _spatial(_conv_transpose),
    "max_pool": _spatial(_pool("max", -np.inf)),
    "avg_pool": _spatial(_pool("avg", 0)),
    "resize": _spatial(_resize),
    "attention": _attention,
    "layer_norm": _layer_norm,
    "gelu": _gelu,
}


def as_tensor(x):
    import torch

    return torch.tensor(x.astype("float64") if x.dtype.kind == "f" else x, device="cpu")


def _oracle(name):
    def oracle(*args, **kwargs):
        try:
            return call(*args, **kwargs).map(as_tensor)(JUDGES[name]).numpy().astype(args[0].dtype)
        except (RuntimeError, AttributeError) as failure:
            raise ValueError(failure) from None

    return oracle


def _noise(d, *shape):
    """Draw distinct values, so that no window has a tie."""
    return d.rng.normal(size=shape).astype(d.dtype)


def _each(d, rank, low, high):
    return d.choice(d.integer(low, high), tuple([d.integer(low, high) for _ in range(rank)]))


def _widths(d, rank, most):
    return d.choice(_each(d, rank, 0, most), tuple([(d.integer(0, most), d.integer(0, most)) for _ in range(rank)]))


def _image(d, rank, channels, least=5):
    """Draw an array and its layout."""
    x = _noise(d, d.choice(1, 2, 2, 3), channels, *[d.integer(least, 6 if rank == 3 else 9) for _ in range(rank)])
    return (np.moveaxis(x, 1, -1).copy(), {"channels_last": True}) if d.flag() else (x, {})


def _convolution(d, is_transposed=False):
    rank, groups, inputs, outputs = d.choice(1, 2, 2, 3), d.choice(1, 1, 2, 3), d.integer(1, 3), d.integer(1, 3)
    x, options = _image(d, rank, groups * inputs)
    options |= {"stride": _each(d, rank, 1, 3), "dilation": d.choice(1, _each(d, rank, 1, 2)), "groups": groups}
    options["padding"] = _widths(d, rank, 2)
    channels = (groups * inputs, outputs) if is_transposed else (groups * outputs, inputs)
    if is_transposed:
        limits = np.broadcast_to(np.maximum(options["stride"], options["dilation"]), rank)
        options["output_padding"] = tuple([d.integer(0, limit - 1) for limit in limits])
    elif d.integer(0, 4) == 0:
        options |= {"stride": 1, "padding": d.choice("same", "same", "valid")}
    kernel = _noise(d, *channels, *[d.integer(1, 3) for _ in range(rank)])
    return call(x, kernel, *[_noise(d, groups * outputs)] * d.flag(), **options)


def _pooling(d):
    rank = d.choice(1, 2, 2, 3)
    x, options = _image(d, rank, d.integer(1, 3))
    if rank == 1 and d.flag():
        return call(x, 9, stride=d.integer(1, 2), padding=d.integer(2, 4), **options)
    window = _each(d, rank, 1, 4)
    return call(
        x, window, stride=d.choice(None, _each(d, rank, 1, 3)), padding=_widths(d, rank, np.min(window) // 2), **options
    )


def _resizing(d):
    rank, method = d.choice(1, 2, 2, 3), d.choice("nearest", "linear", "cubic")
    x, options = _image(d, rank, d.integer(1, 3), least=1)
    return call(x, _each(d, rank, 1, 12), method=method, antialias=method != "nearest" and d.flag(), **options)


def _attending(d):
    leading, queries, keys = d.choice((), (2,), (2, 3), (2, 3), (1, 2)), d.integer(1, 5), d.integer(1, 6)
    shared = d.choice(leading, leading, leading, (*leading[:-1], 1)[: len(leading)])
    shape = d.choice((queries, keys), (*leading, 1, keys), (*leading[:1], *[1] * len(leading[1:]), queries, keys))
    mask = d.choice(None, d.rng.random(shape) < 0.6, _noise(d, *shape))
    operands = _noise(d, *leading, queries, 4), _noise(d, *shared, keys, 4), _noise(d, *shared, keys, d.choice(4, 3))
    return call(*operands, mask=mask, is_causal=d.flag(), scale=d.choice(None, 0.25))


def _normalizing(d):
    x = _noise(d, *d.choice((5,), (3, 4), (2, 3, 6)))
    return call(x, *[d.choice(None, _noise(d, x.shape[-1])) for _ in range(2)], eps=d.choice(1e-5, 0.5))


DRAWS = {
    "conv": _convolution,
    "conv_transpose": lambda d: _convolution(d, is_transposed=True),
    "max_pool": _pooling,
    "avg_pool": _pooling,
    "resize": _resizing,
    "attention": _attending,
    "layer_norm": _normalizing,
    "gelu": lambda d: call(_noise(d, *d.shape()), approximate=d.flag()),
}


def _sampling(d):
    x = d.plain(d.choice((5,), (3, 4), (2, 1, 3)))
    coordinates = d.rng.uniform(-6, 8, (x.ndim, *d.choice((7,), (2, 3)))).astype("float32")
    coordinates[:, 0] = (
        d.rng.uniform(0, 1, coordinates[:, 0].shape)
        * 0.99
        * np.reshape(np.array(x.shape) - 1, (-1, *[1] * (coordinates.ndim - 2)))
    )
    return call(x, coordinates, order=d.integer(0, 1), mode=d.choice(*MODES), cval=d.choice(0.0, 2.0))


def map_coordinates(x, coordinates, **options):
    wide = x.astype("float64") if x.dtype.kind == "f" else x
    return scipy.ndimage.map_coordinates(wide, coordinates.astype("float64"), **options).astype(x.dtype)


def _filtering(d):
    x, order = d.plain(d.choice((6,), (3, 4), (2, 150))), d.integer(1, 3)
    b, a = (each.astype(d.dtype) for each in scipy.signal.butter(order, 0.4))
    axis = d.axis(x)
    state = np.moveaxis(d.plain((*np.delete(x.shape, axis).tolist(), order)), -1, axis)
    return call(b, d.choice(a, a * 2, a[:1]), x, axis, *[state] * d.flag())


NETWORKS = table(
    *[(f"nn.{name}", _FLOATS, draw, _oracle(name)) for name, draw in DRAWS.items()],
    ("map_coordinates", ("int32", *_FLOATS), _sampling, map_coordinates),
    ("lfilter", ("float32", "float64", "complex64"), _filtering, scipy.signal.lfilter),
)
