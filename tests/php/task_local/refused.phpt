--TEST--
Only ordinary, writable properties can be task-local
--FILE--
<?php
use TaskLocal\{Counter, Loud};

require __DIR__ . '/local.inc';

use function Lanepool\makeTaskLocal;

$object = new class {
    public static int $static = 0;
    public readonly int $readonly;
    public int $unset;
    public int $number = 0;
    private int $hidden = 0;
};
foreach ([['missing' => 0], ['hidden' => 0], ['readonly' => 0], [0], ['number' => '1']] as $initial) {
    attempt(fn () => makeTaskLocal($object, $initial));
}
foreach ([['static'], [1], ['unset'], ['number']] as $inherited) {
    attempt(fn () => makeTaskLocal($object, ['number' => 0], $inherited));
}
attempt(fn () => makeTaskLocal(new ArrayObject(), []));
var_dump(makeTaskLocal($object, ['number' => 1]), makeTaskLocal($object, ['number' => 2]), $object->number);
Counter::start(fn () => var_dump($object->number));
?>
--EXPECTF--
ValueError: %s #2 ($initial) must name declared properties that the caller can write
ValueError: %s #2 ($initial) must name declared properties that the caller can write
ValueError: %s #2 ($initial) must name declared properties that the caller can write
ValueError: %s #2 ($initial) must name declared properties that the caller can write
TypeError: Cannot assign string to property class@anonymous::$number of type int
ValueError: %s #3 ($inherited) must name declared properties that the caller can write
ValueError: %s #3 ($inherited) must name declared properties that the caller can write
ValueError: %s #3 ($inherited) must not name $unset, which has no value
ValueError: %s #3 ($inherited) must not name $number again
ValueError: %s #1 ($object) must be an ordinary object of a class written in PHP
bool(true)
bool(false)
int(0)
int(1)
