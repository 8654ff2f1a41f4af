<?php

declare(strict_types=1);

namespace Fibers;

use Async;
use Closure;
use Lanepool\Scope;
use OxPHP\Shared;
use Throwable;

/** Either pool class, behind one set of methods. A lease is a handle or the resource itself. */
final class AnyPool
{
    public static bool $async = false;
    public readonly Shared\Pool|Async\Pool $inner;

    public function __construct(
        int $max = 1,
        ?Closure $factory = null,
        ?Closure $destroy = null,
        ?Closure $validate = null,
        ?Closure $reset = null,
        ?string $name = null,
        Scope $scope = Scope::Process,
    ) {
        $factory ??= numbered();
        $name = $name === null ? null : $name . getmypid() . (self::$async ? 'a' : 's');
        $this->inner = self::$async
            ? new Async\Pool($factory, $destroy, null, $validate, $reset, max: $max, name: $name, scope: $scope)
            : new Shared\Pool($factory, $destroy, $max, name: $name, scope: $scope, validate: $validate, reset: $reset);
    }

    /** Runs a case on each class, and prints its output: once, if both agree. */
    public static function each(string $title, Closure $case): void
    {
        $outputs = [];
        foreach ([false, true] as self::$async) {
            ob_start();
            $case();
            $outputs[] = ob_get_clean();
        }
        self::$async = false;
        echo "# $title\n", implode("but Async\\Pool:\n", array_unique($outputs));
    }

    public function take(int $ms = 0): object
    {
        return match (true) {
            $this->inner instanceof Async\Pool => $this->inner->acquire($ms),
            $ms === 0 => $this->inner->acquire(),
            default => $this->inner->acquireTimeout($ms),
        };
    }

    public function give(object $lease): void
    {
        $this->inner instanceof Async\Pool ? $this->inner->release($lease) : $lease->release();
    }

    /** Takes a resource and gives it back, and prints how that went. */
    public function borrow(string $who, int $ms = 0): void
    {
        try {
            $lease = $this->take($ms);
        } catch (Throwable $error) {
            echo "$who: ", self::kindOf($error), "\n";
            return;
        }
        echo "$who got ", ($lease instanceof Shared\Pool\Handle ? $lease->get() : $lease)->id, "\n";
        $this->give($lease);
    }

    /** Starts a task that borrows, for each name, and lets them all join the queue. */
    public function queue(string ...$names): void
    {
        foreach ($names as $name) {
            spawn(fn () => $this->borrow($name));
        }
        pause();
    }

    public function showCapacity(): void
    {
        $leases = [];
        while ($lease = $this->inner->tryAcquire()) {
            $leases[] = $lease;
        }
        echo 'capacity ', count($leases), "\n";
        array_map($this->give(...), $leases);
    }

    private static function kindOf(Throwable $error): string
    {
        $message = $error->getMessage();
        return match ($error::class) {
            Shared\OperationTimeoutException::class, Async\TimeoutException::class => 'timeout',
            Shared\ClosedException::class => 'closed',
            Shared\DeadlockException::class => 'deadlock',
            Async\ServiceUnavailableException::class => 'unavailable',
            Async\PoolException::class => match (true) {
                $message === 'Pool is closed' => 'closed',
                str_ends_with($message, 'would wait for ever') => 'deadlock',
                default => $message,
            },
            default => $message,
        };
    }
}
