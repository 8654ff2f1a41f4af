<?php

declare(strict_types=1);

namespace Lanepool\Tests;

use DomainException;
use Illuminate\Container\Container;
use Illuminate\Database\Connection;
use Illuminate\Database\Events\TransactionCommitted;
use Illuminate\Queue\Worker;
use Illuminate\Queue\WorkerOptions;

$add = fn (Connection $db, string $name): bool => $db->table('items')->insert(['name' => $name]);
$inUse = fn (Connection $db): int => $db->getPdo()->getPool()->activeCount();

$startsAfresh = fn (string $worker) => function (Backend $backend) use ($worker, $add): void {
    $queue = new Queue($backend, $worker);
    $db = $queue->db;
    $seen = [];
    $job = function () use ($backend, $db, $add, &$seen): void {
        $seen[] = [$db->transactionLevel(), $db->selectOne($backend->readMark())->mark];
        $db->statement($backend->mark('1'));
        $db->beginTransaction();
        $db->afterCommit(fn () => $add($db, 'callback'));
        $add($db, 'undone');
    };
    $queue->push($job);
    $queue->push(fn () => [$job(), throw new DomainException('failed')]);
    $queue->push($job);
    $queue->push(fn () => $db->transaction(fn () => $add($db, 'kept')));
    $queue->work();
    Check::same([[0, ''], [0, ''], [0, '']], $seen, "each job's level and mark");
    Check::same([['kept'], ['failed']], [$backend->names(), $queue->reported], 'the rows and the failures');
};

return Backend::each(Backend::SERVERS, [
    'each job starts afresh' => $startsAfresh(Worker::class),
    "each job of a user's own worker starts afresh" => $startsAfresh(OwnWorker::class),

    'a worker holds nothing after a job, or while it sleeps' => function (Backend $backend) use ($inUse): void {
        $queue = new Queue($backend);
        $queue->push(fn () => null);
        $queue->app['queue.worker']->runNextJob('jobs', 'default', new WorkerOptions());
        Check::same([[], 0], [Job::$bodies, $inUse($queue->db)], 'jobs left and connections in use');

        pcntl_signal(SIGALRM, function () use ($queue, $inUse, &$whileAsleep): void {
            $whileAsleep = $inUse($queue->db);
        });
        $queue->app['events']->listen(TransactionCommitted::class, fn () => pcntl_alarm(1));
        $queue->app['queue.worker']->runNextJob('jobs', 'default', new WorkerOptions(sleep: 30));
        pcntl_signal(SIGALRM, SIG_DFL);
        Check::same(0, $whileAsleep, 'connections in use');
    },

    "a job inside a request leaves the request's transaction" => function (Backend $backend) use ($add): void {
        $queue = new Queue($backend);
        $db = $queue->db;
        $db->transaction(function () use ($queue, $db, $add): void {
            $add($db, 'request');
            $queue->push(fn () => $add($db, 'sync'), 'sync');
            $failing = fn () => $queue->push(fn () => throw new DomainException(), 'sync');
            Frameworks::thrown(DomainException::class, $failing);
            $queue->push(fn () => $add($db, 'worked'));
            $queue->work();
        });
        Check::same(['request', 'sync', 'worked'], $backend->names(), 'the rows');
    },
]) + Backend::each(['sqlite'], [
    "Octane's events release" => function (Backend $backend) use ($add, $inUse): void {
        $backend->createItems();
        $db = Frameworks::laravel($backend->laravel(), $app = new Container())->connection();
        foreach (['Events\WorkerStarting', 'Contracts\OperationTerminated', 'Events\WorkerErrorOccurred'] as $event) {
            $db->beginTransaction();
            $add($db, 'undone');
            $app['events']->dispatch("Laravel\\Octane\\$event");
            Check::same([0, 0, []], [$db->transactionLevel(), $inUse($db), $backend->names()], $event);
        }
    },
]);
