--TEST--
The extension declares the classes and the exception tree
--FILE--
<?php
foreach ((new ReflectionExtension('lanepool'))->getClasses() as $name => $class) {
    echo $class->isFinal() ? 'final ' : '', implode(' < ', [$name, ...class_parents($name)]), "\n";
}
echo implode(', ', class_implements(Async\Pool::class)), "\n";
?>
--EXPECT--
final Lanepool\Scope
Lanepool\Scheduler
final Lanepool\LoopCallbacks
final Lanepool\SwooleTask
OxPHP\Async\AsyncException < Exception
OxPHP\Shared\SharedException < Exception
OxPHP\Shared\OperationTimeoutException < OxPHP\Async\AsyncException < Exception
OxPHP\Shared\DeadlockException < OxPHP\Async\AsyncException < Exception
OxPHP\Shared\TypeException < OxPHP\Shared\SharedException < Exception
OxPHP\Shared\StaleHandleException < OxPHP\Shared\SharedException < Exception
OxPHP\Shared\UninitializedException < OxPHP\Shared\SharedException < Exception
OxPHP\Shared\ClosedException < OxPHP\Shared\SharedException < Exception
OxPHP\Shared\CapacityException < OxPHP\Shared\SharedException < Exception
final OxPHP\Shared\Pool\Stats
OxPHP\Shared\Pool\Handle
OxPHP\Shared\Shareable
final OxPHP\Shared\Pool
final OxPHP\Shared\Registry
Async\AsyncException < Exception
Async\PoolException < Async\AsyncException < Exception
Async\ServiceUnavailableException < Async\AsyncException < Exception
Async\TimeoutException < Exception
final Async\CircuitBreakerState
Async\CircuitBreaker
Async\CircuitBreakerStrategy
final Async\Pool
final Lanepool\ThresholdStrategy
final Lanepool\TaskEnd
final Lanepool\PDO < PDO
final Lanepool\Mode
Countable, Async\CircuitBreaker
