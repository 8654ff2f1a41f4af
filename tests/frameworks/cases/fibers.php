<?php

declare(strict_types=1);

namespace Lanepool\Tests;

use Closure;
use Doctrine\DBAL;
use Doctrine\DBAL\Connections\PrimaryReadReplicaConnection;
use Doctrine\DBAL\TransactionIsolationLevel;
use Fiber;
use Illuminate\Container\Container;
use Illuminate\Database;
use Illuminate\Database\Connection;
use Lanepool\Examples\FiberLoop;
use PDO;
use Psr\Log\NullLogger;

use function Lanepool\releaseAll;
use function Lanepool\setScheduler;

$laravel = fn (string $mode, bool $hasOwnClass) => function (Backend $backend) use ($mode, $hasOwnClass): void {
    $backend->createItems();
    // The replica is the same server, but a session of its own.
    $config = ['read' => [], 'write' => [], 'sticky' => true] + $backend->laravel(['mode' => $mode, 'name' => null]);
    $shared = Frameworks::laravel($config);
    $before = Connection::getResolver($backend->driver);
    $class = $backend->driver === 'pgsql' ? Database\PostgresConnection::class : Database\MySqlConnection::class;
    if ($hasOwnClass) {
        Connection::resolverFor($backend->driver, fn (mixed ...$arguments) => new $class(...$arguments));
    }
    $add = fn (object $db, string $name): bool => $db->table('items')->insert(['name' => $name]);
    $actions = [
        'begin' => fn (object $db) => $db->beginTransaction(),
        'commit' => fn (object $db) => $db->commit(),
        'roll back' => fn (object $db) => $db->rollBack(),
        'insert' => $add,
        'after commit' => fn (object $db, string $name) => $db->afterCommit(fn () => $add($db, $name)),
        'state' => fn (object $db) => [$db->transactionLevel(), $db->hasModifiedRecords()],
        'mark' => fn (object $db, string $name) => $db->statement($backend->mark($name)),
        'read' => fn (object $db) => $db->selectOne($backend->readMark())->mark,
        'disconnect' => fn (object $db) => $db->disconnect(),
        'reconnect' => fn (object $db) => (bool) $db->reconnect(),
    ];
    try {
        $pool = $shared->getPdo()->getPoolStats()['id'];
        $plain = fn () => Frameworks::laravel(['pool' => null] + $config);
        (new Program($actions))->compare($backend, $plain, fn (object $db) => $db->disconnect(), $shared);
        Frameworks::start(fn () => Check::same($pool, $shared->reconnect()->getPdo()->getPoolStats()['id'], 'pool'));
    } finally {
        Connection::resolverFor($backend->driver, $before);
    }
};

$doctrine = fn (string $mode, Closure $adjust) => function (Backend $backend) use ($mode, $adjust): void {
    $backend->createItems();
    $open = function (array $params) use ($adjust): DBAL\Connection {
        $config = (new DBAL\Configuration())->setMiddlewares([new DBAL\Logging\Middleware(new NullLogger())]);
        return Frameworks::doctrine($adjust($params, $config), $config);
    };
    $params = $backend->doctrine(['mode' => $mode, 'name' => null]);
    // Otherwise each plain Connection would connect to find its platform.
    $params['serverVersion'] = $backend->admin->getAttribute(PDO::ATTR_SERVER_VERSION);
    $shared = $open($params);
    $actions = [
        'begin' => fn (object $db) => [$db->beginTransaction(), null][1],
        'commit' => fn (object $db) => $db->commit(),
        'roll back' => fn (object $db) => $db->rollBack(),
        'insert' => fn (object $db, string $name) => $db->insert('items', ['name' => $name]),
        'state' => fn (object $db) => [$db->getTransactionNestingLevel(), $db->getTransactionIsolation()],
        'doom' => fn (object $db) => $db->setRollbackOnly(),
        'isolate' => fn (object $db) => $db->isTransactionActive() || !$db->isAutoCommit()
            || $db->setTransactionIsolation(TransactionIsolationLevel::READ_UNCOMMITTED),
        'mark' => fn (object $db, string $name) => $db->executeStatement($backend->mark($name)),
        'read' => fn (object $db) => $db->fetchOne($backend->readMark()),
        'close' => fn (object $db) => $db->close(),
    ];
    $pool = fn (): int => $shared->getNativeConnection()->getPoolStats()['id'];
    $first = Frameworks::start($pool)->getReturn();
    $plain = fn () => $open(['driver' => "pdo_$backend->driver"] + array_diff_key($params, ['driverClass' => 1]));
    (new Program($actions))->compare($backend, $plain, fn (object $db) => $db->close(), $shared);
    Check::same($first, $pool(), 'the pool');
};
$asItIs = fn (array $params): array => $params;

