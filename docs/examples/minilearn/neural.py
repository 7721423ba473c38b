"""A multilayer perceptron with dropout."""

from itertools import pairwise

from xp_keras import device, get_namespace, jit, scan, value_and_grad


def initial_layers(key, widths):
    """Return a pair of weights and biases for each layer."""
    xp = get_namespace(key)
    keys = xp.unstack(xp.random.split(key, len(widths) - 1))
    weights = [
        xp.random.normal(own, shape) * (2 / shape[0]) ** 0.5 for own, shape in zip(keys, pairwise(widths), strict=True)
    ]
    return [(w, xp.zeros_like(w[0])) for w in weights]


def scores(layers, x, key=None, dropout=0.0):
    xp = get_namespace(x, layers[0][0])
    for depth, (weights, biases) in enumerate(layers[:-1]):
        x = xp.maximum(xp.matmul(x, weights) + biases, 0.0)
        if dropout:
            stays = xp.random.bernoulli(xp.random.fold_in(key, depth), 1 - dropout, xp.shape(x))
            x = x * xp.astype(stays, x.dtype) / (1 - dropout)
    weights, biases = layers[-1]
    return xp.matmul(x, weights) + biases


def loss(layers, x, labels, key, dropout):
    logits = scores(layers, x, key, dropout)
    xp = get_namespace(logits)
    targets = xp.one_hot(labels, logits.shape[1], dtype=logits.dtype)
    return -xp.mean(xp.sum(targets * xp.special.log_softmax(logits, axis=1), axis=1))


def training_step(layers, x, labels, key, rate=0.2, dropout=0.1):
    """Return the layers after one step of gradient descent, and the loss before it."""
    before, gradients = value_and_grad(loss)(layers, x, labels, key, dropout)
    pairs = zip(layers, gradients, strict=True)
    return [(w - rate * by_w, b - rate * by_b) for (w, b), (by_w, by_b) in pairs], before


def epoch(layers, x, labels, key, batch_size, rate, dropout):
    """Go through the rows once, in a random order. Return the layers and the mean loss."""
    xp = get_namespace(x, key)
    for_order, for_dropout = xp.unstack(xp.random.split(key))
    steps = x.shape[0] // batch_size
    batches = xp.reshape(xp.random.permutation(for_order, x.shape[0])[: steps * batch_size], (steps, batch_size))

    def step(layers, batch):
        rows, key = batch
        return training_step(layers, xp.take(x, rows, axis=0), xp.take(labels, rows), key, rate, dropout)

    layers, losses = scan(step, layers, (batches, xp.random.split(for_dropout, steps)))
    return layers, xp.mean(losses)


class MLPClassifier:
    """Takes float32 features, and labels that count from 0. One seed gives the same model on every backend."""

    def __init__(self, hidden=(128,), *, dropout=0.1, rate=0.2, epochs=30, batch_size=50, seed=0, compiled=True):
        self.hidden, self.dropout, self.rate, self.seed = hidden, dropout, rate, seed
        self.epochs, self.batch_size, self.compiled = epochs, batch_size, compiled

    def fit(self, x, labels):
        xp = get_namespace(x, labels)
        x, labels = xp.asarray(x), xp.astype(labels, xp.int32)
        for_weights, *for_epochs = xp.unstack(
            xp.random.split(xp.random.key(self.seed, device=device(x)), 1 + self.epochs)
        )
        self.layers_ = initial_layers(for_weights, (x.shape[1], *self.hidden, int(xp.max(labels)) + 1))
        run, batch_size = jit(epoch) if self.compiled else epoch, min(self.batch_size, x.shape[0])
        for key in for_epochs:
            self.layers_, self.loss_ = run(self.layers_, x, labels, key, batch_size, self.rate, self.dropout)
        return self

    def predict_proba(self, x):
        return get_namespace(x).special.softmax(scores(self.layers_, x), axis=1)

    def predict(self, x):
        return get_namespace(x).argmax(scores(self.layers_, x), axis=1)
