<?php

declare(strict_types=1);

namespace Lanepool\Soak;

use Closure;
use OxPHP\Shared\CapacityException;
use OxPHP\Shared\ClosedException;
use OxPHP\Shared\OperationTimeoutException;
use OxPHP\Shared\Pool;

/** An OxPHP\Shared\Pool of random settings. */
final class SharedSubject implements Subject
{
    private Pool $pool;
    private bool $closed = false;
    private bool $resizes;

    /** @param array<string, mixed> $sharing */
    public function __construct(private readonly Witness $witness, array $sharing)
    {
        $options = [
            'validate' => $witness->test(...),
            'reset' => $witness->test(...),
            'idleTimeoutMs' => 3,
            'maxLifetimeMs' => 3,
            'maxWaiters' => 3,
            'leakThresholdMs' => 3,
        ];
        $options = array_filter($options, fn () => mt_rand(0, 4) === 0) + $sharing;
        $this->pool = new Pool($witness->create(...), $witness->destroy(...), $witness->cap, ...$options);
        $this->resizes = mt_rand(0, 3) === 0;
    }

    public function lend(?int $ms, Closure $body): void
    {
        try {
            if ($ms !== 0 && mt_rand(0, 2) === 0) {
                $ms === null ? $this->pool->with($body) : $this->pool->withTimeout($body, $ms);
                return;
            }
            $handle = match ($ms) {
                null => $this->pool->acquire(),
                0 => $this->pool->tryAcquire(),
                default => $this->pool->acquireTimeout($ms),
            };
            $handle && $body($handle->get());
            match (mt_rand(0, 9)) {
                0 => $handle?->discard(),
                1, 2 => $handle = null,
                default => $handle?->release(),
            };
        } catch (OperationTimeoutException) {
            Record::check($ms > 0, 'a wait with no limit timed out');
        } catch (ClosedException) {
            Record::check($this->closed, 'an open pool says that it is closed');
        } catch (CapacityException) {
            // Too many wait.
        }
    }

    public function disturb(): void
    {
        match (mt_rand(0, 3)) {
            0 => $this->pool->invalidate(),
            1 => $this->pool->evict(),
            default => $this->resizes && $this->pool->resize(mt_rand(1, $this->witness->cap)),
        };
    }

    public function restore(): void
    {
        $this->pool->resize($this->witness->cap);
    }

    public function close(): void
    {
        $this->closed = true;
        $this->pool->close();
    }

    public function taken(): int
    {
        $stats = $this->pool->stats();
        return $stats->inUse() + $stats->waiting();
    }
}
