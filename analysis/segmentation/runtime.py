"""OpenVINO, imported so that it reports to nobody. Import it from here and never directly."""

import sys
from importlib import import_module
from typing import Any

# `import openvino` loads its model converter if it can, and loading that sends a telemetry event.
sys.modules["openvino.tools.ovc"] = None  # type: ignore[assignment]
openvino: Any = import_module("openvino")
ops: Any = import_module("openvino.opset13")
