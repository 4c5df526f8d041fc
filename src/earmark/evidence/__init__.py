"""How well each object fits each part of a sentence."""
