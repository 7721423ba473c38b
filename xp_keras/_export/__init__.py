"""From a function to a graph, and from that to a model of OpenVINO or ONNX."""
