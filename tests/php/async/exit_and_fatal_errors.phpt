--TEST--
After exit or a fatal error in each callback, the rest of the pool works and the budget returns
--EXTENSIONS--
pcntl
--FILE--
<?php
use Async\Pool;
use Lanepool\Scope;

require __DIR__ . '/../helpers.inc';
require __DIR__ . '/async.inc';

function run(string $where, callable $end): void
{
    $armed = $where === 'constructor';
    $hook = function (string $name) use ($where, $end, &$armed): Closure {
        return function () use ($name, $where, $end, &$armed): bool {
            if ($armed && $name === ($where === 'constructor' ? 'factory' : $where)) {
                $armed = false;
                $end();
            }
            return !($armed && $name === 'beforeRelease' && $where === 'destructor');
        };
    };
    $hooks = array_map($hook, ['factory', 'destructor', 'healthcheck', 'beforeAcquire', 'beforeRelease']);
    $interval = $where === 'healthcheck' ? 5 : 0;
    $pool = new Pool(...$hooks, min: 1, max: 3, healthcheckInterval: $interval, name: 'async-end', scope: Scope::Host);
    $pool->setCircuitBreakerStrategy(new class ($hook('strategy')) implements Async\CircuitBreakerStrategy {
        public function __construct(private Closure $hook)
        {
        }

        public function reportSuccess(mixed $source): void
        {
            ($this->hook)();
        }

        public function reportFailure(mixed $source, Throwable $error): void
        {
        }

        public function shouldRecover(): bool
        {
            return false;
        }
    });
    register_shutdown_function(fn () => print(count(takeAll($pool)) . ' free, '));
    $armed = true;
    match ($where) {
        'factory' => [$pool->release($pool->acquire()), takeAll($pool)],
        'healthcheck' => eventually(fn () => $pool->isClosed()),
        default => $pool->release($pool->acquire()),
    };
    echo 'not reached, ';
}

foreach (['exit' => fn () => exit(3), 'fatal' => fatal(...)] as $how => $end) {
    foreach (['constructor', 'factory', 'destructor', 'healthcheck', 'beforeAcquire', 'beforeRelease', 'strategy'] as $where) {
        echo "$how in $where: ";
        if (($child = pcntl_fork()) === 0) {
            ini_set('display_errors', '0');
            run($where, $end);
            exit;
        }
        pcntl_waitpid($child, $status);
        $after = count(takeAll(new Pool(counting(), max: 3, name: 'async-end', scope: Scope::Host)));
        echo 'status ', pcntl_wifexited($status) ? pcntl_wexitstatus($status) : 'killed', ", then $after\n";
    }
}
?>
--EXPECT--
exit in constructor: status 3, then 3
exit in factory: 2 free, status 3, then 3
exit in destructor: 3 free, status 3, then 3
exit in healthcheck: 3 free, status 3, then 3
exit in beforeAcquire: 3 free, status 3, then 3
exit in beforeRelease: 3 free, status 3, then 3
exit in strategy: 3 free, status 3, then 3
fatal in constructor: status 255, then 3
fatal in factory: 2 free, status 255, then 3
fatal in destructor: 2 free, status 255, then 3
fatal in healthcheck: 2 free, status 255, then 3
fatal in beforeAcquire: 2 free, status 255, then 3
fatal in beforeRelease: 2 free, status 255, then 3
fatal in strategy: 2 free, status 255, then 3
