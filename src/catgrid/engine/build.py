"""From a run's config to its encoder and model."""

from typing import Any

from hydra.errors import InstantiationException
from hydra.utils import instantiate
from sklearn.base import is_classifier

from catgrid.core.errors import CatgridError
from catgrid.core.settings import set_if_present
from catgrid.encodings.base import Encoder
from catgrid.encodings.transformer import Transformer
from catgrid.models.base import Model

DESCRIPTIVE = ("leaky", "shared", "sha256")  # keys of an encoding's YAML that are no constructor's


def _create(config: dict[str, Any]) -> Any:
    try:
        return instantiate(config, _convert_="all")
    except InstantiationException as error:
        raise CatgridError(f"{config['_target_']}: {error.__cause__ or error}") from error


def _place(model: Model, run: dict[str, Any]) -> Model:
    model.seed, model.threads, model.device = run["seed"], run["threads"], run["device"]
    return model


def build_model(run: dict[str, Any]) -> Model:
    model = _create(run["model"])
    if not isinstance(model, Model):
        from catgrid.models.estimator import Estimator

        model = Estimator(classifier=model) if is_classifier(model) else Estimator(regressor=model)
    return _place(model, run)


def build_encoder(run: dict[str, Any]) -> Encoder:
    encoder = _create({k: v for k, v in run["encoding"].items() if k not in DESCRIPTIVE})
    if not isinstance(encoder, Encoder):
        encoder = Transformer(transformer=encoder)
    if network := getattr(encoder, "network", None):
        _place(network, run)
    return set_if_present(encoder, random_state=run["seed"])


def is_joint(run: dict[str, Any]) -> bool:
    """Whether the model is the network that the encoding is trained with."""
    return run["encoding"].get("network") == run["model"]
