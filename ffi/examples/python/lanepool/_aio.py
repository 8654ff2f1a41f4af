"""The pool for asyncio."""

import asyncio
from collections.abc import AsyncIterator, Awaitable, Callable
from contextlib import asynccontextmanager
from ctypes import c_int
from dataclasses import dataclass, field
from typing import Any

from . import _abi as abi
from ._abi import lib
from ._base import BasePool, T, check, milliseconds, run_chores

# By descriptor: a thread has one for all its pools, and a loop takes one reader for it.
_watched: dict[int, list["AsyncPool[Any]"]] = {}


def _on_readable(pools: list["AsyncPool[Any]"]) -> None:
    lib.lp_thread_rearm()
    run_chores()
    for pool in pools:
        pool.poll_waiters()


@dataclass(eq=False)
class _Acquire:
    """The status lives here and not in a future, where cancelling would lose it."""

    op: abi.Op
    status: int
    moved_on: asyncio.Event = field(default_factory=asyncio.Event)


class AsyncPool(BasePool[T]):
    """Use it in an `async with` block, on one event loop."""

    def __init__(
        self,
        create: Callable[[], Awaitable[T]],
        destroy: Callable[[T], object],
        max_size: int = 32,
        idle_timeout: float = 300,
    ) -> None:
        super().__init__(destroy, max_size, idle_timeout)
        self._create = create
        self._waiters: dict[_Acquire, None] = {}  # oldest first
        self._descriptor = c_int()

    async def __aenter__(self) -> "AsyncPool[T]":
        check(lib.lp_thread_descriptor(self._descriptor))
        pools = _watched.setdefault(self._descriptor.value, [])
        pools.append(self)
        asyncio.get_running_loop().add_reader(self._descriptor.value, _on_readable, pools)
        return self

    async def __aexit__(self, *_: object) -> None:
        try:
            self._free()
        finally:
            self.poll_waiters()
            pools = _watched[self._descriptor.value]
            pools.remove(self)
            if not pools:
                asyncio.get_running_loop().remove_reader(self._descriptor.value)

    @asynccontextmanager
    async def lease(self, timeout: float | None = None) -> AsyncIterator[T]:
        """Lends an object for an `async with` block. The task may be cancelled at any point."""
        op = abi.Op()
        status = lib.lp_op_acquire(self._handle, milliseconds(timeout), abi.ACQUIRE_POLLED, op)
        acquire = _Acquire(op, self.settle(op, status))
        deadline = None if timeout is None else asyncio.get_running_loop().time() + timeout
        try:
            while acquire.status in (abi.DO_CREATE, abi.DO_WAIT):
                if acquire.status == abi.DO_CREATE:
                    acquire.status = self._commit(op, await self._create())
                else:
                    await self._wait(acquire, deadline)
            check(acquire.status)
            yield self._objects[op.lease.resource]
        finally:
            self._abandon(op, acquire.status)

    def poll_waiters(self) -> None:
        while self._waiters and self._poll(next(iter(self._waiters))):
            pass

    def _poll(self, acquire: _Acquire) -> bool:
        """Whether the wait is over."""
        while acquire.status == abi.DO_WAIT:
            status = lib.lp_op_poll(acquire.op)
            if status == abi.DO_WAIT:
                return False
            acquire.status = self.settle(acquire.op, status)
        self._waiters.pop(acquire, None)
        acquire.moved_on.set()
        return True

    async def _wait(self, acquire: _Acquire, deadline: float | None) -> None:
        loop = asyncio.get_running_loop()
        self._waiters[acquire] = None
        try:
            while not self._poll(acquire):
                timer = None
                if deadline is not None:
                    # The library rounds the timeout up to a millisecond.
                    timer = loop.call_at(max(deadline, loop.time()) + 0.001, acquire.moved_on.set)
                acquire.moved_on.clear()
                try:
                    await acquire.moved_on.wait()
                finally:
                    if timer:
                        timer.cancel()
        finally:
            self._waiters.pop(acquire, None)
            # This one may have stood in front of waiters that are already served.
            self.poll_waiters()
