<?php

declare(strict_types=1);

namespace Lanepool\Soak;

use Fiber;
use FiberError;
use Lanepool\Examples\FiberLoop;
use stdClass;

/** The resources of one round, their faults, and the checks on each. */
final class Witness
{
    public bool $faults = true;
    public int $leases = 0;
    /** @var array<int, bool> whether each resource that exists is in use, by id */
    public array $busy = [];
    private int $made = 0;

    public function __construct(
        private readonly FiberLoop $loop,
        public readonly int $cap,
        public readonly bool $onHost,
    ) {
    }

    /** Now and then takes a while, or lets the other fibers run. It may be cancelled there. */
    public function dawdle(): void
    {
        $fate = $this->faults ? mt_rand(0, 99) : 99;
        if ($fate === 0) {
            usleep(mt_rand(0, 1000));
        } elseif ($fate < 50 && $fiber = Fiber::getCurrent()) {
            $this->loop->resume($fiber);
            try {
                $this->loop->suspend($fiber);
            } catch (FiberError) {
                // Not every place can switch fibers.
            }
        }
    }

    public function create(): object
    {
        Record::check(count($this->busy) < $this->cap, "over the cap of $this->cap");
        $resource = new stdClass();
        [$resource->id, $resource->process] = [++$this->made, getmypid()];
        $this->busy[$resource->id] = false;
        $this->onHost && Record::tell('made');
        try {
            return $this->succeeds() ? $resource : throw new Planned();
        } catch (Planned $failure) {
            $this->forget($resource);
            throw $failure;
        }
    }

    public function destroy(object $resource): void
    {
        $this->occupy($resource, 'destroyed twice, or while in use');
        try {
            $this->succeeds();
        } finally {
            $this->forget($resource);
        }
    }

    /** What a pool's tests do. */
    public function test(object $resource): bool
    {
        $this->occupy($resource, 'used twice at once, or after its end');
        try {
            return $this->succeeds();
        } finally {
            $this->busy[$resource->id] = false;
        }
    }

    /** What the holder of a lease does. */
    public function work(object $resource): void
    {
        $this->leases++;
        $this->test($resource);
    }

    private function occupy(object $resource, string $otherwise): void
    {
        Record::check($resource->process === getmypid(), "a fork child has its parent's resource");
        Record::check(($this->busy[$resource->id] ?? null) === false, "a resource is $otherwise");
        $this->busy[$resource->id] = true;
    }

    private function forget(object $resource): void
    {
        unset($this->busy[$resource->id]);
        $this->onHost && Record::tell('gone');
    }

    /** A callback's fate: it may be slow, fail or throw. */
    private function succeeds(): bool
    {
        $this->dawdle();
        $fate = $this->faults ? mt_rand(0, 39) : 39;
        return $fate === 0 ? throw new Planned() : $fate > 2;
    }
}
