"""The files that an installation needs. They are links into `config/` and `systemd/`, and copies in a wheel."""

from pathlib import Path

FILES = sorted(Path(__file__).parent.glob("hepanode.*"))
CODES = Path(__file__).with_name("hepanode.codes.toml")
