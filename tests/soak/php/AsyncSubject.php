<?php

declare(strict_types=1);

namespace Lanepool\Soak;

use Async\Pool;
use Async\PoolException;
use Async\ServiceUnavailableException;
use Async\TimeoutException;
use Closure;
use Lanepool\ThresholdStrategy;

/** An Async\Pool of random settings. */
final class AsyncSubject implements Subject
{
    private Pool $pool;

    /** @param array<string, mixed> $sharing */
    public function __construct(private readonly Witness $witness, array $sharing)
    {
        $test = $witness->test(...);
        $options = ['beforeAcquire' => $test, 'beforeRelease' => $test, 'healthcheckInterval' => 3, 'min' => 1];
        $options = array_filter($options, fn () => mt_rand(0, 3) === 0) + $sharing + ['max' => $witness->cap];
        $this->pool = new Pool($witness->create(...), $witness->destroy(...), $test, ...$options);
        if (!$witness->onHost && mt_rand(0, 3) === 0) {
            $this->pool->setCircuitBreakerStrategy(new ThresholdStrategy(failures: 2, cooldownMs: 1));
        }
    }

    public function lend(?int $ms, Closure $body): void
    {
        $resource = null;
        try {
            $resource = $ms === 0 ? $this->pool->tryAcquire() : $this->pool->acquire($ms ?? 0);
            $resource && $body($resource);
        } catch (TimeoutException) {
            Record::check($ms > 0, 'a wait with no limit timed out');
        } catch (PoolException $error) {
            Record::check($this->pool->isClosed(), $error->getMessage());
        } catch (ServiceUnavailableException) {
            Record::check(!$this->witness->onHost, "the host's breaker is open");
        } finally {
            $resource && $this->pool->release($resource);
        }
    }

    public function disturb(): void
    {
        // The host's breaker would stop the Rust workers too.
        match ($this->witness->onHost ? 0 : mt_rand(0, 7)) {
            0 => \Lanepool\maintain(),
            1 => $this->pool->deactivate(),
            2 => $this->pool->recover(),
            default => $this->pool->activate(),
        };
    }

    public function restore(): void
    {
        $this->pool->activate();
    }

    public function close(): void
    {
        $this->pool->close();
    }

    public function taken(): int
    {
        return $this->pool->activeCount();
    }
}
