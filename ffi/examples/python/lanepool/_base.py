"""What both pools share: the handle, the objects behind it, and the steps that never wait."""

import itertools
import logging
import math
from collections.abc import Callable
from ctypes import c_void_p, sizeof
from typing import Any, Generic, TypeVar

from . import _abi as abi
from ._abi import lib

T = TypeVar("T")

# By handle, since a chore may be any pool's.
_pools: dict[int | None, "BasePool[Any]"] = {}


class PoolError(Exception):
    def __init__(self, status: int) -> None:
        super().__init__(lib.lp_status_message(status).decode())
        self.status = status


class PoolTimeout(PoolError, TimeoutError):
    """There was no capacity in time."""


def check(status: int) -> None:
    if status != abi.OK:
        raise (PoolTimeout if status in (abi.SATURATED, abi.TIMEOUT) else PoolError)(status)


def milliseconds(seconds: float | None) -> int:
    if seconds is None:
        return abi.FOREVER
    return math.ceil(min(max(seconds, 0) * 1000, abi.FOREVER))


def run_chores(handle: c_void_p | None = None) -> None:
    op = abi.Op()
    while (status := lib.lp_op_chore(handle, op)) >= abi.DO_CREATE:
        _pools[op.pool].settle(op, status)


class BasePool(Generic[T]):
    """A portable pool. The library holds a number in place of each object."""

    def __init__(self, destroy: Callable[[T], object], max_size: int, idle_timeout: float) -> None:
        # ctypes would wrap a number that does not fit, perhaps to a valid one.
        max_size = min(max(max_size, 0), 2**32 - 1)
        config = abi.Config(sizeof(abi.Config), max_size, milliseconds(idle_timeout), 1000, True)
        if cause := lib.lp_config_check(config):
            raise ValueError(cause.decode())
        self._destroy = destroy
        self._objects: dict[int, T] = {}
        self._numbers = itertools.count(1)
        self._handle = c_void_p()
        check(lib.lp_pool_new(config, self._handle))
        _pools[self._handle.value] = self

    def stats(self) -> abi.Stats:
        stats = abi.Stats(sizeof(abi.Stats))
        check(lib.lp_pool_stats(self._handle, stats))
        return stats

    def settle(self, op: abi.Op, status: int) -> int:
        """Carries out steps up to a result, a creation or a wait."""
        while status in (abi.DO_DESTROY, abi.DO_CHORES):
            try:
                if status == abi.DO_CHORES:
                    run_chores()
                else:
                    self._destroy(self._objects.pop(op.lease.resource))
            except Exception:
                logging.getLogger("lanepool").exception("destroying a resource failed")
            except BaseException:
                self._abandon(op, status)
                raise
            status = lib.lp_op_resume(op, True)
        return status

    def _commit(self, op: abi.Op, made: T) -> int:
        op.lease.resource = number = next(self._numbers)
        self._objects[number] = made
        return self.settle(op, lib.lp_op_resume(op, True))

    def _release(self, acquired: abi.Op) -> None:
        op = abi.Op()
        check(self.settle(op, lib.lp_op_release(self._handle, acquired.lease, op)))

    def _abandon(self, op: abi.Op, status: int) -> None:
        """Gives back whatever an acquire holds at `status`."""
        if status == abi.OK:
            self._release(op)
        elif status >= abi.DO_CREATE:
            self.settle(op, lib.lp_op_abort(op))

    def _free(self) -> None:
        check(lib.lp_pool_close(self._handle))
        run_chores(self._handle)
        check(lib.lp_pool_free(self._handle))
        if _pools.get(self._handle.value) is self:
            del _pools[self._handle.value]
        self._handle = c_void_p()
