--TEST--
Swoole: the manual's example
--INI--
extension=swoole
--SKIPIF--
<?php
require __DIR__ . '/runtimes.inc';
skipWithout('SWOOLE');
require __DIR__ . '/../pdo/skipif.inc';
?>
--FILE--
<?php
require __DIR__ . '/runtimes.inc';
require __DIR__ . '/locks.inc';

onEach(function (PDO $plain): void {
    $plain->exec('CREATE TABLE guests (name VARCHAR(20))');
    [$dsn, $names] = [dsn(), range('a', 'z')];
    Swoole\Coroutine::set(['hook_flags' => allHooks()]);
    eval(example('INSERT INTO guests'));
    same($plain->query('SELECT name FROM guests ORDER BY name')->fetchAll(PDO::FETCH_COLUMN), $names);
}, SERVERS);
?>
--EXPECT--
done
