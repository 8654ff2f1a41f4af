<?php

declare(strict_types=1);

require __DIR__ . '/../helpers.inc';
require __DIR__ . '/swoole.inc';

[, $driver, $how] = $argv;
$plain = new PDO(dsn());

Swoole\Coroutine::set(['hook_flags' => allHooks()]);
Swoole\Coroutine\run(function () use ($plain, $how): void {
    $db = $how === 'deadlock'
        ? pooled(max: 2, timeout: 0, idle_timeout: 0, max_lifetime: 0)
        : pooled(max: 2, name: table() . driver(), scope: Lanepool\Scope::Host);
    $db->beginTransaction();
    insert($db, 'lost');
    $holds = false;
    spawn(function () use ($db, $how, &$holds): void {
        values($db);
        $holds = true;
        $how === 'deadlock' ? Swoole\Coroutine::yield() : lock($db);
    });
    sleepUntil(function () use ($plain, $how, &$holds): bool {
        return $holds && ($how === 'deadlock' || waitingForLock($plain) > 0);
    });
    spawn(fn () => values($db));
    echo "ready to end\n";
    match ($how) {
        'exception' => throw new Exception(),
        'fatal' => fatal(),
        'event_exit' => Swoole\Event::exit(),
        'deadlock' => null,
    };
    Swoole\Coroutine::yield();
});
