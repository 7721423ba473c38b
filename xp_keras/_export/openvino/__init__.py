"""From a graph to an OpenVINO model."""
