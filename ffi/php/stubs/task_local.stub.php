<?php

/** @generate-class-entries */

namespace Lanepool;

/**
 * Gives each task its own value of some declared properties, which the caller must be able to see.
 * It exists for the framework adapters. A clone of the object is an ordinary object.
 *
 * A task starts with the values in `$initial`. For the names in `$inherited` it starts with the
 * latest values that any task has set, and stops following them once it sets one or uses a pooled
 * PDO. The calling task keeps the present values. A task's values are dropped when its fiber ends,
 * and also at the end of a loop's callback or at releaseAll() if it has used a pooled PDO.
 *
 * `$onRelease` gets the object and the PDO after each PDO::release(), in the same task. It should
 * be static, since it lives as long as the object.
 *
 * Returns false, and changes nothing, if the object has task-local properties already.
 *
 * @param mixed[] $initial
 * @param string[] $inherited
 */
function makeTaskLocal(object $object, array $initial, array $inherited = [], ?\Closure $onRelease = null): bool
{
}
