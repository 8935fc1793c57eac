"""The demo, with its test-only networks and model. `scripts/` makes both."""

from pathlib import Path

WEIGHTS = Path(__file__).with_name("weights")
MODEL = Path(__file__).with_name("model")
