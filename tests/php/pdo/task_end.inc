<?php

declare(strict_types=1);

/** Tasks of a loop queue for one connection, and each abandons a transaction and a setting. */
function abandonOnTheLoop(PDO $plain): void
{
    $db = pooled(max: 1, init_sql: set(70));
    $finished = 0;
    foreach ([true, true, false, false, true] as $pauses) {
        spawn(function () use ($db, $pauses, &$finished): void {
            same([$db->inTransaction(), $db->errorCode(), values($db), setting($db)], [false, null, [], 70]);
            $db->exec(set(71));
            $db->beginTransaction();
            insert($db, 'abandoned');
            $pauses && pause();
            same(values($db), ['abandoned']);
            $finished++;
        });
    }
    run();
    same([$finished, busy($db), values($plain)], [5, 0, []]);

    // Revolt runs these in one fiber.
    spawn(fn () => [$db->beginTransaction(), insert($db, 'abandoned')]);
    spawn(fn () => [insert($db, 'kept')]);
    run();
    same([busy($db), values($plain)], [0, ['kept']]);
}
