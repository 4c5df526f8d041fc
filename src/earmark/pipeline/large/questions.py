"""What the generators ask a vision-language model."""

from collections.abc import Sequence
from dataclasses import dataclass

from earmark.core.rle import Box, Image
from earmark.core.track import Instance
from earmark.evidence.pictures import CLIP_FRAMES, FRAME_SIDE, clip, shrunk
from earmark.models.large import replies
from earmark.models.large.chat import Chat, plain
from earmark.objects.footage import spread
from earmark.objects.scene import Scene
from earmark.protocols import Detection

MAX_OBJECTS = 16
_TOKENS_PER_OBJECT = 64  # a box with a label takes about 40


def locate(chat: Chat, image: Image, what: str) -> list[Box]:
    question = (
        f"Locate {what}. Reply with only a JSON list of at most {MAX_OBJECTS} items, one for each "
        'object, like [{"bbox_2d": [x1, y1, x2, y2]}], with coordinates from 0 to 1000. '
        "Reply [] if there is none."
    )
    reply = chat.ask([shrunk(image, FRAME_SIDE), question], MAX_OBJECTS * _TOKENS_PER_OBJECT)
    return replies.boxes(reply, image.shape[:2])[:MAX_OBJECTS]


def choose(chat: Chat, scene: Scene, text: str, instances: Sequence[Instance]) -> list[Instance]:
    """Those of the instances that the sentence means, chosen by the numbers drawn on them."""
    on_screen = sorted({frame for instance in instances for frame in instance.masks})
    pictures = clip(
        scene.frames, scene.fps, spread(on_screen, CLIP_FRAMES), instances, numbered=True
    )
    question = (
        f"These are frames of one video. Objects are outlined and numbered 1 to {len(instances)}, "
        f'and each keeps its number. Which of them does "{plain(text)}" refer to? Consider how '
        "they look and how they move. Reply with only a JSON list of their numbers, or [] if none."
    )
    reply = chat.ask([*pictures, question], 32 + 4 * len(instances))
    return [instances[index] for index in replies.choices(reply, len(instances))]


@dataclass(frozen=True)
class ChatDetector:
    chat: Chat

    def detect(self, image: Image, phrase: str) -> list[Detection]:
        boxes = locate(self.chat, image, f'every "{plain(phrase)}"')
        return [Detection(box, 1.0, phrase) for box in boxes]


@dataclass(frozen=True)
class ChatPointer:
    """Sees the clip whole, so it can tell look-alikes apart by how they move."""

    chat: Chat

    def point(self, frames: Sequence[Image], fps: float, text: str) -> list[replies.Point]:
        shown = spread(range(len(frames)), CLIP_FRAMES)
        question = (
            f'These are frames of one video. Point to "{plain(text)}". Give one point on each '
            "object that this refers to, in a frame that shows it clearly. Reply with only a JSON "
            'list like [{"frame": 1, "point_2d": [x, y]}], with coordinates from 0 to 1000. '
            "Reply [] if there is none."
        )
        parts = [*clip(frames, fps, shown), question]
        reply = self.chat.ask(parts, MAX_OBJECTS * _TOKENS_PER_OBJECT)
        return replies.points(reply, frames[0].shape[:2], shown)