$ends = [
    'release()' => fn (object $pdo) => $pdo->release(),
    'releaseAll()' => fn () => releaseAll(),
];

return Backend::each(Backend::SERVERS, [
    'Laravel equals a plain Connection a fiber' => $laravel('session', false),
    'Laravel equals it in transaction mode' => $laravel('transaction', false),
    "Laravel equals it with a user's own class" => $laravel('session', true),
    'Doctrine equals a plain Connection a fiber' => $doctrine('session', $asItIs),
    'Doctrine equals it in transaction mode' => $doctrine('transaction', $asItIs),
    "Doctrine equals it with a user's own class, and no auto-commit" => $doctrine(
        'session',
        function (array $params, DBAL\Configuration $config): array {
            $config->setAutoCommit(false);
            return ['wrapperClass' => OwnWrapper::class] + $params;
        },
    ),
    'Doctrine equals it with a replica' => $doctrine('session', fn (array $params): array => [
        'wrapperClass' => PrimaryReadReplicaConnection::class,
        'primary' => $params,
        'replica' => [$params],
    ] + $params),

    "one fiber's rollback-only flag stops no other's commit" => function (Backend $backend): void {
        $backend->createItems();
        $db = Frameworks::doctrine($backend->doctrine());
        $doomed = Frameworks::start(fn () => [$db->beginTransaction(), $db->setRollbackOnly(), Fiber::suspend()]);
        $db->transactional(fn () => $db->insert('items', ['name' => 'a']));
        $doomed->resume();
        Check::same(['a'], $backend->names(), 'the rows');
    },

    "Laravel's retry leaves another fiber's transaction" => function (Backend $backend): void {
        $backend->createItems();
        $db = Frameworks::laravel($backend->laravel(['max' => 2, 'timeout' => 5000]));
        $other = Frameworks::start(fn () => $db->transaction(function () use ($db): void {
            $db->table('items')->insert(['name' => 'before']);
            Fiber::suspend();
            $db->table('items')->insert(['name' => 'after']);
        }));
        $backend->kill($db->selectOne($backend->whoAmI())->id);
        $db->table('items')->insert(['name' => 'retried']);
        Check::same(['retried'], $backend->names(), 'the rows meanwhile');
        $other->resume();
        Check::same(['after', 'before', 'retried'], $backend->names(), 'the rows');
    },

    "new tasks follow Laravel's reconnect to a new configuration" => function (Backend $backend): void {
        $config = $backend->laravel(['name' => null]);
        $db = Frameworks::laravel($config, $app = new Container());
        $read = fn (): string => $db->selectOne($backend->readMark())->mark;
        $old = Frameworks::start(fn () => [$read(), Fiber::suspend(), $read()]);
        $config['pool']['init_sql'] = $backend->mark('new');
        $app['config']['database.connections'] = ['default' => $config];
        $db->reconnect();
        $old->resume();
        Check::same([['', null, ''], 'new'], [$old->getReturn(), Frameworks::start($read)->getReturn()], 'marks');
        releaseAll();
        Check::same('new', $read(), "the next job's mark");
    },
]) + Backend::each(Backend::ALL, [
    "a release resets Laravel's level and callbacks" => function (Backend $backend) use ($ends): void {
        $backend->createItems();
        $db = Frameworks::laravel($backend->laravel(['max' => 1, 'timeout' => 5000]))->connection();
        foreach ($ends as $name => $end) {
            $db->beginTransaction();
            $db->beginTransaction();
            $db->afterCommit(fn () => $db->table('items')->insert(['name' => 'callback']));
            $end($db->getPdo());
            Check::same(0, $db->transactionLevel(), "the level after $name");
            $db->transaction(fn () => $db->table('items')->insert(['name' => $name]));
        }
        Check::same(array_keys($ends), $backend->names(), 'the rows');
    },

    "a release resets Doctrine's level and its rollback-only flag" => function (Backend $backend) use ($ends): void {
        $backend->createItems();
        $db = Frameworks::doctrine($backend->doctrine(['max' => 1, 'timeout' => 5000]));
        foreach ($ends as $name => $end) {
            $db->beginTransaction();
            $db->setRollbackOnly();
            $end($db->getNativeConnection());
            Check::same(0, $db->getTransactionNestingLevel(), "the level after $name");
            $db->transactional(fn () => $db->insert('items', ['name' => $name]));
        }
        Check::same(array_keys($ends), $backend->names(), 'the rows');
    },

    'on a loop, tasks that all begin a new Connection share one pool' => function (Backend $backend): void {
        $backend->createItems();
        $pool = ['name' => null, 'min' => 1, 'max' => 3];
        $laravel = Frameworks::laravel($backend->laravel($pool));
        $doctrine = Frameworks::doctrine($backend->doctrine($pool));
        $works = [
            'laravel' => fn (string $name): PDO => $laravel->transaction(
                fn () => [$laravel->table('items')->insert(['name' => $name]), $laravel->getPdo()][1],
            ),
            'doctrine' => fn (string $name): PDO => $doctrine->transactional(
                fn () => [$doctrine->insert('items', ['name' => $name]), $doctrine->getNativeConnection()][1],
            ),
        ];
        setScheduler($loop = new FiberLoop());
        try {
            foreach ($works as $framework => $work) {
                $pools = [];
                foreach (range(1, 8) as $task) {
                    $loop->spawn(function () use ($framework, $work, $task, &$pools): void {
                        $pools[] = $work("$framework $task")->getPoolStats()['id'];
                    });
                }
                $loop->run();
                Check::same(array_fill(0, 8, $pools[0]), $pools, "the pools of $framework");
            }
        } finally {
            setScheduler(null);
        }
        Check::same(16, count($backend->names()), 'the rows');
    },

    "one fiber's pretend() hides no other's write" => function (Backend $backend): void {
        $backend->createItems();
        $db = Frameworks::laravel($backend->laravel())->connection();
        $pretender = Frameworks::start(fn () => $db->pretend(fn () => Fiber::suspend()));
        $db->table('items')->insert(['name' => 'a']);
        $pretender->resume();
        Check::same(['a'], $backend->names(), 'the rows');
    },

    "Laravel's ::read and ::write keep their pools" => function (Backend $backend): void {
        $db = Frameworks::laravel(['read' => [], 'write' => []] + $backend->laravel(['name' => null]));
        foreach (['default::read', 'default::write'] as $name) {
            $pdo = $db->connection($name)->getPdo();
            $both = fn (): array => [$db->connection($name)->getPdo(), $db->connection($name)->getReadPdo()];
            Check::that(Frameworks::start($both)->getReturn() === [$pdo, $pdo], "a fiber's $name is another PDO");
            Check::that($db->reconnect($name)->getPdo() === $pdo, "$name reconnects to another PDO");
        }
    },
]);
