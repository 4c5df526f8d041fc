"""Saving a result, reading it back, and turning it into files for other tools."""

from earmark.exports import arrays, draw
from earmark.exports.catalogue import EXPORTS
from earmark.exports.job import ExportJob
from earmark.exports.options import Options
from earmark.exports.record import load, reopen_source
from earmark.exports.saving import check_output, export, export_saved, save

__all__ = [
    "EXPORTS",
    "ExportJob",
    "Options",
    "arrays",
    "check_output",
    "draw",
    "export",
    "export_saved",
    "load",
    "reopen_source",
    "save",
]
