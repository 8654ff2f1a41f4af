<?php

declare(strict_types=1);

namespace Lanepool\Tests\Differential;

/** Puts tasks into hosts: all as fibers of one process, each as a request, or each worker's into a process. */
final class Runner
{
    /** @var array<int, Link> By worker. */
    private array $links = [];

    /**
     * @param string $style "fibers", "fpm" or "processes".
     * @param array<string, int> $ini The settings of the FPM workers.
     */
    public function __construct(
        private readonly Launcher $launcher,
        private readonly Source $source,
        private readonly string $style,
        private readonly array $ini = [],
    ) {
    }

    public function start(Plan $task): void
    {
        $task = $this->adapt($task);
        $this->links[$task->worker] ??= $this->style === 'fpm'
            ? $this->launcher->request($this->source, $task->worker, $this->ini)
            : $this->launcher->process($this->source);
        $this->links[$task->worker]->call('start', $task);
    }

    /** @return array<string, mixed> */
    public function step(Plan $task, Step $step): array
    {
        return $this->links[$this->adapt($task)->worker]->call('step', $task->number, $step);
    }

    public function pid(Plan $task): int
    {
        return $this->links[$this->adapt($task)->worker]->pid;
    }

    public function end(Plan $task): void
    {
        $task = $this->adapt($task);
        $link = $this->links[$task->worker];
        if ($task->endsProcess()) {
            $link->finish($task);
        } else {
            $link->call('end', $task);
            if ($this->style !== 'fpm') {
                return;
            }
            $link->finish(null);
        }
        unset($this->links[$task->worker]);
    }

    /** Ends every host, and with them the pool. The next task gets a new one. */
    public function stop(): void
    {
        array_map(fn (Link $link) => $link->kill(), $this->links);
        $this->links = [];
        if ($this->style === 'fpm') {
            $this->launcher->replaceWorkers();
        }
    }

    private function adapt(Plan $task): Plan
    {
        // A request usually works in its main flow, so only some of its tasks stay fibers.
        $isMainFlow = $this->style === 'fpm' && $task->ending !== Ending::Destroy && $task->number % 3 !== 0;
        return match (true) {
            $this->style === 'fibers' => $task->asFiber(),
            $isMainFlow => new Plan($task->number, $task->worker, false, $task->keepsStatements, $task->ending),
            default => $task,
        };
    }
}
