<?php

declare(strict_types=1);

namespace Lanepool\Soak;

use Fiber;
use Lanepool\Examples\FiberLoop;
use Lanepool\Scope;

/** A pool of either class, the fibers that abuse it, and the checks at rest. */
final class Round
{
    /** As in ../src/main.rs. */
    private const HOST_NAME = 'soak';
    private const HOST_CAP = 4;

    private Witness $witness;
    private Subject $pool;
    private bool $closes;
    /** @var array<int, Fiber> those that have not ended */
    private array $fibers = [];

    public function __construct(private readonly FiberLoop $loop, bool $onHost)
    {
        $this->witness = new Witness($loop, $onHost ? self::HOST_CAP : mt_rand(1, 9), $onHost);
        $this->closes = mt_rand(0, 4) === 0;
    }

    /** Gives the number of leases. */
    public function play(): int
    {
        $class = mt_rand(0, 1) ? SharedSubject::class : AsyncSubject::class;
        $sharing = match (true) {
            $this->witness->onHost => ['name' => self::HOST_NAME, 'scope' => Scope::Host],
            // A name keeps its breaker, which only one of the classes can close.
            default => mt_rand(0, 3) === 0 ? ['name' => $class] : [],
        };
        try {
            $this->pool = new $class($this->witness, $sharing);
        } catch (Planned) {
            return 0;
        }
        for ($count = mt_rand(2, 16); $count > 0; $count--) {
            $this->loop->spawn($this->call(...));
        }
        $this->loop->run();
        Record::check(!$this->fibers, 'the loop has ended, and a fiber still waits');

        $this->witness->faults = false;
        if (!$this->witness->onHost && !$this->closes) {
            Record::check($this->pool->taken() === 0, 'a lease or a waiter is left');
            $this->pool->restore();
            Record::check($this->holdAll() === $this->witness->cap, 'the budget is not whole');
        }
        $this->pool->close();
        Record::check(!$this->witness->busy, 'a resource was never destroyed');
        unset($this->pool);
        return $this->witness->leases;
    }

    /** Says how many leases can be out at once. */
    private function holdAll(): int
    {
        $count = 0;
        $this->pool->lend(0, function () use (&$count): void {
            $count = 1 + $this->holdAll();
        });
        return $count;
    }

    private function call(): void
    {
        $id = spl_object_id(Fiber::getCurrent());
        $this->fibers[$id] = Fiber::getCurrent();
        for ($count = mt_rand(0, $this->witness->onHost ? 20 : 150); $count > 0; $count--) {
            try {
                $this->act(mt_rand(0, 1999));
            } catch (Planned) {
                // A callback threw, or this fiber was cancelled.
            }
        }
        unset($this->fibers[$id]);
    }

    private function act(int $choice): void
    {
        $work = $this->witness->work(...);
        match (true) {
            $choice < 1200 => $this->pool->lend(null, $work),
            $choice < 1600 => $this->pool->lend(mt_rand(0, 2), $work),
            // A fiber that holds a lease must not wait for ever for another.
            $choice < 1700 => $this->pool->lend(null, fn () => $this->pool->lend(mt_rand(0, 1), $work)),
            $choice < 1850 => $this->cancel($this->fibers[array_rand($this->fibers)]),
            $choice < 1900 => $this->pool->disturb(),
            $choice < 1904 => $this->closes && $this->pool->close(),
            $choice < 1924 => $this->pool->lend(0, $this->fork(...)),
            $choice < 1929 => gc_collect_cycles(),
            default => $this->witness->dawdle(),
        };
    }

    private function cancel(Fiber $fiber): void
    {
        $fiber->isSuspended() && $fiber->throw(new Planned());
    }

    private function fork(): void
    {
        if (!function_exists('pcntl_fork') || !function_exists('posix_kill')) {
            return;
        }
        $child = pcntl_fork();
        if ($child === 0) {
            pcntl_alarm(60);
            Record::tell('born');
            [$this->witness->faults, $this->witness->busy] = [false, []];
            $this->pool->lend(0, $this->witness->work(...));
            Record::tell('dying');
            posix_kill(getmypid(), SIGKILL);
        }
        $ended = $child > 0 && pcntl_waitpid($child, $status) === $child && pcntl_wtermsig($status) === SIGKILL;
        Record::check($ended, 'a fork child is stuck, or has crashed');
    }
}
