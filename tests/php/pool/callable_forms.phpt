--TEST--
Callbacks may be any callable, and keep their object alive
--FILE--
<?php
use OxPHP\Shared\Pool;

require __DIR__ . '/../helpers.inc';

class Owner
{
    public function pool(): Pool
    {
        return new Pool([$this, 'make'], 'Owner::drop');
    }

    private function make(): object
    {
        return (object) ['id' => 'private'];
    }

    private function drop(object $resource): void
    {
        echo "drop {$resource->id}\n";
    }
}

class Magic
{
    public function __call(string $name, array $arguments): object
    {
        echo "__call $name\n";
        return new stdClass();
    }

    public function __invoke(object $resource): string
    {
        return "__invoke\n";
    }
}

$pool = (new Owner())->pool();
echo $pool->with(new Magic());
echo $pool->with('get_class'), "\n";
echo $pool->with(get_class(...)), "\n";
echo $pool->with(Closure::bind(fn () => $this::class . "\n", new Magic()));
echo $pool->with(Closure::bind(static fn () => static::class . "\n", null, Owner::class));
$pool->with((new Magic())->firstClass(...));
attempt(fn () => $pool->with(new stdClass()));
unset($pool);

$pool = new Pool([new Magic(), 'make'], [new Magic(), 'drop'], 2);
echo capacity($pool), "\n";
$pool->with([new Magic(), 'body']);
$pool->close();
attempt(fn () => $pool->with([new Magic(), 'never']));

$shared = new stdClass();
$pool = new Pool(function &() use ($shared) { return $shared; }, maxSize: 2);
echo capacity($pool), "\n";
?>
--EXPECTF--
__invoke
stdClass
stdClass
Magic
Owner
__call firstClass
TypeError: %swith(): Argument #1 ($body) must be a valid callback, %s
drop private
__call make
__call make
2
__call body
__call drop
__call drop
OxPHP\Shared\ClosedException: Pool #%d is closed
2
