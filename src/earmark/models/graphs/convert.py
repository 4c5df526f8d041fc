"""Converts one graph to OpenVINO: `python -m earmark.models.graphs.convert RECIPE FOLDER FILE`."""

import sys
from pathlib import Path

import openvino
import torch

from earmark.models import compiled
from earmark.models.graphs import Graph, build


def convert(graph: Graph) -> openvino.Model:
    shapes = [
        [-1 if axis in graph.free_axes.get(position, ()) else n for axis, n in enumerate(x.shape)]
        for position, x in enumerate(graph.example)
    ]
    with torch.no_grad():
        example = tuple(torch.tensor(x) for x in graph.example)
        traced = torch.jit.trace(graph.module, example, check_trace=False)
        model = openvino.convert_model(traced, example_input=example, input=shapes)
    if not (graph.calibration or graph.small_weights):
        return model
    import nncf

    if graph.calibration:
        samples = list(graph.calibration())
        return nncf.quantize(
            model,
            nncf.Dataset(samples),
            subset_size=len(samples),
            model_type=nncf.ModelType.TRANSFORMER,
            ignored_scope=nncf.IgnoredScope(types=list(graph.exact), validate=False),
        )
    return nncf.compress_weights(model)


if __name__ == "__main__":
    recipe, folder, target = sys.argv[1], Path(sys.argv[2]), Path(sys.argv[3])
    compiled.save(convert(build(recipe, folder)), target)
