"""Converts one graph to OpenVINO: `python -m earmark.models.graphs.convert RECIPE FOLDER XML`."""

import sys
from pathlib import Path

import nncf
import openvino
import torch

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
    if graph.calibration:
        samples = list(graph.calibration())
        return nncf.quantize(
            model,
            nncf.Dataset(samples),
            subset_size=len(samples),
            model_type=nncf.ModelType.TRANSFORMER,
        )
    return nncf.compress_weights(model) if graph.small_weights else model


if __name__ == "__main__":
    recipe, folder, target = sys.argv[1], Path(sys.argv[2]), Path(sys.argv[3])
    scratch = target.with_stem("partial")
    openvino.save_model(convert(build(recipe, folder)), scratch)
    for suffix in (".bin", ".xml"):  # the .xml comes last, since it marks the model as whole
        scratch.with_suffix(suffix).replace(target.with_suffix(suffix))
