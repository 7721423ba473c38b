"""NumPy's extras over the standard, a module per topic. Like NumPy's, they take lists for arrays."""

from xp_keras._functions.extras import (
    applying,
    arithmetic,
    bits,
    comparison,
    complex_numbers,
    construction,
    contraction,
    convolving,
    counting,
    deferring,
    differences,
    distances,
    editing,
    fft,
    filtering,
    float_parts,
    gradients,
    indices,
    joining,
    joint_histograms,
    kinds,
    linalg,
    matrix_functions,
    matrix_vector,
    moments,
    nan_reductions,
    ordering,
    padding,
    polynomials,
    products,
    quantiles,
    rearranging,
    resampling,
    sampled,
    segments,
    selecting,
    sets,
    shaping,
    solvers,
    sparse_creation,
    special,
    stride_tricks,
    transcendental,
    updating,
    vectorizing,
    writing,
)
from xp_keras._functions.extras.aliases import ALIASES, alias_docstring

TOPICS = (
    applying, arithmetic, bits, comparison, complex_numbers, construction, contraction, convolving, counting,
    deferring, differences, distances, editing, filtering, float_parts, gradients, indices, joining, joint_histograms,
    kinds, matrix_vector, moments, nan_reductions, ordering, padding, polynomials, products, quantiles, rearranging,
    resampling, sampled, segments, selecting, sets, shaping, sparse_creation, transcendental, updating, vectorizing,
    writing,
)  # fmt: skip
LINALG_TOPICS = (linalg, solvers, matrix_functions)
FFT_TOPICS = (fft,)
STRIDE_TOPICS = (stride_tricks,)
SPECIAL_TOPICS = special.TOPICS

__all__ = ["ALIASES", "FFT_TOPICS", "LINALG_TOPICS", "SPECIAL_TOPICS", "STRIDE_TOPICS", "TOPICS", "alias_docstring"]
