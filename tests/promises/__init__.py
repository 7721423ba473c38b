"""What released versions offered and wrote, which every later one must still offer and open."""

from pathlib import Path

#: A folder for each release, written once by `record`.
RELEASES = Path(__file__).parent / "releases"
NAMESPACES = ("numpy", "jax", "jax.wrapped", "torch", "torch.wrapped", "tensorflow", "openvino")
#: Those that return the array class.
WRAPPING = ("jax.wrapped", "torch.wrapped", "tensorflow", "openvino")


def releases_with(file):
    """Return the folders that hold `file`. An early release had no keys and no ONNX models."""
    return sorted(path.parent for path in RELEASES.glob(f"*/{file}"))


def release_name(folder):
    return folder.name
