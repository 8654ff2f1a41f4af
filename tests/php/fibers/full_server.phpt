--TEST--
A factory's exception for a full server makes its task wait, and is thrown if that does not help
--EXTENSIONS--
pdo
--SKIPIF--
<?php require __DIR__ . '/revolt.inc'; skipUnlessRunnable(); ?>
--FILE--
<?php
use Fibers\AnyPool;

require __DIR__ . '/all.inc';

/** A pool of 4 whose factory makes `$room` resources, and then throws. */
function refusing(Throwable $error, int $room = 1): AnyPool
{
    $next = numbered();
    return new AnyPool(4, function () use (&$room, $next, $error): object {
        return $room-- > 0 ? $next() : throw $error;
    });
}

$errors = [
    new PDOException('Too many connections', 1040),
    new PDOException('User a already has more than max_user_connections', 1203),
    new PDOException("User 'a' has exceeded the 'max_user_connections' resource", 1226),
    new PDOException('FATAL:  sorry, too many clients already', 7),
    new PDOException('FATAL:  remaining connection slots are reserved for roles', 7),
    new RuntimeException('wrapped', previous: new PDOException('zu viele Verbindungen', 53300)),
    new PDOException("User 'a' has exceeded the 'max_connections_per_hour' resource", 1226),
    new PDOException('FATAL:  password authentication failed', 7),
    new RuntimeException('no database error', 1040),
    new PDOException('Lanepool: the server ended the connection right after the login', 1040),
];
AnyPool::each('what is recognised', function () use ($errors): void {
    foreach ($errors as $number => $error) {
        $held = ($pool = refusing($error))->take();
        $pool->queue("task $number");
        $pool->give($held);
        run();
    }
});

AnyPool::each('a task keeps its place through the probes', function () use ($errors): void {
    [$next, $calls] = [numbered(), 0];
    $pool = new AnyPool(4, function () use (&$calls, $next, $errors): object {
        return $calls++ ? throw $errors[0] : $next();
    });
    $held = $pool->take();
    $pool->queue('a', 'b', 'c');
    pauseUntil(function () use (&$calls): bool {
        return $calls >= 3;
    });
    $pool->give($held);
    run();
});

AnyPool::each('a timeout, a try, and no other resource', function () use ($errors): void {
    $held = ($pool = refusing($errors[0]))->take();
    spawn(fn () => $pool->borrow('late', 20));
    run();
    $held = ($pool = refusing($errors[0]))->take();
    attempt($pool->inner->tryAcquire(...));
    refusing($errors[0], 0)->borrow('alone');
});

AnyPool::each('closing', function () use ($errors): void {
    $held = ($pool = refusing($errors[0]))->take();
    $pool->queue('a');
    $pool->inner->close();
    run();
});
?>
--EXPECT--
# what is recognised
task 0 got 1
task 1 got 1
task 2 got 1
task 3 got 1
task 4 got 1
task 5 got 1
task 6: User 'a' has exceeded the 'max_connections_per_hour' resource
task 7: FATAL:  password authentication failed
task 8: no database error
task 9: Lanepool: the server ended the connection right after the login
# a task keeps its place through the probes
a got 1
b got 1
c got 1
# a timeout, a try, and no other resource
late: Too many connections
PDOException: Too many connections
alone: Too many connections
# closing
a: closed
