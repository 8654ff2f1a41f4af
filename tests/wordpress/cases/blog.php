<?php

declare(strict_types=1);

namespace Lanepool\Tests;

// The server allows the site's user fewer connections than the site has workers.

[$limit, $budget] = [10, 8];

return [
    "with auto_pool, 32 workers share $budget connections" => function (Sandbox $box) use ($limit, $budget): string {
        $account = ($db = (new MariaDb())->quiet())->account($limit);
        $logins = new Logins();
        $blog = new Blog($box, $account, ['php_admin_value[lanepool.auto_pool]' => $budget]);
        $failed = $blog->install()->logIn()->publish()->read();

        Check::same([], array_map(fn (Page $it): string => "$it->status $it->uri", $failed), 'failed requests');
        Check::same(0, $logins->refused(), 'refused logins');
        Check::that($logins->peak() <= $limit, "{$logins->peak()} connections at once");
        Check::that($db->sessions($account) <= $budget, 'more connections remain than the budget allows');
        // A connection is replaced if its worker is too slow to hand it over, as on a busy machine.
        Check::that($logins->attempted() <= Blog::REQUESTS / 4, "too many logins: $logins");
        return Blog::REQUESTS . " requests, 0 failed; $logins, at most {$logins->peak()} at once";
    },

    'without it, the same load meets the limit' => function (Sandbox $box) use ($limit): string {
        $account = ($db = (new MariaDb())->quiet())->account($limit);
        $blog = (new Blog($box, $account))->install()->logIn()->publish();
        $db->quiet();
        $logins = new Logins();
        $failed = $blog->read();

        Check::that($failed !== [], "no request failed: $logins");
        foreach ($failed as $page) {
            $page->expect(500, 'Error establishing a database connection');
        }
        Check::same([Blog::REQUESTS, count($failed)], [$logins->attempted(), $logins->refused()], 'logins, refusals');
        return Blog::REQUESTS . ' requests, ' . count($failed) . " failed; $logins";
    },
];
