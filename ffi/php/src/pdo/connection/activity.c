#include "pdo/connection/activity.h"

#include "driver/leak.h"
#include "support/holders.h"

void lanepool_activity_begin_loan(const lanepool_driver *driver, const lanepool_slot *slot)
{
    lanepool_leaks_log_in_background(driver);
    if (lanepool_wire_of(slot)) {
        lanepool_lease_follow_wire(driver->engine, &slot->lease, lanepool_wire_of(slot));
    }
    lanepool_activity_update(driver, slot);
}

void lanepool_activity_update(const lanepool_driver *driver, const lanepool_slot *slot)
{
    static const lanepool_activity activities[] = {
        [LANEPOOL_PDO_IDLE] = LANEPOOL_ACTIVITY_IDLE,
        [LANEPOOL_PDO_IN_TRANSACTION] = LANEPOOL_ACTIVITY_IN_TRANSACTION,
        [LANEPOOL_PDO_BUSY] = LANEPOOL_ACTIVITY_RUNNING,
        [LANEPOOL_PDO_BROKEN] = LANEPOOL_ACTIVITY_IDLE,
    };
    const lanepool_connection *connection = slot->extra;

    if (!lanepool_connection_is_wire(connection) && !slot->inherited) {
        lanepool_lease_set_activity(driver->engine, &slot->lease,
                                    connection->calls
                                        ? LANEPOOL_ACTIVITY_RUNNING
                                        : activities[lanepool_connection_state(connection)]);
    }
}
