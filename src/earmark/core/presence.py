"""Stage 5: from three scores to the decision whether the target is there at all."""

import json
import math
from collections.abc import Sequence
from dataclasses import asdict, dataclass
from typing import Self

import numpy as np

from earmark.errors import InputError

FORMAT = 1
FEATURES = 21  # seven for each of three scores

_MAD_TO_DEVIATION = 1.4826  # for normally distributed scores
_NO_SPREAD = 1e-9
# A few peers can have almost no median deviation, and one feature would then swamp the rest.
_ROBUST_Z_LIMIT = 10.0


def features(values: Sequence[float], peers: Sequence[Sequence[float]]) -> tuple[float, ...]:
    """Each score against its peers, which include the score itself."""
    pairs = zip(values, peers, strict=True)
    return tuple(float(x) for value, others in pairs for x in _standing(value, others))


def _standing(value: float, peers: Sequence[float]) -> tuple[float, ...]:
    """Raw, percentile, z, robust z, gap to the maximum, gap to the minimum, log of the count."""
    scores = np.sort(np.asarray(peers, np.float64))
    percentile = (np.mean(scores < value) + np.mean(scores <= value)) / 2
    median = np.median(scores)
    robust_z = _z(value - median, _MAD_TO_DEVIATION * np.median(np.abs(scores - median)))
    return (
        value,
        float(percentile),
        _z(value - scores.mean(), scores.std()),
        max(-_ROBUST_Z_LIMIT, min(robust_z, _ROBUST_Z_LIMIT)),
        scores[-1] - value,
        value - scores[0],
        math.log(scores.size),
    )


def _z(offset: float, spread: float) -> float:
    return offset / spread if spread > _NO_SPREAD else 0.0


@dataclass(frozen=True)
class Weights:
    """A logistic regression on the raw features, as `earmark calibrate` writes it."""

    coefficients: tuple[float, ...]
    intercept: float
    threshold: float
    models: str  # names the models that made the scores; the weights suit no others

    def probability(self, features: Sequence[float]) -> float:
        terms = (weight * x for weight, x in zip(self.coefficients, features, strict=True))
        return 0.5 * (1 + math.tanh((self.intercept + math.fsum(terms)) / 2))  # cannot overflow

    def to_json(self) -> str:
        return json.dumps({"format": FORMAT, **asdict(self)}, indent=2) + "\n"

    @classmethod
    def from_json(cls, text: str | bytes) -> Self:
        try:
            saved = json.loads(text)
            if saved["format"] > FORMAT:
                raise InputError(
                    f"these presence weights have format {saved['format']}; upgrade earmark"
                )
            weights = cls(
                tuple(map(float, saved["coefficients"])),
                float(saved["intercept"]),
                float(saved["threshold"]),
                str(saved["models"]),
            )
        except (ValueError, TypeError, KeyError, OverflowError, RecursionError) as error:
            raise InputError(f"not presence weights from `earmark calibrate`: {error!r}") from None
        finite = all(map(math.isfinite, (*weights.coefficients, weights.intercept)))
        if not finite or len(weights.coefficients) != FEATURES or not 0 <= weights.threshold <= 1:
            raise InputError(
                f"presence weights need {FEATURES} finite coefficients and a threshold from 0 to 1"
            )
        return weights


def is_present(probability: float, threshold: float, accepted: bool, refuted: bool) -> bool:
    """Stage 4's confident findings come first; the threshold decides the rest."""
    return accepted or (not refuted and probability >= threshold)
