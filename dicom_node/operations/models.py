"""Choosing the model that the node scores with."""

from pathlib import Path

from analysis.scan_kinds import Modality
from dicom_node.operations.readiness import check_weights
from dicom_node.store.audit import Action
from dicom_node.store.shelf import Shelf, refuse_test_material
from dicom_node.store.store import Store
from models.bundle import Bundle


def activate(store: Store, folder: Path, actor: str) -> Bundle:
    bundle = Bundle.open(folder)
    _check(store, bundle)
    with store.database.transaction():  # also keeps two activations apart
        Shelf.of(store.config).activate(bundle, folder)
        store.audit.record(actor, Action.ACTIVATED, None, bundle.name)
    return bundle


def go_back(store: Store, recipe: str, actor: str) -> Bundle | None:
    """Returns the model that is now active."""
    shelf = Shelf.of(store.config)
    with store.database.transaction():
        if bundle := shelf.previous(recipe):
            _check(store, bundle)
        shelf.go_back(recipe)
        store.audit.record(actor, Action.ACTIVATED, None, bundle.name if bundle else f"no {recipe} model")
    return bundle


def _check(store: Store, bundle: Bundle) -> None:
    bundle.check_measurable()
    bundle.check_better_than_chance()
    if (
        modality := bundle.about.protocol.modality
    ) is not Modality.CT:  # the node would not start without them
        check_weights(store.config, modality)
    allowed = store.config.allow_test_material
    refuse_test_material(f"The model {bundle.name}", test_only=bundle.test_only, allowed=allowed)
