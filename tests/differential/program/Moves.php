<?php

declare(strict_types=1);

namespace Lanepool\Tests\Differential;

use PDO;

/** Makes a move of each kind, from a dialect's entries and from the calls that every driver has. */
final class Moves
{
    /** In transaction mode these keep no connection. Any other kind is taken to pin. */
    private const BORROWING = ['write', 'error', 'misuse', 'attribute', 'notify', 'stale', 'storedId', 'warning'];
    /** Together these show all that an earlier borrower could have left. */
    private const PROBING = ['probe', 'lastId', 'rowCount', 'diagnostics'];
    private const RELEASING = ['release', 'releaseAll', 'free'];

    /** @var array<string, list<string|Step|list<string|Step>>> */
    private readonly array $entries;

    public function __construct(
        private readonly Dice $dice,
        private readonly Setup $setup,
        private readonly Dialect $dialect,
    ) {
        $this->entries = array_merge_recursive($dialect->entries($setup), $this->common());
    }

    /** @return list<string> */
    public function kinds(): array
    {
        return [...array_keys($this->entries), 'statement'];
    }

    public function make(Plan $task, string $kind): Move
    {
        $entry = $kind === 'statement' ? $this->statement() : $this->dice->pick($this->entries[$kind]);
        if ($kind === 'hidden' && $this->setup->isTransactionMode() && $this->dice->chance(60)) {
            $steps = $this->steps($task, [Step::call('beginTransaction'), ...is_array($entry) ? $entry : [$entry]]);
            return new Move($task, $kind, Effect::Guards, $steps);
        }
        return new Move($task, $kind, self::effect($kind), $this->steps($task, $entry));
    }

    /** @return list<Move> Every probe, in any order: some see only what the statement before them left. */
    public function probes(Plan $task): array
    {
        $moves = [];
        foreach (array_intersect_key($this->entries, array_flip(self::PROBING)) as $kind => $entries) {
            foreach ($entries as $entry) {
                $moves[] = new Move($task, $kind, Effect::Probes, $this->steps($task, $entry));
            }
        }
        return $this->dice->shuffle($moves);
    }

    private static function effect(string $kind): Effect
    {
        return match (true) {
            in_array($kind, self::BORROWING, true) => Effect::Borrows,
            in_array($kind, self::PROBING, true) => Effect::Probes,
            in_array($kind, self::RELEASING, true) => Effect::Releases,
            $kind === 'hidden' => Effect::Hides,
            default => Effect::Pins,
        };
    }

    /** @return array<string, list<string|Step|list<string|Step>>> */
    private function common(): array
    {
        [$begin, $commit, $rollBack] = array_map(Step::call(...), ['beginTransaction', 'commit', 'rollBack']);
        $pay = 'UPDATE accounts SET balance = balance + {n} WHERE id = {task}';
        $note = "INSERT INTO notes (body) VALUES ('{task}.{n}')";
        $attributes = [];
        $ofDriver = $this->setup->hasSpare ? $this->dialect->attributes() : [];
        foreach (Dialect::ATTRIBUTES + $ofDriver as $attribute => $values) {
            foreach ($values as $value) {
                $attributes[] = new Step('attribute', $attribute, $value);
            }
        }
        return [
            'probe' => [
                new Step('backend', $this->dialect->backendId()),
                [Step::call('inTransaction'), Step::call('quote', "it's \\ \xbf\x27 \xbf\x5c")],
                [Step::call('getAttribute', PDO::ATTR_ERRMODE), Step::call('getAttribute', PDO::ATTR_CASE)],
            ],
            'lastId' => [Step::call('lastInsertId')],
            // After an error of PDO's own, errorInfo() has the text of the driver's last error.
            'diagnostics' => [new Step('errorInfo'), Step::call('getAttribute', PDO::ATTR_CURSOR_NAME)],
            'write' => [$pay, $pay, $note, $note, [$note, Step::call('lastInsertId')]],
            'error' => ['SELECT {n} FROM', 'SELECT * FROM missing_{task}', "INSERT INTO names VALUES ('name {task}')"],
            'misuse' => [
                new Step('prepared', 'SELECT :a, :b', ['a' => 1, 'c' => 2]),
                new Step('prepared', 'SELECT ?, :b', [1]),
                Step::call('exec', ''),
                Step::call('setAttribute', PDO::ATTR_ERRMODE, 99),
            ],
            'transaction' => [
                $begin, [$begin, $pay], [$begin, $pay, $commit], [$begin, 'SELEC'], $commit, $commit, $rollBack,
                'BEGIN', ['BEGIN', $pay], 'COMMIT', 'ROLLBACK',
                [$begin, $pay, 'SAVEPOINT mark', $pay], 'ROLLBACK TO SAVEPOINT mark', 'RELEASE SAVEPOINT mark',
                ['BEGIN', 'SAVEPOINT mark', 'SELEC', 'ROLLBACK TO SAVEPOINT mark', $pay, 'RELEASE SAVEPOINT mark'],
            ],
            // A statement that the scanner does not know pins.
            'typo' => ['SELEC {n}'],
            'attribute' => $attributes,
            'stale' => [new Step('stale')],
            'release' => [new Step('release')],
            'releaseAll' => [new Step('releaseAll')],
            'free' => [new Step('free')],
        ] + $this->kills($pay);
    }

