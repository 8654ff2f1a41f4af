<?php

declare(strict_types=1);

namespace Lanepool\Tests;

// Transaction mode keeps a connection after a write, for its last id, but not from another process that waits.

$tests = [];
foreach (['revoked' => false, 'shared' => true] as $name => $shares) {
    $test = function (Sandbox $box, Database $db) use ($shares): string {
        $table = $db->table('n INT, id SERIAL');
        $db instanceof Postgres && $db->exec("GRANT ALL ON {$table}_id_seq TO PUBLIC");
        $site = Sharer::site($db->account(3), ['MODE' => 'Transaction', 'SHARE' => $shares]);
        [$sleeper, $waiter] = [new Sharer($box, $db, $site), new Sharer($box, $db, $site)];
        $insert = ['exec', "INSERT INTO $table (n) VALUES (0)"];
        $read = $db instanceof Postgres ? 'SELECT lastval()' : 'SELECT LAST_INSERT_ID()';
        Check::same([1], $sleeper->run($insert, $read), 'the last id');

        for ($times = []; count($times) < 5;) {
            $sleeper->hold($insert);
            $start = Clock::ms();
            $waiter->hold(['call', 'beginTransaction']);
            $times[] = Clock::ms() - $start;
            $waiter->run($insert, ['call', 'commit']);
            [[$sqlstate, , $text]] = $sleeper->run(['errorOf', $read]);
            Check::same('55000', $sqlstate, 'the SQLSTATE');
            Check::contains('Mode::Transaction', $text);
        }
        return Check::within(300, $times, 'a wait and a connect');
    };
    $tests += Database::each("a sleeping writer lets a waiter in, with $name connections", $test);
}
return $tests;
