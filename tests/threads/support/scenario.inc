<?php

declare(strict_types=1);

namespace Host;

use Closure;
use Lanepool\Scope;
use OxPHP\Shared\Pool;
use Throwable;

/**
 * Plays the calling thread's role. When `$main` and its workers have ended, exactly `$peak`
 * connections must have been open at once, and none may be left.
 */
function scenario(int $peak, Closure $main, Closure ...$roles): void
{
    if (role() !== 'main') {
        $roles[role()]();
        return;
    }
    $main();
    joinAll();
    same(peak('open'), $peak);
    same(value('open'), 0);
    echo "passed\n";
}

function scope(): Scope
{
    return constant(Scope::class . '::' . getenv('SCOPE'));
}

/** A member of the shared pool. `$options` replace the constructor's arguments. */
function pool(int $maxSize = 1, mixed ...$options): Pool
{
    return new Pool(...$options + [
        'factory' => static fn (): Connection => new Connection(),
        'destroy' => static fn (Connection $connection) => $connection->destroy(),
        'maxSize' => $maxSize,
        'name' => 'shared',
        'scope' => scope(),
    ]);
}

/** Leases a connection for a moment, and returns its number. */
function borrow(Pool $pool): int
{
    return $pool->with(static fn (Connection $connection): int => $connection->touch());
}

/** @return list<Pool\Handle> as many as the pool gives without a wait */
function takeAll(Pool $pool): array
{
    $handles = [];
    while ($handle = $pool->tryAcquire()) {
        $handles[] = $handle;
    }
    return $handles;
}

function same(mixed $actual, mixed $wanted): void
{
    if ($actual !== $wanted) {
        failHere(json_encode($actual) . ' is not ' . json_encode($wanted));
    }
}

/** @param array{int, int, int} $wanted in use, idle and waiting */
function counts(Pool $pool, array $wanted): void
{
    $stats = $pool->stats();
    same([$stats->inUse(), $stats->idle(), $stats->waiting()], $wanted);
}

function throws(string $class, Closure $action): Throwable
{
    try {
        $action();
    } catch (Throwable $error) {
        return $error instanceof $class ? $error : throw $error;
    }
    failHere("no $class");
}

/** Polls for what no counter announces. */
function until(Closure $condition): void
{
    $deadline = hrtime(true) + 50_000_000_000;
    while (!$condition()) {
        if (hrtime(true) > $deadline) {
            failHere('the condition never held');
        }
        usleep(500);
    }
}

function untilWaiting(Pool $pool, int $count = 1): void
{
    until(static fn (): bool => $pool->stats()->waiting() === $count);
}

/** Marking takes the maintenance thread a moment, and a call may come in the middle of it. */
function untilDestroyed(int $count): void
{
    until(static function () use ($count): bool {
        \Lanepool\maintain();
        return value('destroyed') >= $count;
    });
}

function failHere(string $message): never
{
    fail($message . "\n" . (new \Exception())->getTraceAsString());
}

/** Lets this request die of one error, and counts that as 'died'. */
function expectDeath(string $message): void
{
    ini_set('log_errors', '0');
    register_shutdown_function(static function () use ($message): void {
        ini_set('log_errors', '1');
        $error = error_get_last()['message'] ?? 'no error';
        str_contains($error, $message) ? add('died') : fail("$error, in place of: $message");
    });
}

/** Raises a real fatal error: PHP bails out, and skips every destructor. */
function fatal(): never
{
    expectDeath('Cannot redeclare');
    eval('function strlen() {}');
}

/**
 * A waiter blocks on a budget of 1, and must get it from `$holder`. The holder calls `$block` when
 * it has the slot, which returns once the waiter is in the queue. Its thread lives on in a second
 * request, so that the thread's exit cannot be what frees the permit.
 */
function servedBy(Closure $holder, int $destroyed = 1, int $died = 0): void
{
    $block = static function (): void {
        add('held');
        await('blocked');
    };
    scenario(
        peak: 1,
        main: static function () use ($died): void {
            start('holder', 2);
            await('held');
            start('waiter');
            untilWaiting(pool());
            same(value('made'), 1);
            add('blocked');
            joinAll();
            same(value('died'), $died);
            counts(pool(), [0, 0, 0]);
        },
        holder: static fn () => request() === 1 ? $holder(pool(), $block) : await('served'),
        waiter: static function () use ($destroyed): void {
            $handle = pool()->acquire();
            same($handle->get()->touch(), 2);
            same(value('destroyed'), $destroyed);
            add('served');
        },
    );
}

/** Repeats `$call` until the waiter of servedBy() has its connection. */
function untilServed(Closure $call): void
{
    until(static function () use ($call): bool {
        $call();
        return value('served') === 1;
    });
}
