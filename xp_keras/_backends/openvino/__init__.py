"""The OpenVINO backend."""

from xp_keras._backends.installation import require

require("openvino")
