"""Text from distilgpt2, with its cache of keys and values and its sampling in one loop. Run this file to see some."""

import sys
import tempfile
from pathlib import Path

import numpy as np
from huggingface_hub import hf_hub_download
from safetensors.numpy import load_file
from tokenizers import Tokenizer

import xp_keras

NAME = "distilbert/distilgpt2"
HEADS = 12
ANY_PROMPT = {"prompt": {1: "tokens"}}


def load_weights():
    """The file also has each layer's causal mask, which is no weight."""
    stored = load_file(hf_hub_download(NAME, "model.safetensors"))
    return {name.removeprefix("transformer."): x for name, x in stored.items() if not name.endswith(".attn.bias")}


class Decoder:
    """The network for the arrays of one namespace."""

    def __init__(self, xp, weights):
        self.xp, self.weights = xp, {name: xp.asarray(values) for name, values in weights.items()}
        self.layers = [name.removesuffix(".ln_1.bias") for name in sorted(weights) if name.endswith(".ln_1.bias")]

    def linear(self, x, name):
        return x @ self.weights[f"{name}.weight"] + self.weights[f"{name}.bias"]

    def normalize(self, x, name):
        return self.xp.nn.layer_norm(x, self.weights[f"{name}.weight"], self.weights[f"{name}.bias"])

    def empty_cache(self, batch, length):
        shape = batch, HEADS, length, self.weights["wte.weight"].shape[1] // HEADS
        return {layer: [self.xp.zeros(shape, dtype=self.xp.float32)] * 2 for layer in self.layers}

    def attend(self, x, place, cached, name):
        xp, (batch, width) = self.xp, x.shape
        q, *new = xp.unstack(xp.reshape(self.linear(x, f"{name}.c_attn"), (batch, 3, HEADS, 1, width // HEADS)), axis=1)
        places = xp.arange(cached[0].shape[2])
        k, v = (xp.where(places[:, None] == place, row, old) for row, old in zip(new, cached, strict=True))
        mixed = xp.nn.attention(q, k, v, mask=places <= place)
        return self.linear(xp.reshape(mixed, (batch, width)), f"{name}.c_proj"), [k, v]

    def __call__(self, tokens, place, cache):
        """Read one token of each text. Return the features that predict the next, and the cache with this one in it."""
        x, filled = self.weights["wte.weight"][tokens] + self.weights["wpe.weight"][place], {}
        for layer in self.layers:
            attended, filled[layer] = self.attend(
                self.normalize(x, f"{layer}.ln_1"), place, cache[layer], f"{layer}.attn"
            )
            x = x + attended
            inner = self.xp.nn.gelu(
                self.linear(self.normalize(x, f"{layer}.ln_2"), f"{layer}.mlp.c_fc"), approximate=True
            )
            x = x + self.linear(inner, f"{layer}.mlp.c_proj")
        return self.normalize(x, "ln_f"), filled

    def logits(self, features):
        return features @ self.weights["wte.weight"].mT


def top_p_sample(xp, logits, top_p, uniform):
    """Draw among the likeliest tokens that together reach the probability `top_p`."""
    chances = xp.special.softmax(logits, axis=-1)
    falling = -xp.sort(-chances, axis=-1)
    is_needed = xp.cumulative_sum(falling, axis=-1) - falling < top_p
    least = xp.min(xp.where(is_needed, falling, 1), axis=-1, keepdims=True)
    totals = xp.cumulative_sum(xp.where(chances >= least, chances, 0), axis=-1)
    return xp.argmax(totals >= (1 - uniform[:, None]) * totals[:, -1:], axis=-1)


def generator(weights, count, top_p=None):
    """Return a function that continues prompts of int32 tokens by `count` more: greedily, or at random with `top_p`."""

    def generate(prompt, key):
        xp = xp_keras.get_namespace(prompt)
        decoder, (batch, given) = Decoder(xp, weights), prompt.shape
        length = given + count - 1

        def choose(features, uniform):
            logits = decoder.logits(features)
            chosen = xp.argmax(logits, axis=-1) if top_p is None else top_p_sample(xp, logits, top_p, uniform)
            return xp.astype(chosen, xp.int32)

        def step(carry, row):
            (tokens, cache), (place, known, uniform) = carry, row
            features, cache = decoder(tokens, place, cache)
            tokens = xp_keras.cond(place + 1 < given, lambda: known, lambda: choose(features, uniform))
            return (tokens, cache), tokens

        known = xp.pad(prompt[:, 1:], ((0, 0), (0, count))).mT
        rows = xp.arange(length, dtype=xp.int32), known, xp.random.uniform(key, (length, batch))
        _, tokens = xp_keras.scan(step, (prompt[:, 0], decoder.empty_cache(batch, length)), rows)
        return {"tokens": tokens.mT[:, -count:]}

    return generate


def export(generate, prompt, key, folder, **options):
    """Save both models, and return their paths."""
    paths = Path(folder, "gpt2.xml"), Path(folder, "gpt2.onnx")
    for exporter, path in zip((xp_keras.openvino, xp_keras.onnx), paths, strict=True):
        exporter.export(generate, prompt, key, dynamic_axes=ANY_PROMPT, path=path, **options)
    return paths


def main(backends):
    import onnxruntime
    import openvino as ov

    tokenizer, text = Tokenizer.from_pretrained(NAME).compile(), "The best thing about arrays is"
    prompt, key = np.int32([tokenizer.encode(text).ids]), xp_keras.numpy.random.key(1)
    generate = generator(load_weights(), 16, top_p=0.9)

    def report(who, tokens):
        print(f"{who:>10}: {text}{tokenizer.decode(tokens[0].tolist())!r}")

    for name in backends:
        xp = getattr(xp_keras, name)
        report(name, xp_keras.to_numpy(generate(xp.asarray(prompt), xp.asarray(key))["tokens"]))
    with tempfile.TemporaryDirectory() as folder:
        for_openvino, for_onnx = export(generate, prompt[:, :2], key, folder)
        inputs = {"prompt": prompt, "key": key}
        report("gpt2.xml", ov.Core().compile_model(for_openvino, "CPU")(inputs)["tokens"])
        report("gpt2.onnx", onnxruntime.InferenceSession(for_onnx).run(None, inputs)[0])


if __name__ == "__main__":
    main(sys.argv[1:] or ["numpy", "jax", "torch", "tensorflow", "openvino"])
