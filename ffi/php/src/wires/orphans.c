#include "wires/orphans.h"

#include "support/slow_peers.h"
#include "wires/wire_pool.h"

void lanepool_wire_sign_permit(const lanepool_driver *driver, lanepool_slot *slot)
{
    lanepool_wire *wire = lanepool_wire_of(slot);
    const uint64_t own = driver->name ? lanepool_mysql_session_tag(wire) : 0;

    if (own) {
        const uint64_t found = lanepool_swap_session_tag(driver->engine, slot, own);

        ((lanepool_wire_slot *)slot->extra)->has_signed = true;
        if (UNEXPECTED(found)) {
            lanepool_mysql_cancel_tagged(wire, found);
        }
    }
}

void lanepool_wire_clear_permit(const lanepool_driver *driver, lanepool_slot *slot)
{
    lanepool_wire_slot *own = slot->extra;

    if (own->has_signed && !slot->inherited) {
        own->has_signed = false;
        lanepool_swap_session_tag(driver->engine, slot, 0);
    }
}
