--TEST--
A child runs no hook or destructor on what it inherited, and makes its own resources
--EXTENSIONS--
pcntl
--FILE--
<?php
use OxPHP\Shared\Pool;

require __DIR__ . '/../helpers.inc';

class Thing
{
    public function __construct(public string $id)
    {
    }

    public function __destruct()
    {
        echo "destruct {$this->id}\n";
    }
}

$who = 'parent';
$count = 0;
$say = function (string $hook) use (&$who): Closure {
    return function (Thing $thing) use ($hook, &$who): void {
        echo $who === 'parent' ? '' : "$hook {$thing->id}\n";
    };
};
$pool = new Pool(function () use (&$who, &$count): Thing {
    return new Thing($who . ++$count);
}, $say('destroy'), 4, validate: $say('validate'), reset: $say('reset'));
$handles = [$pool->acquire(), $pool->acquire(), $pool->acquire()];
$pool->acquire();

if (forked()) {
    $who = 'child';
    show($pool);
    attempt($handles[0]->get(...));
    $handles[0]->release();
    $handles[1]->discard();
    echo "evicted {$pool->evict()}\n";
    $pool->invalidate();
    $pool->acquire();
    $own = $pool->acquire();
    inChild(fn () => attempt($own->get(...)));
    $own->release();
    unset($pool, $handles, $own);
    gc_collect_cycles();
    exit("child exits\n");
}
show($pool);
echo $handles[0]->get()->id, ' ', $pool->acquire()->get()->id, "\n";
?>
--EXPECTF--
in use 0, idle 0, waiting 0
OxPHP\Shared\StaleHandleException: The handle belongs to the parent process
evicted 0
reset child5
validate child5
OxPHP\Shared\StaleHandleException: The handle belongs to the parent process
child ended
reset child5
destroy child5
destruct child5
child exits
child ended
in use 3, idle 1, waiting 0
parent1 parent4
destruct parent%d
destruct parent%d
destruct parent%d
destruct parent%d
