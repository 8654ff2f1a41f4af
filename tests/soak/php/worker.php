<?php

// A PHP worker of the soak. ../src/main.rs starts it, and ../src/record.rs has what it prints.
//
//   php worker.php survivor|victim SEED FOLDER

declare(strict_types=1);

namespace Lanepool\Soak;

use Lanepool\Examples\FiberLoop;
use Throwable;

require __DIR__ . '/../../../ffi/php/examples/FiberLoop.php';
foreach (['Planned', 'Record', 'Witness', 'Subject', 'SharedSubject', 'AsyncSubject', 'Round'] as $class) {
    require __DIR__ . "/$class.php";
}

[, $role, $seed, $folder] = $argv;
mt_srand((int) $seed);
putenv("LANEPOOL_DIR=$folder");
// The pools log each planned failure.
ini_set('error_log', '/dev/null');
ini_set('display_errors', '1');
set_error_handler(fn (int $level, string $text) => Record::check(!(error_reporting() & $level), $text));
set_exception_handler(fn (Throwable $error) => Record::check(false, (string) $error));

$loop = new FiberLoop();
\Lanepool\setScheduler($loop);
for ($onHost = true;; $onHost = $role === 'victim' || !$onHost) {
    $leases = (new Round($loop, $onHost))->play();
    gc_collect_cycles();
    preg_match('/VmRSS:\s*(\d+)/', file_get_contents('/proc/self/status'), $resident);
    $files = count(scandir('/proc/self/fd'));
    Record::tell(sprintf('rest %d %d %d %d', $leases, memory_get_usage(), $resident[1], $files));
}
