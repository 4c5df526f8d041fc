"""Searching and scoring token sequences with a decoder whose cache is a tree."""

from collections.abc import Sequence
from typing import TypeAlias

import numpy as np

from earmark.models.runtime import Network

Tokens: TypeAlias = tuple[int, ...]

_HIDDEN = -1e4  # an attention bias that is as good as minus infinity, and safe in half precision


class TokenTree:
    """The decoder's view of one piece of audio. Each distinct prefix is computed once."""

    def __init__(self, decoder: Network, audio: Sequence[np.ndarray], bias: np.ndarray) -> None:
        self._decoder = decoder
        self._audio = (bias, *audio)
        self._past = [np.zeros_like(part[:, :, :1]) for part in audio]  # slot 0 is never seen
        self._slots: dict[Tokens, list[int]] = {(): []}  # where a prefix's tokens are in `_past`
        self._next: dict[Tokens, np.ndarray] = {}

    def after(self, prefixes: Sequence[Tokens]) -> np.ndarray:
        """The log-probability of every token after each prefix."""
        self._grow(prefixes)
        return np.stack([self._next[prefix] for prefix in prefixes])

    def score(self, start: Tokens, endings: Sequence[Tokens]) -> list[np.ndarray]:
        """The log-probability of each token of each ending."""
        self._grow([start + ending[:-1] for ending in endings])
        return [
            np.array([self._next[start + ending[:n]][token] for n, token in enumerate(ending)])
            for ending in endings
        ]

    def search(
        self, start: Tokens, end: int, banned: Sequence[int], width: int, limit: int
    ) -> list[tuple[Tokens, float]]:
        """Beam search: endings (less `end`) with their mean log-probabilities, best first."""
        beams: list[tuple[Tokens, float]] = [((), 0.0)]
        ended: list[tuple[Tokens, float]] = []
        for _ in range(limit):
            totals = self.after([start + tokens for tokens, _ in beams])
            totals[:, banned] = -np.inf
            totals += np.array([[score] for _, score in beams], np.float32)
            best = np.argpartition(totals, -width, axis=None)[-width:]
            parents, beams = beams, []
            for row, token in zip(*np.unravel_index(best, totals.shape), strict=True):
                tokens, score = parents[row][0], float(totals[row, token])
                if token == end:
                    ended.append((tokens, score))
                else:
                    beams.append(((*tokens, int(token)), score))
            # A score only falls as a beam grows, so the likeliest ending has been found.
            if ended and all(score < max(s for _, s in ended) for _, score in beams):
                break
        means = [(tokens, score / (len(tokens) + 1)) for tokens, score in ended or beams]
        return sorted(means, key=lambda beam: -beam[1])

    def _grow(self, prefixes: Sequence[Tokens]) -> None:
        fresh = []
        for prefix in prefixes:
            for node in (prefix[: n + 1] for n in range(len(prefix))):
                if node not in self._slots:
                    self._slots[node] = [*self._slots[node[:-1]], len(self._slots)]
                    fresh.append(node)
        if not fresh:
            return
        sees = np.full((1, 1, len(fresh), len(self._slots)), _HIDDEN, np.float32)
        for row, node in enumerate(fresh):
            sees[0, 0, row, self._slots[node]] = 0
        tokens = np.array([[node[-1] for node in fresh]])
        positions = np.array([[len(node) - 1 for node in fresh]])
        logits, *self._past = self._decoder(tokens, positions, sees, *self._audio, *self._past)
        logits = logits[0] - logits[0].max(1, keepdims=True)
        logits -= np.log(np.exp(logits).sum(1, keepdims=True))
        self._next.update(zip(fresh, logits, strict=True))
