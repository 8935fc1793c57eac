"""What must be right before the node starts. Each check says how it found things, or raises with the cure."""

from analysis.errors import SetupError
from analysis.radiomics.settings import Engine
from analysis.segmentation.weights import Weights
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


def check_weights(config: Config) -> str:
    weights = Weights.open(config.weights_dir)
    what = f"The set of weights in {weights.root}"
    refuse_test_material(what, test_only=weights.test_only, allowed=config.allow_test_material)
    return f"{'TEST ONLY, ' * weights.test_only}in {weights.root}"


def check_models(config: Config) -> str:
    if config.radiomics.engine is Engine.PYRADIOMICS:
        from analysis.radiomics import library

        library.import_pyradiomics()
    models = active_models(config)
    if not models:
        return "none is active, so results carry no risk; see `hepanode model activate`"
    declared = {name for route in (config.listener, *config.listener.routes) for name in route.indications}
    idle = "; no route declares its indication, so it scores only what `submit --indication` vouches for"
    return ", ".join(model.name + idle * (model.recipe not in declared) for model in models)


def check_setup(config: Config) -> None:
    for check in (check_peers, check_weights, check_models):
        check(config)
