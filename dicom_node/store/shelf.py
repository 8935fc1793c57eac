"""The node's installed models, and which one is active for each recipe."""

from collections.abc import Collection
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from analysis.disk import write_file
from analysis.errors import SetupError
from analysis.plain import Plain
from dicom_node.config import Config
from dicom_node.store.folders import DataFolder
from models.bundle import FILE_NAME, REPORT_FILE, Bundle


class Activations(Plain):
    """For each recipe, the names of the models that were activated; the last is active."""

    history: dict[str, tuple[str, ...]] = {}  # noqa: RUF012 - pydantic copies defaults


@dataclass(frozen=True)
class Shelf:
    """Plain files, replaced whole, so that a running node sees a change with its next study."""

    root: Path

    @classmethod
    def of(cls, config: Config) -> "Shelf":
        return cls(DataFolder(config.data_dir).models)

    @property
    def _record(self) -> Path:
        return self.root / "active.json"

    def installed(self) -> list[Bundle]:
        """One that is damaged is left out, so that it cannot stand in the way of the others."""
        bundles = []
        for path in sorted(self.root.glob(f"*/{FILE_NAME}")):
            with suppress(SetupError):
                bundles.append(Bundle.open(path.parent))
        return bundles

    def active(self) -> tuple[Bundle, ...]:
        return tuple(Bundle.open(self.root / names[-1]) for names in self._history().values() if names)

    def standing(self, names: Collection[str]) -> tuple[Bundle, ...]:
        """Those of `names` that are active or were succeeded, as opposed to gone back from."""
        kept = {name for history in self._history().values() for name in history}
        return tuple(Bundle.open(self.root / name) for name in names if name in kept)

    def activate(self, bundle: Bundle, folder: Path | None = None) -> None:
        """`folder` is where it came from, and may hold its report."""
        bundle.save(self.root / bundle.name)
        if folder and (folder / REPORT_FILE).is_file():
            write_file(self.root / bundle.name / REPORT_FILE, (folder / REPORT_FILE).read_bytes())
        history = self._history()
        names = history.get(bundle.recipe, ())
        if names[-1:] != (bundle.name,):
            self._save(history | {bundle.recipe: (*names, bundle.name)})

    def previous(self, recipe: str) -> Bundle | None:
        """The model that was active before the present one."""
        names = self._history().get(recipe)
        if not names:
            raise SetupError(f"No {recipe} model is active, so there is nothing to go back from")
        return Bundle.open(self.root / names[-2]) if names[:-1] else None

    def go_back(self, recipe: str) -> None:
        history = self._history()
        self._save(history | {recipe: history[recipe][:-1]})

    def _history(self) -> dict[str, tuple[str, ...]]:
        return Activations.read(self._record).history if self._record.exists() else {}

    def _save(self, history: dict[str, tuple[str, ...]]) -> None:
        write_file(self._record, Activations(history=history).to_json())


def refuse_test_material(what: str, *, test_only: bool, allowed: bool) -> None:
    if test_only and not allowed:
        raise SetupError(f"{what} is for tests only; to use it all the same, set allow_test_material = true")


def active_models(config: Config) -> tuple[Bundle, ...]:
    return _allowed(Shelf.of(config).active(), config)


def standing_models(config: Config, names: Collection[str]) -> tuple[Bundle, ...]:
    return _allowed(Shelf.of(config).standing(names), config)


def _allowed(models: tuple[Bundle, ...], config: Config) -> tuple[Bundle, ...]:
    for model in models:
        refuse_test_material(
            f"The model {model.name}", test_only=model.test_only, allowed=config.allow_test_material
        )
    return models
