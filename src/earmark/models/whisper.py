"""Speech to English text with Whisper, of any size."""

import json
from collections.abc import Sequence
from functools import cached_property
from typing import Any

import numpy as np

from earmark.errors import SetupError
from earmark.models import sound
from earmark.models.decoding import Tokens, TokenTree
from earmark.models.hub import Checkpoint
from earmark.models.runtime import Networks, Runtime
from earmark.protocols import Samples

_RECIPES = "whisper.encoder", "whisper.decoder"
_POSITIONS = 1500  # in Whisper's 30-second window, at two spectrogram columns each
_PADDING = 150  # how many positions of the silence that fills the window are computed
_MARGIN = sound.RATE // 4  # silence round the speech; a word at the very edge is misheard
_LONGEST = 28  # seconds of a recording that go in one window
_BEAMS = 4
_TOKENS_A_SECOND = 7  # faster than anyone speaks
_SURE_OF_LANGUAGE = 0.85  # noise and tones reach about 0.7
_NO_SPEECH = 0.4
_GUESSWORK = -1.5  # mean log-probability of a token
# Shows Whisper that a bare description is a whole utterance; it otherwise listens for a verb.
_PROMPT = (
    " Point out in the video: the tall, stationary man in front. Kitten playing on the floor."
    " The two birds flying to the left."
)


class Whisper:
    def __init__(self, checkpoint: Checkpoint, runtime: Runtime) -> None:
        self._checkpoint, self._networks = checkpoint, Networks(checkpoint, runtime)

    @property
    def identity(self) -> str:
        return self._networks.identity(__name__, "whisper")

    def prepare(self) -> None:
        """Download and convert now, so that later runs work offline."""
        self._networks.prepare(_RECIPES)

    def transcribe(self, samples: Samples) -> str:
        heard = (self.listen(piece) for piece in sound.pieces(samples, _LONGEST))
        return " ".join(each.readings[0] for each in heard if each.readings)

    def fits(self, samples: Samples) -> bool:
        """Whether `listen` can take the recording whole."""
        return len(samples) <= _LONGEST * sound.RATE

    def listen(self, samples: Samples) -> "Listening":
        """One window of speech, held so that other wordings can be weighed against it."""
        samples = np.pad(samples, (_MARGIN, 2 * _MARGIN))
        # Whisper repeats itself when its padding is cut off, but the padding is all alike: a few
        # positions stand in for it, each with the attention that its share would have drawn.
        spoken = len(samples) // (2 * sound.HOP)
        kept = min(_PADDING, _POSITIONS - spoken)
        padding = np.linspace(spoken, _POSITIONS - 1, kept).round().astype(np.int64)
        positions = np.concatenate([np.arange(spoken), padding])
        bias = np.zeros((1, 1, 1, len(positions)), np.float32)
        bias[..., spoken:] = np.log((_POSITIONS - spoken) / kept)
        mel = sound.log_mel(samples, self._vocabulary.bands, 2 * len(positions))
        encoder, decoder = (self._networks[recipe] for recipe in _RECIPES)
        tree = TokenTree(decoder, encoder(mel[None], positions, bias), bias)
        return Listening(tree, self._vocabulary, len(samples) / sound.RATE)

    @cached_property
    def _vocabulary(self) -> "Vocabulary":
        return Vocabulary(self._checkpoint)


class Vocabulary:
    def __init__(self, checkpoint: Checkpoint) -> None:
        from tokenizers import Tokenizer

        def read(name: str) -> Any:
            return json.loads((checkpoint.folder / name).read_bytes())

        self._tokenizer = Tokenizer.from_file(str(checkpoint.folder / "tokenizer.json"))
        config, generation = read("config.json"), read("generation_config.json")
        if not generation.get("lang_to_id"):
            raise SetupError(f"{checkpoint.name} is English-only; name a multilingual Whisper")
        self.bands: int = config["num_mel_bins"]
        self.languages: list[int] = list(generation["lang_to_id"].values())
        self.end = self.special("endoftext")
        self.banned = [*generation["suppress_tokens"], *range(self.end + 1, config["vocab_size"])]

    def special(self, name: str) -> int:
        token = self._tokenizer.token_to_id(f"<|{name}|>")
        if token is None:
            raise SetupError(f"this Whisper checkpoint has no <|{name}|> token")
        return token

    def encode(self, text: str) -> Tokens:
        return tuple(self._tokenizer.encode(text, add_special_tokens=False).ids)

    def decode(self, tokens: Tokens) -> str:
        return self._tokenizer.decode(list(tokens)).strip()


class Listening:
    """What was heard in one window. `readings` is likeliest first, and empty without speech."""

    def __init__(self, tree: TokenTree, vocabulary: Vocabulary, seconds: float) -> None:
        self._tree, self._vocabulary = tree, vocabulary
        special = vocabulary.special
        begin, english, untimed = map(special, ("startoftranscript", "en", "notimestamps"))
        # The first token that Whisper predicts is the language, or "no speech".
        chances = np.exp(tree.after([(begin,)])[0])
        language = max(vocabulary.languages, key=chances.__getitem__)
        certain = chances[language] > _SURE_OF_LANGUAGE * chances[vocabulary.languages].sum()
        task = special("transcribe" if language == english else "translate")
        self._start: Tokens = (begin, language, task, untimed)
        self.readings: tuple[str, ...] = ()
        if certain and language == english:  # given anything less, Whisper recites the prompt
            self._start = (special("startofprev"), *vocabulary.encode(_PROMPT), *self._start)
        if certain or chances[untimed - 1] < _NO_SPEECH:
            longest = round(16 + _TOKENS_A_SECOND * seconds)
            found = tree.search(self._start, vocabulary.end, vocabulary.banned, _BEAMS, longest)
            texts = (vocabulary.decode(tokens) for tokens, mean in found if mean > _GUESSWORK)
            self.readings = tuple(text for text in texts if any(map(str.isalnum, text)))

    def weigh(self, sentences: Sequence[Sequence[str]]) -> list[list[float]]:
        """For each sentence, the log-probability of each of its words."""
        spelled = [[self._vocabulary.encode(f" {word}") for word in words] for words in sentences]
        scores = self._tree.score(self._start, [sum(words, ()) for words in spelled])
        return [
            np.add.reduceat(tokens, np.cumsum([0, *map(len, words[:-1])])).tolist()
            for words, tokens in zip(spelled, scores, strict=True)
        ]
