<?php

/** @generate-class-entries */

namespace Async;

class AsyncException extends \Exception
{
}

class PoolException extends AsyncException
{
}

class ServiceUnavailableException extends AsyncException
{
}

class TimeoutException extends \Exception
{
}

enum CircuitBreakerState
{
    case ACTIVE;
    case INACTIVE;
    case RECOVERING;
}

interface CircuitBreaker
{
    public function getState(): CircuitBreakerState;

    public function activate(): void;

    public function deactivate(): void;

    public function recover(): void;
}

interface CircuitBreakerStrategy
{
    public function reportSuccess(mixed $source): void;

    public function reportFailure(mixed $source, \Throwable $error): void;

    public function shouldRecover(): bool;
}
