"""Sends a classifier's predictions and labels to a metricfold monitor."""

from ._connection import MonitorError
from ._monitor import Monitor
from ._sender import Totals

__all__ = ["Monitor", "MonitorError", "Totals"]
