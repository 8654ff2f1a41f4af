"""The ctypes binding: its layouts, timeouts, cancellation, and sleeping while it waits."""

import asyncio
import ctypes
import unittest
from pathlib import Path
from unittest import mock

from lanepool import AsyncPool, Pool, PoolTimeout, _abi

RECORD = (Path(__file__).parents[2] / "ffi/abi/layout.txt").read_text()


async def make() -> object:
    await asyncio.sleep(0)
    return object()


async def use(pool: AsyncPool[object], timeout: float | None = None) -> None:
    async with pool.lease(timeout):
        await asyncio.sleep(0)


async def turn(times: int) -> None:
    for _ in range(times):
        await asyncio.sleep(0)


class Layout(unittest.TestCase):
    def test_it_matches_the_record(self) -> None:
        for struct in (_abi.Config, _abi.Lease, _abi.Op, _abi.Stats):
            name = f"lp_{struct.__name__.lower()}"
            for field, *_ in struct._fields_:
                self.assertIn(f"field {name}.{field} at {getattr(struct, field).offset}:", RECORD)
        self.assertIn(f"struct lp_op size {ctypes.sizeof(_abi.Op)} ", RECORD)
        for name, value in vars(_abi).items():
            if name.isupper() and isinstance(value, int):
                self.assertIn(f"constant LP_{name} = {value}\n", RECORD)


class Threads(unittest.TestCase):
    def test_a_bad_size_is_named(self) -> None:
        for size in (0, -1, 2**32 + 1):
            self.assertRaisesRegex(ValueError, "max_size", Pool, object, id, size)

    def test_failures_lose_no_permit(self) -> None:
        destroyed: list[str] = []
        with Pool(mock.Mock(side_effect=[OSError, "made"]), destroyed.append, 1) as pool:
            self.assertRaises(OSError, pool.lease().__enter__)
            with self.assertRaises(KeyError), pool.lease(0):
                self.assertRaises(PoolTimeout, pool.lease(0).__enter__)
                self.assertRaises(PoolTimeout, pool.lease(0.01).__enter__)
                raise KeyError
            self.assertEqual(pool.stats().idle, 1)
        self.assertEqual(destroyed, ["made"])


class Tasks(unittest.IsolatedAsyncioTestCase):
    async def test_cancelling_a_waiter_at_any_turn_serves_the_next(self) -> None:
        for turns in range(8):
            async with AsyncPool(make, id, 1) as pool:
                async with pool.lease():
                    first, second = (asyncio.create_task(use(pool)) for _ in range(2))
                    await turn(1)
                await turn(turns)
                first.cancel()
                await asyncio.wait_for(second, 30)
                self.assertEqual((pool.stats().idle, pool.stats().waiting), (1, 0))

    async def test_cancelling_a_creation_serves_the_next(self) -> None:
        async with AsyncPool(make, id, 1) as pool:
            first, second = (asyncio.create_task(use(pool)) for _ in range(2))
            await turn(1)
            first.cancel()
            await asyncio.wait_for(second, 30)
            self.assertTrue(first.cancelled())

    async def test_a_wait_sleeps_until_its_timeout_even_behind_another(self) -> None:
        async with AsyncPool(make, id, 1) as pool:
            async with pool.lease():
                patient = asyncio.create_task(use(pool))
                await turn(1)
                with mock.patch.object(_abi.lib, "lp_op_poll", wraps=_abi.lib.lp_op_poll) as poll:
                    with self.assertRaises(PoolTimeout):
                        await use(pool, 0.2)
                self.assertLess(poll.call_count, 10)
            await asyncio.wait_for(patient, 30)

    async def test_the_loop_destroys_idle_objects_after_another_pool_has_gone(self) -> None:
        destroyed = asyncio.Event()
        async with AsyncPool(make, lambda _: destroyed.set(), 1, idle_timeout=0.01) as pool:
            async with AsyncPool(make, id):
                await use(pool)
            await asyncio.wait_for(destroyed.wait(), 30)
            self.assertEqual(pool.stats().idle, 0)


if __name__ == "__main__":
    unittest.main()
