#include "driver/time_limits.h"

#include "native/pdo_handle.h"
#include "support/slow_peers.h"

bool lanepool_roll_back_in_time(const lanepool_driver *driver, lanepool_slot *slot, zval *pdo)
{
    if (!lanepool_pdo_needs_rollback(pdo)) {
        return true;
    }
    lanepool_begin_call(driver->engine, slot, lanepool_longest_reply_ms());
    const bool is_rolled_back = lanepool_pdo_roll_back(pdo);
    return lanepool_end_call(driver->engine, slot) && is_rolled_back;
}

void lanepool_linger_if_broken(const lanepool_driver *driver, lanepool_slot *slot)
{
    if (!slot->inherited &&
        (lanepool_pdo_is_broken(&slot->value) || lanepool_pdo_is_broken(&slot->pdo))) {
        lanepool_set_linger(driver->engine, slot, lanepool_longest_statement_ms());
    }
}
