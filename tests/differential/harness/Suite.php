<?php

declare(strict_types=1);

namespace Lanepool\Tests\Differential;

use Lanepool\Tests\Sandbox;
use Lanepool\Tests\Skipped;

/** Runs one shard's rounds. The databases take turns by the round, and so do the modes. */
final class Suite
{
    private readonly Sandbox $box;
    private readonly Launcher $launcher;
    private readonly Report $report;
    /** @var array<string, Server> */
    private array $servers = [];
    /** @var list<string> */
    private array $runners;

    public function __construct(private readonly Options $options, private readonly int $shard, string $folder)
    {
        $this->box = new Sandbox();
        $this->launcher = new Launcher($this->box);
        $this->report = new Report($options->shown);
        $this->runners = $options->runners;
        if (!getenv('PHP_FPM') && array_intersect(['fpm', 'auto_pool'], $this->runners)) {
            $this->report->skip('fpm', 'php-fpm was not found: set PHP_FPM');
            $this->runners = array_values(array_diff($this->runners, ['fpm', 'auto_pool']));
        }
        foreach ($options->databases as $name) {
            try {
                $this->servers[$name] = match ($name) {
                    'pgsql' => new PostgresServer(),
                    'mysql' => new MysqlServer(),
                    'sqlite' => new SqliteServer("$folder/$shard", $this->box->user),
                };
            } catch (Skipped $reason) {
                $this->report->skip($name, $reason->getMessage());
            }
        }
    }

    public function run(): bool
    {
        $rounds = [];
        for ($count = 0; $count < $this->options->programs && $this->servers && $this->runners; $count++) {
            $number = $this->options->first + $count;
            $rounds[intdiv($number, Round::LENGTH)][] = $number;
        }
        $cycle = count($this->servers) * count($this->options->modes);
        foreach ($rounds as $round => $numbers) {
            if (intdiv($round, $cycle) % $this->options->shards === $this->shard) {
                $this->runRound($round, $numbers);
            }
        }
        $errors = $this->box->errors();
        $this->box->close();
        return $this->report->finish($errors);
    }

    /** @param list<int> $numbers */
    private function runRound(int $index, array $numbers): void
    {
        $options = $this->options;
        $database = array_keys($this->servers)[$index % count($this->servers)];
        $mode = $options->modes[intdiv($index, count($this->servers)) % count($options->modes)];
        $server = $this->servers[$database];
        $setup = Setup::choose(new Dice($options->seed, 'round', $index), $server, $mode);
        $round = new Round($this->launcher, $server, $setup, $options->patienceMs);
        $history = new Program($setup, []);
        try {
            foreach ($numbers as $number) {
                $dice = new Dice($options->seed, 'program', $number);
                $program = (new Generator($dice, $setup, $server->dialect, $options->omitted))->program();
                $history = $history->followedBy($program);
                [$runner, $difference] = $this->runProgram($round, $program, "$database $server->version");
                if ($difference && $this->report->differ("$database, $mode mode", $difference)) {
                    $alone = $round->reproduce($program, $runner);
                    $shrunk = $alone ?? $round->reproduce($history, $runner);
                    [$first, $runners] = $alone ? [$number, [$runner]] : [$numbers[0], $this->runners];
                    $command = $options->command($first, $number, $database, $mode, $runners);
                    $title = $shrunk ? 'Shrunk' : 'It did not differ again. In full';
                    echo "FAILED: program $number, as $runner. To repeat it:\n  $command\n  $title:\n"
                        . ($shrunk ?? $difference);
                }
            }
        } finally {
            $round->stop();
            $this->report->endRound();
        }
    }

    /** @return array{?string, ?Difference} The first runner that shows a difference, and that difference. */
    private function runProgram(Round $round, Program $program, string $database): array
    {
        $this->report->count();
        $hasAutoPool = !$program->setup->isTransactionMode() && !$program->setup->isSqlite();
        foreach (array_diff($this->runners, $hasAutoPool ? [] : ['auto_pool']) as $runner) {
            if ($difference = $round->compare($program, $runner, $this->report->reuse($database, $runner))) {
                return [$runner, $difference];
            }
        }
        return [null, null];
    }
}
