<?php

declare(strict_types=1);

namespace Lanepool\Tests;

$deletions = [
    'the file' => fn (Sandbox $box) => unlink($box->poolFile()),
    'the folder' => function (Sandbox $box): void {
        // A worker may be making the next file already.
        Check::eventually(true, function () use ($box): bool {
            array_map(fn (string $path) => @unlink($path), glob("$box->folder/*"));
            return @rmdir($box->folder);
        }, 'the folder is gone');
    },
];

$underLoad = fn (callable $delete): callable => function (Sandbox $box) use ($delete): string {
    $census = $box->census();
    $job = ['pool' => ['maxSize' => 3, 'census' => $census->path], 'holdMs' => 5];
    $load = (new Load($box->fpm(8), 8, $job))->run(40);
    for ($round = 0; $round < 10; $round++) {
        $delete($box);
        $load->run(40);
    }
    $errors = $load->finish()->errors();
    foreach (array_keys($errors) as $error) {
        Check::contains('SharedException', $error);
        Check::contains($box->folder, $error);
    }
    Check::same($errors, $load->run(40)->finish()->errors(), 'errors, once it has healed');
    Check::same(3, $census->read()['peak'], 'the most resources at once');
    $box->checkCapacity(3);
    return array_sum($errors) . ' of ' . count($load->ended) . ' requests failed';
};

$underAHolder = fn (callable $delete): callable => function (Sandbox $box) use ($delete): void {
    $job = ['pool' => ['maxSize' => 1]];
    [$holder, $fpm] = [$box->worker($job['pool']), $box->fpm(1)];
    $fpm->send($job)->result();
    $holder->call('acquire');
    $delete($box);
    [$request, $newcomer] = [$fpm->send($job), $box->worker()];
    Check::contains('was deleted or replaced while in use', $newcomer->refusal('open', $job['pool']));
    Check::contains('was deleted or replaced while in use', (string) $request->outcome());
    $holder->quit();
    $fpm->send($job)->result();
    $box->checkCapacity(1);
};

$tests = [];
foreach ($deletions as $what => $delete) {
    $tests["$what, under FPM's load, heals"] = $underLoad($delete);
    $tests["$what, under a lasting holder, is an error"] = $underAHolder($delete);
}
return $tests;
