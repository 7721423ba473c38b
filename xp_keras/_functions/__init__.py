"""The public functions, each written once. It takes its namespace as a last keyword, which its entry point fills in."""

from xp_keras import _derived  # noqa: F401 - the primitives' generic bodies
from xp_keras._core.declaration import declared_in
from xp_keras._functions import extras, nn, random, standard
from xp_keras._functions.standard import fft, inspection, products
from xp_keras._functions.standard.linalg import decompositions, matrices, norms

STANDARD = declared_in(*standard.CHAPTERS)
LINALG = declared_in(decompositions, matrices, norms, products)
FFT = declared_in(fft)
EXTRAS = declared_in(*extras.TOPICS) | {"slogdet": LINALG["slogdet"]}
EXTRAS |= {alias: (STANDARD | EXTRAS)[name] for alias, name in extras.ALIASES.items()}
LINALG_EXTRAS = declared_in(*extras.LINALG_TOPICS)
FFT_EXTRAS = declared_in(*extras.FFT_TOPICS)
SPECIAL = declared_in(*extras.SPECIAL_TOPICS)
NN = declared_in(*nn.TOPICS)
RANDOM = declared_in(*random.TOPICS)
#: What each extension has beyond the standard.
EXTENSION_EXTRAS = {
    "linalg": LINALG_EXTRAS,
    "fft": FFT_EXTRAS,
    "special": SPECIAL,
    "nn": NN,
    "lib.stride_tricks": declared_in(*extras.STRIDE_TOPICS),
}

MAIN = STANDARD | EXTRAS | declared_in(inspection)
EXTENSIONS = EXTENSION_EXTRAS | {"linalg": LINALG | LINALG_EXTRAS, "fft": FFT | FFT_EXTRAS, "random": RANDOM}
#: The functions that write to their first argument.
WRITING = declared_in(extras.writing)
#: Each function by the names that a rule may use: "linalg.outer", and "det" where the main namespace has no such name.
DECLARATIONS = {
    spelling: declaration
    for extension, functions in EXTENSIONS.items()
    for name, declaration in functions.items()
    for spelling in (name, f"{extension}.{name}")
} | MAIN
