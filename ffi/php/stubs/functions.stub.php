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
