<?php

declare(strict_types=1);

namespace Lanepool\Tests;

// Checks that a good login's connection moves, and leaves it idle in the pool. The login that `$spoil`
// then returns must fail as it does without the pool: in the worker that has that connection, in one
// that had it, and in one that never connected. `$spoil` may also return what undoes it.
$refuses = function (Sandbox $box, Database $db, Login $good, callable $spoil, string $phrase, string ...$variables) {
    $pool = new AutoPool($box, $good);
    [$first, $second, $fresh] = array_map(fn (): Worker => $pool->worker([], ...$variables), range(1, 3));
    $plain = $pool->worker(['lanepool.auto_pool' => 0], ...$variables);
    foreach (['keeper' => $second, 'sender' => $first, 'newcomer' => $fresh] as $role => $worker) {
        $session = $first->call('visit', $good, $db->sessionId());
        Check::same($session, $second->call('visit', $good, $db->sessionId()), 'the session that has moved');
        [$bad, $repair] = $spoil() + [1 => fn () => null];
        Check::eventually(1, fn (): int => $db->sessions($good->account()), 'idle sessions');
        $refusal = $worker->refusal('open', $bad);
        Check::same($plain->refusal('open', $bad), $refusal, "the refusal of the $role");
        // pdo_mysql has one message for every fault of TLS.
        $isExpected = preg_match("/$phrase|Cannot connect to MySQL using SSL/", $refusal) === 1;
        Check::that($isExpected, "expected '$phrase' in '$refusal'");
        $repair();
    }
};

/** Overwrites files in place and keeps their times. Returns what undoes that. */
$overwrite = function (array $texts) use (&$overwrite): callable {
    $old = [];
    foreach ($texts as $path => $text) {
        [$old[$path], $time] = [file_get_contents($path), filemtime($path)];
        file_put_contents($path, $text);
        touch($path, $time);
    }
    return fn () => $overwrite($old);
};

$privateFile = function (Sandbox $box, string $text): string {
    file_put_contents($path = tempnam($box->home, ''), $text);
    chown($path, $box->user);
    return $path;
};

/** Returns the login with a certificate that it now needs, and a trusted one that has another name. */
$certified = function (Sandbox $box, Database $db, Login $login): array {
    [$own, $other] = [new Certificate($box, $login->settings['user']), new Certificate($box, 'another')];
    Certificate::demand($db, $login->settings['user'], $own, $other);
    return [$login->with(sslcert: $own->path, sslkey: $own->keyPath), $other];
};

/** The same server by a name that its certificate does not have. */
$misnamed = fn (Database $db, Login $login): Login
    => $db instanceof Postgres ? $login->with(host: 'localhost', hostaddr: '127.0.0.1') : $login->with(host: '127.1');

/** Channel binding needs TLS. */
$inMode = fn (Login $login, string $mode): Login => $login->with(sslmode: $mode, channel_binding: null);

[$untrusted, $denied] = ['certificate verify failed', 'authentication failed|Access denied'];

// Each gives a good login, what spoils it, a phrase of the refusal, and any environment variables.
$faults = [
    'a wrong password' => fn (Sandbox $box, Database $db, Login $login): array
        => [$login, fn () => [$login->with(password: strrev($login->settings['password']))], $denied],

    'a wrong CA' => fn (Sandbox $box, Database $db, Login $login): array
        => [$login, fn () => [$login->with(sslrootcert: (new Certificate($box, '127.0.0.1'))->path)], $untrusted],

    'a replaced CA' => function (Sandbox $box, Database $db, Login $login) use ($overwrite, $privateFile, $untrusted) {
        $ca = $privateFile($box, file_get_contents($login->settings['sslrootcert']));
        $other = file_get_contents((new Certificate($box, '127.0.0.1'))->path);
        return [$login = $login->with(sslrootcert: $ca), fn () => [$login, $overwrite([$ca => $other])], $untrusted];
    },

    'a missing client certificate' => fn (Sandbox $box, Database $db, Login $login): array
        => [$certified($box, $db, $login)[0], fn () => [$login], 'requires a valid client certificate|Access denied'],

    'a wrong client certificate' => function (Sandbox $box, Database $db, Login $login) use ($certified, $denied) {
        [$login, $other] = $certified($box, $db, $login);
        return [$login, fn () => [$login->with(sslcert: $other->path, sslkey: $other->keyPath)], $denied];
    },

    'a replaced client certificate' => function (...$setting) use ($certified, $overwrite, $denied): array {
        [$login, $other] = $certified(...$setting);
        $paths = [$login->settings['sslcert'] => $other->path, $login->settings['sslkey'] => $other->keyPath];
        return [$login, fn () => [$login, $overwrite(array_map(file_get_contents(...), $paths))], $denied];
    },

    'a replaced client key' => function (...$setting) use ($certified, $overwrite): array {
        [$login, $other] = $certified(...$setting);
        $texts = [$login->settings['sslkey'] => file_get_contents($other->keyPath)];
        return [$login, fn () => [$login, $overwrite($texts)], 'private key'];
    },
];
foreach (['disable', 'require'] as $mode) {
    $faults["verify-full of a wrong name, after sslmode=$mode,"] = fn (Sandbox $box, Database $db, Login $login) => [
        $inMode($misnamed($db, $login), $mode),
        fn () => [$inMode($misnamed($db, $login), 'verify-full')],
        'not match',
    ];
}

