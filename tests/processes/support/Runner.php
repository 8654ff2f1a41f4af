<?php

declare(strict_types=1);

namespace Lanepool\Tests;

use ErrorException;
use Throwable;

/** Runs each test in a sandbox of its own, and prints a line for it. */
final class Runner
{
    /** @param list<string> $filters A test runs if its name contains one, or there are none. */
    public function __construct(private readonly array $filters)
    {
    }

    /** @param list<string> $files */
    public function run(array $files): bool
    {
        set_error_handler(function (int $level, string $message, string $file, int $line): bool {
            return error_reporting() & $level ? throw new ErrorException($message, 0, $level, $file, $line) : true;
        });
        // An exit runs the destructors, which end the processes.
        pcntl_async_signals(true);
        foreach ([SIGINT, SIGTERM, SIGHUP] as $signal) {
            pcntl_signal($signal, fn () => exit(1));
        }
        $seed = (int) (getenv('SEED') ?: random_int(1, 999_999));
        echo "SEED=$seed\n";

        $counts = ['passed' => 0, 'SKIPPED' => 0, 'FAILED' => 0];
        foreach ($files as $file) {
            foreach (require $file as $name => $test) {
                $name = basename($file, '.php') . ": $name";
                if (!$this->filters || array_filter($this->filters, fn (string $it) => str_contains($name, $it))) {
                    mt_srand($seed);
                    $counts[$this->runOne($name, $test)]++;
                }
            }
        }
        vprintf("processes: %d passed, %d skipped, %d failed\n", $counts);
        return $counts['FAILED'] === 0 && array_sum($counts) > 0;
    }

    private function runOne(string $name, callable $test): string
    {
        $start = Clock::ms();
        $sandbox = new Sandbox();
        try {
            [$result, $note] = ['passed', $test($sandbox)];
            Check::same('', $sandbox->errors(), "the workers' error log");
        } catch (Skipped $reason) {
            [$result, $note] = ['SKIPPED', $reason->getMessage()];
        } catch (Throwable $failure) {
            [$result, $note] = ['FAILED', "$failure\n" . $sandbox->errors()];
        }
        $sandbox->close();
        printf("%-7s %s (%.1f s)\n%s", $result, $name, (Clock::ms() - $start) / 1000, $note ? "        $note\n" : '');
        return $result;
    }
}
