<?php

declare(strict_types=1);

namespace Lanepool\Tests;

use Closure;
use Exception;
use Fiber;

/** Random steps for several fibers, which must give the same results however the fibers are connected. */
final class Program
{
    private const FIBERS = 3;
    private const STEPS = 120;

    /** @var list<array{int, string}> A fiber and an action. After 'end' a new fiber takes that one's place. */
    private array $steps = [];

    /** @param array<string, Closure(object, string): mixed> $actions Each gets a connection and a unique name. */
    public function __construct(private readonly array $actions)
    {
        $names = [...array_keys($actions), 'end'];
        for ($i = 0; $i < self::STEPS; $i++) {
            $this->steps[] = [mt_rand(1, self::FIBERS), $names[array_rand($names)]];
        }
    }

    /**
     * @param Closure(): object $plain Makes a plain connection, for one fiber.
     * @param Closure(object): void $close Closes one.
     */
    public function compare(Backend $backend, Closure $plain, Closure $close, object $shared): void
    {
        $expected = $this->run($backend, $plain, $close);
        $actual = $this->run($backend, fn (): object => $shared, fn () => null);
        foreach ($expected as $step => $result) {
            Check::same($result, $actual[$step], "step $step of " . json_encode(array_slice($expected, 0, $step)));
        }
    }

    /** @return list<mixed> */
    private function run(Backend $backend, Closure $open, Closure $close): array
    {
        $backend->admin->exec('TRUNCATE TABLE items');
        $body = function () use ($open, $close, &$results): void {
            $db = $open();
            while ([$action, $name] = Fiber::suspend()) {
                try {
                    $results[] = [$name, $action, $this->actions[$action]($db, $name)];
                } catch (Exception $failure) {
                    $results[] = [$name, $action, $failure::class];
                }
            }
            $close($db);
        };
        $fibers = $results = [];
        foreach ($this->steps as $number => [$fiber, $action]) {
            $fibers[$fiber] ??= Frameworks::start($body);
            $fibers[$fiber]->resume($action === 'end' ? null : [$action, "$fiber-$number"]);
            $fibers = array_filter($fibers, fn (Fiber $it): bool => $it->isSuspended());
        }
        array_map(fn (Fiber $it) => $it->resume(), $fibers);
        return [...$results, $backend->names()];
    }
}
