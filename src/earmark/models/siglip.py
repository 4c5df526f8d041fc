"""SigLIP: pictures and phrases as unit vectors whose product says how well they match."""

import numpy as np

from earmark.core.rle import Image
from earmark.models.dual_encoder import DualEncoder, unit

SIGLIP_SCALE = 117.0  # its own temperature, which turns products into logits


class Siglip(DualEncoder):
    recipes, text_length, picture_side, padding = "siglip", 64, 224, 1

    def embed_picture(self, image: Image) -> np.ndarray:
        return unit(self._look(image)[0])
