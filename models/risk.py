"""What a model says about one scan."""

from analysis.plain import Plain
from models.clinical.criteria import Criterion
from models.predictors.rater import Rating
from models.predictors.terms import Validation


class Contribution(Plain):
    """A feature's share of the log-odds, against the training mean. `value` is None if it was imputed."""

    feature: str
    words: str
    value: float | None
    log_odds: float


class ModelCard(Plain):
    name: str
    source: str
    test_only: bool
    threshold: float | None
    validation: Validation | None


class Risk(Plain):
    """Holds a probability or a rating, or else why it is `withheld`. `model` is None if none is installed."""

    recipe: str
    outcome: str
    abbreviation: str
    title: str
    population: str
    model: ModelCard | None = None
    # Which of the model's predictors applies: "radiomics", or "integrated" once every flag is known.
    predictor: str | None = None
    probability: float | None = None
    rating: Rating | None = None
    interval: tuple[float, float] | None = None
    withheld: tuple[str, ...] = ()
    contributions: tuple[Contribution, ...] = ()
    indication: str | None = None
    criteria: dict[str, Criterion] = {}  # noqa: RUF012 - pydantic copies defaults
    # The clinical facts that the probability or a criterion rests on.
    inputs: tuple[str, ...] = ()
    notes: tuple[str, ...] = ()

    @property
    def band(self) -> str | None:
        if self.probability is None or self.model is None or self.model.threshold is None:
            return None
        return "at or above" if self.probability >= self.model.threshold else "below"
