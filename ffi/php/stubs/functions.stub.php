<?php

/** @generate-class-entries */

namespace Lanepool;

function maintain(): void
{
}

function closeAll(): void
{
}

/** Does what `PDO::release()` does, for every `Lanepool\PDO` that the calling task has used. */
function releaseAll(): void
{
}

function setScheduler(?Scheduler $scheduler): void
{
}

function metrics(): string
{
}

/** @return array<string, mixed> */
function inspect(?int $id = null): array
{
}

function serve(): bool
{
}
