<?php

declare(strict_types=1);

namespace Lanepool\Tests\Differential;

use Closure;
use Fiber;
use Lanepool\Examples\FiberLoop;

/** A fiber that does one step at a time. If a step suspends for its server, the loop runs until it has ended. */
final class SteppedFiber
{
    private readonly Fiber $fiber;
    /** The fiber has this and not the whole object, so that dropping the object destroys the fiber. */
    private readonly object $state;

    public function __construct(private readonly FiberLoop $loop, Closure $run, Closure $finish)
    {
        $this->state = $state = (object) ['isDone' => false, 'isAwaited' => false, 'result' => null];
        $this->fiber = new Fiber(static function () use ($loop, $state, $run, $finish): void {
            while ($step = Fiber::suspend()) {
                [$state->result, $state->isDone] = [$run($step), true];
                $state->isAwaited && $loop->resume($loop);
            }
            $state->isDone = true;
            $finish();
        });
        $this->fiber->start();
    }

    /** @return array<string, mixed>|null The step's outcome. With no step the fiber ends. */
    public function resume(?Step $step): ?array
    {
        $this->state->isDone = $this->state->isAwaited = false;
        $this->fiber->resume($step);
        if (!$this->state->isDone) {
            $this->state->isAwaited = true;
            $this->loop->suspend($this->loop);
        }
        return $this->state->result;
    }
}
