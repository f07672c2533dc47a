"""Calibration to table to target files, with their measured error."""

from soakcal.exporter.export import Export, ExportedUnit, export_tables
from soakcal.exporter.read_back import Compensator, read_tables

__all__ = ["Compensator", "Export", "ExportedUnit", "export_tables", "read_tables"]
