<?php

declare(strict_types=1);

// phpcs:disable PSR1.Files.SideEffects -- its functions need the other helpers

use Swoole\Coroutine;

require __DIR__ . '/runtimes.inc';
require __DIR__ . '/locks.inc';

/** Runs `$body` in Co\run(), which has to end by itself. */
function runWith(int $hooks, Closure $body): void
{
    $finished = false;
    Coroutine::set(['hook_flags' => $hooks]);
    Coroutine\run(function () use ($body, &$finished): void {
        $body();
        $finished = true;
    });
    same([$finished, Coroutine::stats()['coroutine_num']], [true, 0]);
}

/** As onEach(), in a coroutine, with Swoole's hooks off and on. */
function inCoroutines(Closure $test, array $only = ['sqlite', ...SERVERS]): void
{
    onEach(function (PDO $plain, string $table) use ($test): void {
        foreach ([0, allHooks()] as $hooks) {
            freshTable($plain);
            runWith($hooks, fn () => $test($plain, $table));
        }
    }, $only);
}

/** Runs `$body` in a coroutine of its own to its end, and gives what it returns or throws. */
function inCoroutine(Closure $body): mixed
{
    return spawn($body)->pop();
}

/** Starts a coroutine. What it returns or throws arrives in the channel. */
function spawn(Closure $body, ?int &$id = null): Coroutine\Channel
{
    $outcome = new Coroutine\Channel(1);
    $id = Coroutine::create(function () use ($body, $outcome): void {
        try {
            $result = $body();
        } catch (Throwable $result) {
        }
        $outcome->push($result);
    });
    return $outcome;
}

function sleepUntil(Closure $condition): void
{
    $deadline = hrtime(true) + 40_000_000_000;
    while (!$condition()) {
        hrtime(true) < $deadline || throw new RuntimeException('the condition never held');
        Coroutine::sleep(0.002);
    }
}
