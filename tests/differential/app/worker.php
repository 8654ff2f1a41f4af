<?php

declare(strict_types=1);

namespace Lanepool\Tests\Differential;

// Forks the processes of the command line, which is much cheaper than starting PHP for each. It has no
// pool itself, so a child inherits none.

require __DIR__ . '/../autoload.php';

foreach ([...glob(__DIR__ . '/[A-Z]*.php'), ...glob(__DIR__ . '/../program/*.php')] as $file) {
    class_exists(__NAMESPACE__ . '\\' . basename($file, '.php'));
}
while ($line = fgets(STDIN)) {
    [$command, $argument] = json_decode($line);
    if ($command === 'reap') {
        pcntl_waitpid($argument, $status);
        $value = pcntl_wifsignaled($status) ? pcntl_wtermsig($status) : 0;
    } elseif (($value = pcntl_fork()) === 0) {
        Host::serve($argument);
        return;
    }
    echo json_encode(['value' => $value]), "\n";
}