// The wrong password is as long as the right one.
$inFile = fn (string $format, callable $use)
    => function (Sandbox $box, Database $db, Login $login) use ($format, $use, $overwrite, $privateFile, $denied) {
        $path = $privateFile($box, sprintf($format, $password = $login->settings['password']));
        [$settings, $variables] = $use($path);
        $login = $login->with(...$settings, password: null);
        $spoil = fn () => [$login, $overwrite([$path => sprintf($format, strrev($password))])];
        return [$login, $spoil, $denied, ...$variables];
    };
$libpqFaults = [
    'a replaced passfile' => $inFile("*:*:*:*:%s\n", fn (string $path) => [['passfile' => $path], []]),
    'a replaced PGPASSFILE' => $inFile("*:*:*:*:%s\n", fn (string $path) => [[], ["PGPASSFILE=$path"]]),
    'a replaced service file'
        => $inFile("[app]\npassword=%s\n", fn (string $path) => [['service' => 'app'], ["PGSERVICEFILE=$path"]]),
];

$tests = [];
foreach ($faults + $libpqFaults as $name => $fault) {
    $test = fn (Sandbox $box, Database $db, Login $login) => $refuses($box, $db, ...$fault($box, $db, $login));
    $apis = isset($libpqFaults[$name]) ? [['pdo_pgsql', 'pg_connect']] : [];
    $tests += Login::each("$name fails as without the pool", $test, ...$apis);
}

$moves = function (Sandbox $box, Database $db, Login $login): string {
    $pool = new AutoPool($box, $login);
    $visit = fn (Worker $worker): array => $worker->call('visit', $login, $db->sessionId(), $db->cipher());
    [$session, $cipher] = $visit($pool->worker());
    Check::that($cipher !== '', 'the link has no TLS');
    Check::same([$session, $cipher], $visit($pool->worker()), 'the session in a worker that never connected');
    if ($db instanceof MariaDb && $db->isMySql()) {
        Check::same('caching_sha2_password', $db->authenticationPlugin($login->settings['user']), 'the plugin');
    }
    return $cipher;
};

$staysApart = function (Sandbox $box, Database $db, Login $login) use ($inMode): void {
    $pool = new AutoPool($box, $strict = $inMode($login, 'verify-full'));
    [$careless, $careful] = [$pool->worker(), $pool->worker()];
    foreach (['disable' => false, 'require' => true] as $mode => $hasTls) {
        foreach ([$careful, $careless] as $worker) {
            [$lax, $cipher] = $careless->call('visit', $inMode($login, $mode), $db->sessionId(), $db->cipher());
            Check::same($hasTls, $cipher !== '', "TLS with $mode");
            [$session, $cipher] = $worker->call('visit', $strict, $db->sessionId(), $db->cipher());
            Check::that($session !== $lax && $cipher !== '', "a session with $mode has served verify-full");
        }
    }
};

$movesCertified = fn (Sandbox $box, Database $db, Login $login) => $moves($box, $db, $certified($box, $db, $login)[0]);

return [
    ...Login::each('a verified login moves', $moves),
    ...Login::each('a login with a client certificate moves', $movesCertified),
    ...Login::each('a laxer session never serves verify-full', $staysApart),
    ...$tests,
];
