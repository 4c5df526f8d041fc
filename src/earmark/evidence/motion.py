"""Each object's path against the scenery."""

from earmark.core.motion import Path, trace
from earmark.core.track import Instance
from earmark.objects.scene import Scene


def path_of(scene: Scene, instance: Instance) -> Path:
    return scene.memo.hold(
        ("path", instance.digest),
        lambda: trace(instance, scene.size, scene.length, scene, scene.fps),
    )
