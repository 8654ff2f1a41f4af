"""The pool for threads."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager

from . import _abi as abi
from ._abi import lib
from ._base import BasePool, T, check, milliseconds

# Python runs its signal handlers only between foreign calls.
SLICE_MS = 200


class Pool(BasePool[T]):
    """Use it in a `with` block, and leave that once the other threads are done with it."""

    def __init__(
        self,
        create: Callable[[], T],
        destroy: Callable[[T], object],
        max_size: int = 32,
        idle_timeout: float = 300,
    ) -> None:
        super().__init__(destroy, max_size, idle_timeout)
        self._create = create

    def __enter__(self) -> "Pool[T]":
        return self

    def __exit__(self, *_: object) -> None:
        self._free()

    @contextmanager
    def lease(self, timeout: float | None = None) -> Iterator[T]:
        """Lends an object for a `with` block. The wait, in seconds, does not hold the GIL."""
        op = abi.Op()
        status = self.settle(op, lib.lp_op_acquire(self._handle, milliseconds(timeout), 0, op))
        try:
            while status in (abi.DO_CREATE, abi.DO_WAIT):
                if status == abi.DO_CREATE:
                    status = self._commit(op, self._create())
                else:
                    status = self.settle(op, lib.lp_op_park(op, SLICE_MS))
            check(status)
            yield self._objects[op.lease.resource]
        finally:
            self._abandon(op, status)
