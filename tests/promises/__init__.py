"""What released versions offered and wrote, which every later one must still offer and open."""

from pathlib import Path

#: A folder for each release, written once by `record`.
RELEASES = Path(__file__).parent / "releases"
NAMESPACES = ("numpy", "jax", "jax.wrapped", "torch", "torch.wrapped", "tensorflow", "openvino")
#: Those that return the array class.
WRAPPING = ("jax.wrapped", "torch.wrapped", "tensorflow", "openvino")
