"""What must be right before the node starts. Each check says how it found things, or raises with the cure."""

import errno
import os
import socket

from analysis.errors import SetupError
from analysis.radiomics.settings import Engine
from analysis.scan_kinds import Modality
from analysis.segmentation.weights import Weights
from dicom_node.clinical.codes import Codes
from dicom_node.config import Config
from dicom_node.network.tls import tls_context
from dicom_node.store.shelf import active_models, refuse_test_material


def check_peers(config: Config) -> str:
    if not config.senders:
        raise SetupError("senders: the config needs at least one [[senders]] entry")
    if not (config.destinations or config.shadow):
        raise SetupError("destinations: the config needs a [[destinations]] entry, or shadow = true")
    if config.tls:
        tls_context(config.tls, server=True)
    return (
        f"{len(config.senders)} sender(s), {len(config.destinations)} destination(s)"
        + ", shadow mode" * config.shadow
    )


def check_weights(config: Config, modality: Modality = Modality.CT) -> str:
    weights = Weights.open(config.weights_dir, modality)
    what = f"The set of weights in {weights.root}"
    refuse_test_material(what, test_only=weights.test_only, allowed=config.allow_test_material)
    return f"{'TEST ONLY, ' * weights.test_only}{weights.origin.weights} in {weights.root}"


def check_models(config: Config) -> str:
    if config.radiomics.engine is Engine.PYRADIOMICS:
        from analysis.radiomics import library

        library.import_pyradiomics()
    models = active_models(config)
    if not models:
        return "none is active, so results carry no risk; see `hepanode model activate`"
    for modality in {model.about.protocol.modality for model in models}:
        check_weights(config, modality)
    declared = {name for route in (config.listener, *config.listener.routes) for name in route.indications}
    idle = "; no route declares its indication, so clinical data or an operator must confirm it"
    return ", ".join(model.name + idle * (model.recipe not in declared) for model in models)


def check_clinical(config: Config) -> str:
    settings = config.clinical
    Codes.load(settings.codes)
    folder = settings.drop_folder
    if folder and not (folder.is_dir() and os.access(folder, os.R_OK | os.W_OK | os.X_OK)):
        raise SetupError(
            f"clinical.drop_folder: {folder} must be a folder that the service's user can write to"
        )
    sources = {"HL7": settings.hl7, "FHIR": settings.fhir, "a drop folder": folder}
    return f"from {', '.join([*(name for name, used in sources.items() if used), '`clinical import`'])}"


def check_ports(config: Config) -> str:
    """For a moment when no node is running on this data folder."""
    sections = {"listener": config.listener, "console": config.console, "clinical.hl7": config.clinical.hl7}
    places = {key: (settings.host, settings.port) for key, settings in sections.items() if settings}
    for key, (host, port) in places.items():
        try:
            family = min(found[0] for found in socket.getaddrinfo(host, port))  # IPv4, if it has both
            socket.create_server((host, port), family=family).close()
        except OSError as error:
            if error.errno == errno.EADDRINUSE:
                why = f"it is in use. Stop the program that `ss -ltnp` names, or change {key}.port"
            elif error.errno == errno.EACCES:
                why = f"a port below 1024 needs CAP_NET_BIND_SERVICE. Add that to the unit, or change {key}.port"
            else:
                why = f"this host has no such address. Change {key}.host"
            raise SetupError(f"Cannot listen on {host}:{port}: {why}") from error
    return "free: " + ", ".join(f"{host}:{port}" for host, port in places.values())


def check_setup(config: Config) -> None:
    for check in (check_peers, check_weights, check_models, check_clinical):
        check(config)