    /** @return array<string, list<Step|list<string|Step>>> */
    private function kills(string $write): array
    {
        if ($this->dialect->backendId() === null) {
            return [];
        }
        $kill = new Step('kill', $this->dialect->backendId());
        if (!$this->setup->isTransactionMode()) {
            return ['kill' => [$kill, [$kill, 'SELECT 1', 'SELECT 2']]];
        }
        // What follows a break depends on what the task had, so each entry first settles that.
        $doomed = [new Step('release'), Step::call('beginTransaction'), $write, $kill, $write];
        return ['kill' => [
            [$this->dialect->entries($this->setup)['setting'][0], $kill, 'SELECT 1', 'SELECT 2'],
            [new Step('release'), $kill, new Step('recover', 'query', 'SELECT 1'), 'SELECT 2'],
            [...$doomed, new Step('recover', 'rollBack'), 'SELECT 2'],
            [...$doomed, new Step('fails', 'commit'), new Step('release')],
        ]];
    }

    /** @return list<Step> A use of one of the two statements that a task may keep. */
    private function statement(): array
    {
        $name = $this->dice->pick(['a', 'a', 'b']);
        $call = fn (string $method, mixed ...$with): Step => new Step('statement', $name, $method, ...$with);
        $prepare = new Step('prepare', $name, ...$this->dice->pick($this->dialect->statements()));
        $execute = $call('execute', [$this->dice->between(0, 3)]);
        return $this->dice->pick([
            [$prepare], [$prepare, $execute], [$prepare, $execute], [$prepare, $execute, $call('fetch')],
            [$execute], [$execute, $call('rowCount')], [$call('fetch')], [$call('fetchAll')], [$call('closeCursor')],
            [$call('getColumnMeta', 0)], [$call('nextRowset')], [$call('execute', [1, 2])], [new Step('drop', $name)],
        ]);
    }

    /**
     * @param string|Step|list<string|Step> $entry
     * @return list<Step>
     */
    private function steps(Plan $task, string|Step|array $entry): array
    {
        $values = ['{task}' => $task->number, '{other}' => $this->dice->between(1, 5)];
        $values['{n}'] = $this->dice->between(1, 3);
        $fill = fn (mixed $it): mixed => is_string($it) ? strtr($it, $values) : $it;
        return array_map(
            fn (string|Step $it): Step => is_string($it)
                ? new Step($this->method($it), $fill($it))
                : new Step($it->operation, ...array_map($fill, $it->arguments)),
            is_array($entry) ? $entry : [$entry],
        );
    }

    private function method(string $sql): string
    {
        $givesRows = preg_match('/^(SELECT|SHOW|FETCH|EXECUTE|CALL|HANDLER|WITH)\b|RETURNING/', $sql);
        return $this->dice->pick($givesRows ? ['query', 'prepared'] : ['exec', 'exec', 'query', 'prepared']);
    }
}
