"""What we use of OpenVINO that is private to it."""

from typing import Any

from openvino._pyopenvino import InferRequest


def run_request(request: Any) -> None:
    """Run on the tensors that are set. The base class skips the wrapper that converts inputs."""
    InferRequest.infer(request, {}, True, False)
