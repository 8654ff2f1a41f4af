<?php

/** @generate-class-entries */

namespace Lanepool;

function maintain(): void
{
}

function closeAll(): void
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
