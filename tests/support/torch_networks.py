"""The examples' networks in torch's own functions, as judges and as peers."""

import torch
from torch.nn import functional


class TorchResNet(torch.nn.Module):
    def __init__(self, weights):
        super().__init__()
        self.weights = {name: torch.asarray(x) for name, x in weights.items()}

    def conv(self, x, name, norm, stride=1):
        kernel = self.weights[f"{name}.weight"]
        statistics = [self.weights[f"{norm}.{part}"] for part in ("running_mean", "running_var", "weight", "bias")]
        return functional.batch_norm(
            functional.conv2d(x, kernel, None, stride, int(kernel.shape[-1]) // 2), *statistics
        )

    def forward(self, images):
        x = functional.max_pool2d(self.conv(images, "conv1", "bn1", 2).relu(), 3, 2, 1)
        for name in [f"layer{layer}.{block}" for layer in range(1, 5) for block in range(2)]:
            stride = 2 if f"{name}.downsample.0.weight" in self.weights else 1
            y = self.conv(self.conv(x, f"{name}.conv1", f"{name}.bn1", stride).relu(), f"{name}.conv2", f"{name}.bn2")
            x = (y + (x if stride == 1 else self.conv(x, f"{name}.downsample.0", f"{name}.downsample.1", 2))).relu()
        pooled = functional.adaptive_avg_pool2d(x, 1).flatten(1)
        return functional.linear(pooled, self.weights["fc.weight"], self.weights["fc.bias"])


def _logits(weights, tokens, start, cache):
    def linear(x, name):
        return functional.linear(x, weights[f"{name}.weight"].T, weights[f"{name}.bias"])

    def normalize(x, name):
        return functional.layer_norm(x, x.shape[-1:], weights[f"{name}.weight"], weights[f"{name}.bias"])

    x = weights["wte.weight"][tokens] + weights["wpe.weight"][start : start + tokens.shape[1]]
    for layer in [f"h.{number}" for number in range(sum(name.endswith("ln_1.bias") for name in weights))]:
        q, *new = (
            linear(normalize(x, f"{layer}.ln_1"), f"{layer}.attn.c_attn")
            .unflatten(-1, (3, 12, -1))
            .permute(2, 0, 3, 1, 4)
        )
        cache[layer] = [torch.cat(pair, 2) for pair in zip(cache[layer], new, strict=True)] if start else new
        mixed = functional.scaled_dot_product_attention(q, *cache[layer], is_causal=not start)
        x = x + linear(mixed.transpose(1, 2).flatten(2), f"{layer}.attn.c_proj")
        inner = functional.gelu(linear(normalize(x, f"{layer}.ln_2"), f"{layer}.mlp.c_fc"), approximate="tanh")
        x = x + linear(inner, f"{layer}.mlp.c_proj")
    return functional.linear(normalize(x[:, -1], "ln_f"), weights["wte.weight"])


@torch.inference_mode()
def torch_generate(weights, prompt, count, top_p=None, uniform=None):
    """`uniform` has a row for each place of the text."""
    tokens, start, cache, found = prompt, 0, {}, []
    for _ in range(count):
        logits, start = _logits(weights, tokens, start, cache), start + tokens.shape[1]
        if top_p is None:
            tokens = logits.argmax(-1, keepdim=True)
        else:
            chances = logits.softmax(-1)
            falling = chances.sort(descending=True).values
            least = falling.gather(-1, (falling.cumsum(-1) - falling < top_p).sum(-1, keepdim=True) - 1)
            totals = (chances * (chances >= least)).cumsum(-1)
            tokens = torch.searchsorted(totals, (1 - uniform[start - 1, :, None]) * totals[:, -1:])
        found.append(tokens)
    return torch.cat(found, 1)


def torch_log_mel(audio, filters):
    power = torch.stft(audio, 400, 160, window=torch.hann_window(400), return_complex=True)[..., :-1].abs() ** 2
    levels = (filters @ power).clamp(min=1e-10).log10()
    return (torch.maximum(levels, levels.amax((1, 2), keepdim=True) - 8) + 4) / 4
