<?php

/** @generate-class-entries */

namespace OxPHP\Async;

class AsyncException extends \Exception
{
}

namespace OxPHP\Shared;

class OperationTimeoutException extends \OxPHP\Async\AsyncException
{
}

class DeadlockException extends \OxPHP\Async\AsyncException
{
}

class SharedException extends \Exception
{
}

class TypeException extends SharedException
{
}

class StaleHandleException extends SharedException
{
}

class UninitializedException extends SharedException
{
}

class ClosedException extends SharedException
{
}

class CapacityException extends SharedException
{
}
