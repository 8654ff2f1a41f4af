<?php

declare(strict_types=1);

namespace Lanepool\Perf;

use Revolt\EventLoop;

/** Fibers that queue for a few slots, again and again. */
final class OnRevolt
{
    private int $served = 0;
    private int $start = 0;
    private int $elapsed = 0;
    private int $timed = 0;

    public static function load(): void
    {
        $source = getenv('REVOLT_DIR') . '/src/';
        spl_autoload_register(static function (string $class) use ($source): void {
            if (str_starts_with($class, 'Revolt\\')) {
                require $source . strtr(substr($class, strlen('Revolt\\')), '\\', '/') . '.php';
            }
        });
        class_exists(EventLoop::class);
    }

    /**
     * Times hand-overs once every fiber has had a turn, and fails if one is served out of order.
     *
     * @return array{int, int} The nanoseconds, and the hand-overs.
     */
    public function handOvers(object $pool, int $slots, int $fibers, int $nanoseconds, bool $yields): array
    {
        self::whileFull($pool, $slots, $fibers, function (int $at) use ($pool, $fibers, $nanoseconds, $yields): void {
            while (!$this->elapsed) {
                $resource = $pool->acquire();
                if ($this->served++ % $fibers !== $at) {
                    throw new \LogicException("fiber $at was served out of order");
                }
                if ($at === 0) {
                    $this->beginRound($fibers, $nanoseconds);
                }
                if ($yields) {
                    self::giveWay();
                }
                $pool->release($resource);
            }
        });
        return [$this->elapsed, $this->timed];
    }

    /** PHP's memory for each fiber that waits with a deadline, beyond one that is merely suspended. */
    public static function bytesForEach(object $pool, int $slots, int $fibers): int
    {
        $plain = [];
        $before = memory_get_usage();
        for ($i = 0; $i < $fibers; $i++) {
            ($plain[] = new \Fiber(static fn () => $pool->release(\Fiber::suspend())))->start();
        }
        $suspended = memory_get_usage() - $before;

        [$waiting, $held] = [[], array_map(static fn () => $pool->acquire(), range(1, $slots))];
        $before = memory_get_usage();
        for ($i = 0; $i < $fibers; $i++) {
            ($waiting[] = new \Fiber(static fn () => $pool->release($pool->acquire(60_000))))->start();
        }
        $bytes = memory_get_usage() - $before - $suspended;
        array_map($pool->release(...), $held);
        EventLoop::run();
        return intdiv($bytes, $fibers);
    }

    private function beginRound(int $fibers, int $nanoseconds): void
    {
        $round = intdiv($this->served, $fibers);
        if ($round === 1) {
            $this->start = hrtime(true);
        } elseif ($round > 2 && !$this->elapsed && hrtime(true) - $this->start >= $nanoseconds) {
            [$this->elapsed, $this->timed] = [hrtime(true) - $this->start, ($round - 1) * $fibers];
        }
    }

    private static function giveWay(): void
    {
        $suspension = EventLoop::getSuspension();
        EventLoop::queue($suspension->resume(...));
        $suspension->suspend();
    }

    /** Starts the fibers while every slot is held, so that they queue in order. */
    private static function whileFull(object $pool, int $slots, int $fibers, \Closure $task): void
    {
        $held = array_map(static fn () => $pool->acquire(), range(1, $slots));
        for ($place = 0; $place < $fibers; $place++) {
            EventLoop::queue($task, $place);
        }
        EventLoop::defer(static function () use ($pool, $held): void {
            array_map($pool->release(...), $held);
        });
        EventLoop::run();
    }
}
