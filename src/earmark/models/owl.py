"""OWL-ViT: a grid of boxes over a picture, which any phrase turns into a map of scores."""

import numpy as np
from tokenizers import Regex, Tokenizer, models, pre_tokenizers, processors

from earmark.core.boxes import from_centres
from earmark.core.rle import Image
from earmark.models.dual_encoder import DualEncoder

_WORDS = r"'s|'t|'re|'ve|'m|'ll|'d|\p{L}+|\p{N}|[^\s\p{L}\p{N}]+"
_START, _END = "<|startoftext|>", "<|endoftext|>"


class Owl(DualEncoder):
    recipes, text_length, picture_side, padding = "owl", 16, 768, 0

    def survey(self, image: Image, part: tuple[int, int, int, int] | None = None) -> np.ndarray:
        """One row per cell of the picture or of a part, for `boxes` and `logits` to read."""
        x0, y0, x1, y1 = part or (0, 0, *image.shape[1::-1])
        box_logits, rows = self._look(image[y0:y1, x0:x1])
        boxes = from_centres(box_logits, (y1 - y0, x1 - x0)) + np.array([x0, y0, x0, y0])
        return np.hstack([boxes, rows]).astype(np.float16)

    @staticmethod
    def boxes(survey: np.ndarray) -> np.ndarray:
        return survey[:, :4].astype(np.float32)

    @staticmethod
    def logits(survey: np.ndarray, texts: np.ndarray) -> np.ndarray:
        """Cells by embedded texts."""
        rows = survey[:, 4:].astype(np.float32)
        return rows[:, :-1] @ texts.T + rows[:, -1:]

    def _read_tokenizer(self) -> Tokenizer:
        """CLIP's tokenizer, from the two files that the checkpoint has in place of one."""
        files = (str(self._checkpoint.folder / name) for name in ("vocab.json", "merges.txt"))
        tokenizer = Tokenizer(models.BPE.from_file(*files, end_of_word_suffix="</w>"))
        tokenizer.pre_tokenizer = pre_tokenizers.Sequence(
            [
                pre_tokenizers.Split(Regex(_WORDS), "removed", invert=True),
                pre_tokenizers.ByteLevel(add_prefix_space=False, use_regex=False),
            ]
        )
        ends = [(token, tokenizer.token_to_id(token)) for token in (_START, _END)]
        tokenizer.post_processor = processors.TemplateProcessing(
            single=f"{_START} $A {_END}", special_tokens=ends
        )
        return tokenizer
