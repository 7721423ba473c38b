"""A Keras layer written with `xp`. Run with KERAS_BACKEND set to jax, torch, tensorflow or openvino."""

import keras

import xp_keras


@keras.saving.register_keras_serializable("examples")
class RobustProjection(keras.layers.Layer):
    """Fills the gaps of each row with its median, standardises it, and projects it."""

    def __init__(self, units, **options):
        super().__init__(**options)
        self.units = units

    def build(self, input_shape):
        self.kernel = self.add_weight((input_shape[-1], self.units), "glorot_uniform", name="kernel")

    def call(self, inputs):
        xp = xp_keras.get_namespace(inputs, self.kernel)
        x = xp.asarray(inputs)
        x = xp.where(xp.isnan(x), xp.nanmedian(x, axis=1, keepdims=True), x)
        x = (x - xp.mean(x, axis=1, keepdims=True)) / xp.ptp(x, axis=1, keepdims=True)
        outputs = xp.special.erf(xp.matmul(x, self.kernel))
        # Keras' OpenVINO backend knows only its own tensors. On the other backends, `return outputs` does too.
        return keras.ops.convert_to_tensor(xp_keras.unwrap(outputs))

    def get_config(self):
        return super().get_config() | {"units": self.units}


def build_model(features):
    inputs = keras.Input((features,))
    return keras.Model(inputs, keras.layers.Dense(1)(RobustProjection(8)(inputs)))
