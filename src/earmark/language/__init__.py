"""Sentences to queries, by grammar and a lexicon. No model is loaded."""

from earmark.language.description import describe
from earmark.language.lexicon import COLOURS
from earmark.language.nouns import kinds
from earmark.language.parser import parse

__all__ = ["COLOURS", "describe", "kinds", "parse"]
