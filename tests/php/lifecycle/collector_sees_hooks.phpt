--TEST--
The collector frees a pool that only its own hook, or its wrapped PDO, refers to
--EXTENSIONS--
pdo_sqlite
--FILE--
<?php
use OxPHP\Shared\Pool;

require __DIR__ . '/../helpers.inc';

foreach (['socket', 'validate', 'reset'] as $hook) {
    $holder = new stdClass();
    $holder->pool = new Pool(numbered(), announceDestroy(...), ...[$hook => function () use ($holder): void {
    }]);
    $holder->pool->acquire();
    $weak = WeakReference::create($holder->pool);
    unset($holder);
    gc_collect_cycles();
    echo "$hook: ", get_debug_type($weak->get()), "\n";
}

class Connection extends PDO
{
    public Pool $pool;
}

$pool = new Pool(fn () => (object) ['db' => new Connection('sqlite::memory:')], socket: fn ($wrapper) => $wrapper->db);
$handle = $pool->acquire();
$handle->get()->db->pool = $pool;
$handle->release();
$weak = WeakReference::create($pool);
unset($pool, $handle);
gc_collect_cycles();
echo 'PDO: ', get_debug_type($weak->get()), "\n";
?>
--EXPECT--
destroy 1
socket: null
destroy 1
validate: null
destroy 1
reset: null
PDO: null
