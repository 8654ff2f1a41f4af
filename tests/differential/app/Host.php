<?php

declare(strict_types=1);

namespace Lanepool\Tests\Differential;

use DomainException;
use Fiber;
use Lanepool\Examples\FiberLoop;

use function Lanepool\setScheduler;

/** A process or a request that runs tasks, one step at a time as the harness sends them. */
final class Host
{
    /** Keeps the objects until PHP shuts down, as an application's container does. */
    private static self $current;

    /** @var array<int, Task> */
    private array $tasks = [];
    /** @var array<int, SteppedFiber> */
    private array $fibers = [];
    private readonly FiberLoop $loop;

    private function __construct(private readonly Source $source)
    {
        $this->loop = new FiberLoop();
        $source->hasLoop() && setScheduler($this->loop);
    }

    public static function serve(string $address): void
    {
        $channel = new Channel(stream_socket_client($address), -1);
        $channel->send([getmypid()]);
        self::$current = $host = new self($channel->receive()[0]);
        while ([$command, $subject, $step] = $channel->receive()) {
            if ($command === 'quit') {
                return;
            }
            $reply = match ($command) {
                'start' => $host->start($subject),
                'step' => $host->step($subject, $step),
                'end' => $host->end($subject),
            };
            if ($command === 'end' && $subject->endsProcess()) {
                return;
            }
            $channel->send([$reply]);
        }
    }

    private function start(Plan $plan): void
    {
        $this->tasks[$plan->number] = $task = new Task($this->source, $plan->keepsStatements);
        $this->source->enter();
        if ($plan->isFiber) {
            $finish = static fn () => self::finish($task, $plan->ending);
            $this->fibers[$plan->number] = new SteppedFiber($this->loop, $task->run(...), $finish);
        }
    }

    /** @return array<string, mixed> */
    private function step(int $number, Step $step): array
    {
        $task = $this->tasks[$number];
        // Aligning may need a permit, and a task may release while none is free.
        if (!$step->endsSession()) {
            $this->source->align($task->attributes);
        }
        return isset($this->fibers[$number]) ? $this->fibers[$number]->resume($step) : $task->run($step);
    }

    private function end(Plan $plan): void
    {
        [$task, $fiber] = [$this->tasks[$plan->number], $this->fibers[$plan->number] ?? null];
        if (!$plan->endsProcess()) {
            $task->leave();
            unset($this->tasks[$plan->number], $this->fibers[$plan->number]);
        }
        if (!$fiber) {
            self::finish($task, $plan->ending);
        } elseif ($plan->ending !== Ending::Destroy) {
            try {
                $fiber->resume(null);
            } catch (DomainException) {
                // That was the task's own way to end.
            }
        }
        $this->source->leave();
    }

    private static function finish(Task $task, Ending $ending): void
    {
        if ($ending === Ending::Fatal || ($ending === Ending::Throw && !Fiber::getCurrent())) {
            // The log is for errors that nobody planned.
            error_reporting(0);
        }
        match ($ending) {
            Ending::Return => null,
            Ending::Throw => throw new DomainException(),
            Ending::Release => $task->release(),
            Ending::Exit => exit(),
            Ending::Fatal => str_repeat('x', PHP_INT_MAX >> 1),
            Ending::Sigkill => posix_kill(getmypid(), 9),
        };
    }
}
