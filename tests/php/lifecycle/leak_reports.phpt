--TEST--
A lease that is held too long is logged once, with its site, and stays valid
--FILE--
<?php
use OxPHP\Shared\Pool;

require __DIR__ . '/../helpers.inc';

$log = tempnam(sys_get_temp_dir(), 'lanepool');
ini_set('error_log', $log);

/** Waits for a report, and prints all that there are. */
function report(string $log): void
{
    for ($round = 0; $round < 3000 && file_get_contents($log) === ''; $round++) {
        usleep(10_000);
        Lanepool\maintain();
    }
    usleep(100_000);
    Lanepool\maintain();
    preg_match_all('/held for (\d+) ms, taken in (.*):(\d+)$/m', file_get_contents($log), $entries, PREG_SET_ORDER);
    foreach ($entries as [, $ms, $file, $line]) {
        echo $ms >= 20 ? '' : 'early: ', trim(file($file)[$line - 1]), "\n";
    }
    file_put_contents($log, '');
}

$pool = new Pool(numbered(), maxSize: 1, leakThresholdMs: 20);
foreach (['acquire' => [], 'tryAcquire' => [], 'acquireTimeout' => [100]] as $method => $arguments) {
    $handle = $pool->$method(...$arguments);
    report($log);
    echo "$method still has {$handle->get()->id}\n";
    $handle->release();
}
$pool->with(fn () => report($log));
$pool->withTimeout(fn () => report($log), 100);

$patient = new Pool(numbered(), leakThresholdMs: 3_600_000);
$patient->with(fn () => usleep(50_000));
Lanepool\maintain();
var_dump(file_get_contents($log));
unlink($log);
?>
--EXPECT--
$handle = $pool->$method(...$arguments);
acquire still has 1
$handle = $pool->$method(...$arguments);
tryAcquire still has 1
$handle = $pool->$method(...$arguments);
acquireTimeout still has 1
$pool->with(fn () => report($log));
$pool->withTimeout(fn () => report($log), 100);
string(0) ""
