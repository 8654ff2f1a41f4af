<?php

declare(strict_types=1);

namespace Lanepool\Tests\Differential;

use AssertionError;
use PDOException;

/** One run of a program, and its transcript. */
final class Execution
{
    /** @var array<string, mixed> What each step gave, by its label, and lastly the tables. */
    public array $transcript = [];
    /** @var list<string> The labels of the steps that transaction mode refused. */
    public array $refused = [];

    /** @var array<int, int> How many steps each task has taken in its present session. */
    private array $steps = [];
    /** @var array<int, object> Stands for each task's present session. */
    private array $sessions = [];

    /** @param list<string> $skipped The labels of steps to treat as refused without running them. */
    public function __construct(
        private readonly Program $program,
        private readonly Server $server,
        private readonly Runner $runner,
        private readonly int $patienceMs,
        private readonly ?Reuse $reuse = null,
        private readonly array $skipped = [],
    ) {
        $server->restore();
        $label = 'tables';
        try {
            foreach ($program->moves as $position => $move) {
                $label = "$position.0";
                $this->begin($move, $label);
                foreach ($move->steps as $index => $step) {
                    $label = "$position.$index";
                    $this->step($move->task, $step, $label);
                }
            }
            $label = 'tables';
            $this->transcript[$label] = $server->contents();
            // This fails if a session has kept a lock on a table.
            $server->restore();
        } catch (AssertionError | PDOException $failure) {
            $this->transcript[$label] = ['abandoned' => $failure->getMessage()];
        }
    }

    private function begin(Move $move, string $label): void
    {
        $task = $move->task;
        if ($move->effect === Effect::KillsIdle) {
            $this->server->kill();
            return;
        }
        if (!isset($this->steps[$task->number])) {
            $this->runner->start($task);
            $this->renew($task);
        }
        if ($move->effect === Effect::Ends) {
            $this->runner->end($task);
            $this->awaitRelease($task);
            $this->transcript[$label] = 'ended';
            unset($this->steps[$task->number]);
        }
    }

    private function step(Plan $task, Step $step, string $label): void
    {
        $outcome = in_array($label, $this->skipped, true) ? null : $this->runner->step($task, $step);
        if ($outcome === null || $this->isRefusal($step, $outcome)) {
            // Only execute() is refused, and freeing any MySQL statement drops the connection's unread results.
            if ($outcome === null && $step->operation === 'prepared') {
                $this->runner->step($task, new Step('fails', 'prepare', $step->arguments[0]));
            }
            // A refusal may abort a PostgreSQL transaction, so both runs make sure of that.
            if ($this->server instanceof PostgresServer) {
                $this->runner->step($task, new Step('fails', 'exec', 'SELECT 1 / 0'));
            }
            // The contract leaves the error code after a refusal open.
            $this->runner->step($task, new Step('clear'));
            $this->refused[] = $label;
            $this->transcript[$label] = 'refused';
            return;
        }
        if ($this->program->setup->isTransactionMode() && $step->readsRecentWork()) {
            $this->reuse?->noteAnswer();
        }
        $this->transcript[$label] = Normaliser::apply($outcome, $step, $this->program->setup);
        $backend = $outcome['value']['backend'] ?? null;
        if ($backend !== null && $this->server->hasSessions()) {
            $this->reuse?->noteBackend($backend, $this->sessions[$task->number], $this->runner->pid($task));
        } elseif ($backend !== null && $this->steps[$task->number] === 0) {
            $this->reuse?->noteLoan($outcome['value']['wasOpen']);
        }
        $this->steps[$task->number]++;
        if ($backend !== null && $step->operation === 'kill') {
            $this->server->kill($backend);
            $this->awaitRelease($task);
        } elseif ($step->endsSession()) {
            $this->renew($task);
            $this->awaitRelease($task);
        }
    }

    /** @param array<string, mixed> $outcome */
    private function isRefusal(Step $step, array $outcome): bool
    {
        [$class, , $message] = $outcome['thrown'] ?? [null, null, ''];
        return $this->program->setup->isTransactionMode() && $step->readsRecentWork()
            && $class === PDOException::class && str_contains($message, 'Mode::Transaction');
    }

    private function renew(Plan $task): void
    {
        $this->steps[$task->number] = 0;
        $this->sessions[$task->number] = (object) [];
    }

    /** The server ends a session, or resets it, some time after the client has asked. */
    private function awaitRelease(Plan $task): void
    {
        if (!$this->server->awaitRelease($task->number, $this->patienceMs)) {
            throw new AssertionError("the server still has a lock or a transaction of task $task->number");
        }
    }
}
