--TEST--
The descriptor wakes a waiter for another process, and an idle worker sheds its slot
--EXTENSIONS--
pcntl
--CONFLICTS--
# Its copy for Revolt has the same budgets.
fiber-budgets
--SKIPIF--
<?php require __DIR__ . '/revolt.inc'; skipUnlessRunnable(); ?>
--FILE--
<?php
use Fibers\AnyPool;
use Lanepool\Scope;

require __DIR__ . '/all.inc';

/** Forks a child that goes on with the loop. Each side gets one end of a socket pair. */
function together(Closure $parent, Closure $child): void
{
    [$ours, $theirs] = stream_socket_pair(STREAM_PF_UNIX, STREAM_SOCK_STREAM, 0);
    $id = pcntl_fork();
    if ($id === 0) {
        ob_clean();
        fclose($ours);
        $child($theirs);
        fwrite($theirs, ob_get_clean());
        exit(0);
    }
    fclose($theirs);
    $parent($ours);
    stream_socket_shutdown($ours, STREAM_SHUT_WR);
    echo stream_get_contents($ours);
    pcntl_waitpid($id, $status);
    echo "child ended with $status\n";
}

AnyPool::each('a wait in the parent keeps its loop alive', function (): void {
    $pool = new AnyPool(name: 'woken', scope: Scope::Host);
    together(function ($child) use ($pool): void {
        fgets($child);
        $pool->queue('a', 'b');
        fwrite($child, "queued\n");
        run();
    }, function ($parent) use ($pool): void {
        $held = $pool->take();
        fwrite($parent, "held\n");
        fgets($parent);
        $pool->give($held);
        fgets($parent);
    });
});

AnyPool::each('a wait in the child', function (): void {
    $pool = new AnyPool(name: 'child', scope: Scope::Host);
    $held = $pool->take();
    together(function ($child) use ($pool, $held): void {
        fgets($child);
        $pool->give($held);
    }, function ($parent) use ($pool): void {
        $pool->queue('child');
        fwrite($parent, "queued\n");
        run();
    });
});

AnyPool::each('an idle child sheds, with no call into a pool', function (): void {
    $shed = false;
    $pool = new AnyPool(name: 'shed', scope: Scope::Host, destroy: function () use (&$shed): void {
        $shed = true;
    });
    together(function ($child) use ($pool): void {
        fgets($child);
        $pool->borrow('parent');
    }, function ($parent) use ($pool, &$shed): void {
        $pool->borrow('child');
        fwrite($parent, "idle\n");
        pauseUntil(function () use (&$shed): bool {
            return $shed;
        });
    });
});

AnyPool::each("the parent's waits fail in the child", function (): void {
    $pool = new AnyPool();
    $held = $pool->take();
    spawn(function () use ($pool): void {
        try {
            $pool->give($pool->take(LONG_MS));
            echo "served\n";
        } catch (OxPHP\Shared\SharedException | Async\PoolException) {
            echo "failed\n";
        }
    });
    pause();
    together(function () use ($pool, $held): void {
        $pool->give($held);
        run();
    }, function () use ($pool): void {
        run();
        $pool->showCapacity();
    });
});
?>
--EXPECT--
# a wait in the parent keeps its loop alive
a got 1
b got 1
child ended with 0
# a wait in the child
child got 2
child ended with 0
# an idle child sheds, with no call into a pool
parent got 1
child got 1
child ended with 0
# the parent's waits fail in the child
served
failed
capacity 1
child ended with 0
