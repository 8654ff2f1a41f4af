"""Lanepool through ctypes. It uses the step form, so C never calls into Python."""

from ._aio import AsyncPool
from ._base import PoolError, PoolTimeout
from ._threads import Pool

__all__ = ["AsyncPool", "Pool", "PoolError", "PoolTimeout"]
