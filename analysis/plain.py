"""The base of every record that is stored or read as JSON or TOML."""

import tomllib
from pathlib import Path
from typing import Self

from pydantic import BaseModel, ConfigDict, ValidationError

from analysis.errors import SetupError


class Plain(BaseModel):
    """Frozen data with no unknown keys and no NaN."""

    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False, hide_input_in_errors=True)

    @classmethod
    def read(cls, path: Path) -> Self:
        """Read a .json file, or TOML under any other name. An error names each key that is wrong."""
        try:
            text = path.read_text(encoding="utf-8-sig")
            if path.suffix == ".json":
                return cls.model_validate_json(text)
            return cls.model_validate(tomllib.loads(text), context={"folder": path.absolute().parent})
        except OSError as error:
            raise SetupError(f"Cannot read {path}: {error.strerror}") from error
        except UnicodeDecodeError as error:
            raise SetupError(f"{path} is not UTF-8 text; save it as UTF-8") from error
        except tomllib.TOMLDecodeError as error:
            raise SetupError(f"{path} is not valid TOML: {error}") from error
        except ValidationError as error:
            raise SetupError(f"{path}: {describe(error)}") from error

    def to_json(self) -> bytes:
        return self.model_dump_json(indent=1).encode() + b"\n"


def describe(error: ValidationError) -> str:
    """One line that gives each wrong key, as a user would find it in the file."""
    wording = {
        "extra_forbidden": "unknown key",
        "missing": "this key is required",
        "tuple_type": "must be a list: [...] for values, [[...]] for sections",
    }
    problems = []
    for problem in error.errors():
        key = "".join(f"[{part + 1}]" if isinstance(part, int) else f".{part}" for part in problem["loc"])
        message = wording.get(problem["type"], problem["msg"].removeprefix("Value error, "))
        problems.append(f"{key.lstrip('.')}: {message}" if key else message)
    return "; ".join(problems)
