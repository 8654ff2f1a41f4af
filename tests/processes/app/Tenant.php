<?php

declare(strict_types=1);

namespace Lanepool\Tests;

use Lanepool\Scope;
use OxPHP\Shared\Pool;
use PDO;

/** What a worker or a request makes: a pool of host scope, with a record of its callbacks. */
final class Tenant
{
    public const NAME = 'app/db';

    public readonly Pool $pool;
    /** @var object{made: int, destroyed: int, permitAt: float} The last is when the factory last began. */
    public readonly object $record;
    private readonly ?Census $census;

    /**
     * @param array<string, mixed>|null $account Without one, a resource is a Token.
     * @param string|null $census Counts each Token. A connection can outlive its permit, by being
     *     revoked, so there it counts leases.
     */
    public function __construct(
        int $maxSize,
        ?array $account = null,
        ?string $census = null,
        int $idleTimeoutMs = 0,
        private readonly string $query = 'SELECT 1',
    ) {
        $this->census = $census = $census === null ? null : new Census($census);
        $this->record = $record = (object) ['made' => 0, 'destroyed' => 0, 'permitAt' => 0.0];
        $this->pool = new Pool(
            factory: static function () use ($account, $census, $record): object {
                $record->permitAt = Clock::ms();
                $record->made++;
                return $account ? new PDO(...$account) : new Token($census);
            },
            destroy: static fn () => $record->destroyed++,
            maxSize: $maxSize,
            idleTimeoutMs: $idleTimeoutMs,
            name: self::NAME,
            scope: Scope::Host,
        );
    }

    /** Runs the query on a connection, and returns its answer. */
    public function use(object $resource): mixed
    {
        if (!$resource instanceof PDO) {
            return null;
        }
        $this->census?->enter();
        $answer = $resource->query($this->query)->fetchColumn();
        $this->census?->leave();
        return $answer;
    }
}
