"""The MiniLM sentence encoder, written once. Run this file to use it on every backend, and as two exported models."""

import sys
import tempfile
from pathlib import Path

import numpy as np
from huggingface_hub import hf_hub_download
from safetensors.numpy import load_file
from tokenizers import Padding, Tokenizer

import xp_keras

NAME = "sentence-transformers/all-MiniLM-L6-v2"
LAYERS, HEADS = 6, 12
#: Both inputs take any number of sentences, and of tokens in each.
ANY_TEXT = {name: {0: "batch", 1: "tokens"} for name in ("input_ids", "attention_mask")}


def load_weights():
    return load_file(hf_hub_download(NAME, "model.safetensors"))


def tokenize(sentences):
    """Return the ids of the tokens, padded to one length, and a mask that is 0 for the padding."""
    batch = Tokenizer.from_pretrained(NAME).compile().encode_batch(sentences, padding=Padding())
    return np.array([each.ids for each in batch]), np.array([each.attention_mask for each in batch])


class Encoder:
    """A BERT encoder with mean pooling, for the arrays of one namespace."""

    def __init__(self, xp, weights):
        self.xp, self.weights = xp, {name: xp.asarray(values) for name, values in weights.items()}

    def linear(self, x, name):
        return x @ self.weights[f"{name}.weight"].mT + self.weights[f"{name}.bias"]

    def normalize(self, x, name):
        weight, bias = (self.weights[f"{name}.LayerNorm.{part}"] for part in ("weight", "bias"))
        return self.xp.nn.layer_norm(x, weight, bias, eps=1e-12)

    def attend(self, x, is_token, name):
        xp = self.xp
        batch, tokens, width = xp.shape(x)

        def heads(part):
            return xp.swapaxes(
                xp.reshape(self.linear(x, f"{name}.{part}"), (batch, tokens, HEADS, width // HEADS)), 1, 2
            )

        mixed = xp.nn.attention(heads("query"), heads("key"), heads("value"), mask=is_token[:, None, None, :])
        return xp.reshape(xp.swapaxes(mixed, 1, 2), (batch, tokens, width))

    def layer(self, x, is_token, name):
        attended = self.linear(self.attend(x, is_token, f"{name}.attention.self"), f"{name}.attention.output.dense")
        x = self.normalize(x + attended, f"{name}.attention.output")
        inner = self.xp.nn.gelu(self.linear(x, f"{name}.intermediate.dense"))
        return self.normalize(x + self.linear(inner, f"{name}.output.dense"), f"{name}.output")

    def __call__(self, input_ids, attention_mask):
        xp, weights = self.xp, self.weights
        mask = xp.astype(attention_mask, xp.float32)
        x = (
            weights["embeddings.word_embeddings.weight"][input_ids]
            + weights["embeddings.token_type_embeddings.weight"][0]
            + weights["embeddings.position_embeddings.weight"][xp.arange(xp.shape(input_ids)[1])]
        )
        x, is_token = self.normalize(x, "embeddings"), mask != 0
        for number in range(LAYERS):
            x = self.layer(x, is_token, f"encoder.layer.{number}")
        total = (mask[:, None, :] @ x)[:, 0]
        return {
            "sentence_embedding": total / xp.linalg.vector_norm(total, axis=1, keepdims=True),
            "token_embeddings": x,
        }


def encoder(weights):
    """Return the encoder as a function of any backend's arrays."""

    def encode(input_ids, attention_mask):
        return Encoder(xp_keras.get_namespace(input_ids), weights)(input_ids, attention_mask)

    return encode


def export(encode, example, folder, **options):
    """Save both models, and return their paths. OpenVINO computes the int64 ids in 32 bits."""
    paths = Path(folder, "minilm.xml"), Path(folder, "minilm.onnx")
    xp_keras.openvino.export(encode, *example, dynamic_axes=ANY_TEXT, narrow="integers", path=paths[0], **options)
    xp_keras.onnx.export(encode, *example, dynamic_axes=ANY_TEXT, path=paths[1], **options)
    return paths


def main(backends):
    import onnxruntime
    import openvino as ov

    encode = encoder(load_weights())
    ids, mask = tokenize(["A cat sits on the mat.", "The kitten is lying on a rug.", "Interest rates rose in March."])

    def report(who, vectors):
        print(f"{who:>13}: the first sentence's similarity to each is {np.round(vectors @ vectors[0], 4)}")

    for name in backends:
        xp = getattr(xp_keras, name)
        report(name, xp_keras.to_numpy(encode(xp.asarray(ids), xp.asarray(mask))["sentence_embedding"]))
    with tempfile.TemporaryDirectory() as folder:
        for_openvino, for_onnx = export(encode, tokenize(["Any text will do.", "Even this."]), folder)
        inputs = {"input_ids": ids, "attention_mask": mask}
        report("minilm.xml", ov.Core().compile_model(for_openvino, "CPU")(inputs)["sentence_embedding"])
        report("minilm.onnx", onnxruntime.InferenceSession(for_onnx).run(["sentence_embedding"], inputs)[0])


if __name__ == "__main__":
    main(sys.argv[1:] or ["numpy", "jax", "torch", "tensorflow", "openvino"])
