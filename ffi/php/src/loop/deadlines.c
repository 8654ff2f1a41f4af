#include "loop/deadlines.h"

/* Places count from 1, so that a parent is at half its child's. */
static lanepool_waiter **at(uint32_t place)
{
    return &LANEPOOL_G(loop).deadlines[place - 1];
}

static void put(lanepool_waiter *waiter, uint32_t place)
{
    *at(place) = waiter;
    waiter->heap_place = place;
}

/* Puts a waiter in its place, starting from a hole. */
static void settle(lanepool_waiter *waiter, uint32_t hole)
{
    uint32_t count = LANEPOOL_G(loop).deadline_count;

    for (; hole > 1 && (*at(hole / 2))->deadline > waiter->deadline; hole /= 2) {
        put(*at(hole / 2), hole);
    }
    for (uint32_t child; (child = 2 * hole) <= count; hole = child) {
        child += child < count && (*at(child + 1))->deadline < (*at(child))->deadline;
        if ((*at(child))->deadline >= waiter->deadline) {
            break;
        }
        put(*at(child), hole);
    }
    put(waiter, hole);
}

void lanepool_deadline_add(lanepool_waiter *waiter)
{
    lanepool_loop *loop = &LANEPOOL_G(loop);

    if (loop->deadline_count == loop->deadline_room) {
        uint32_t room = MAX(16, 2 * loop->deadline_room);

        loop->deadlines = safe_erealloc(loop->deadlines, room, sizeof(lanepool_waiter *), 0);
        loop->deadline_room = room;
    }
    loop->reasons_to_live++;
    settle(waiter, ++loop->deadline_count);
}

void lanepool_deadline_remove(lanepool_waiter *waiter)
{
    lanepool_loop *loop = &LANEPOOL_G(loop);
    uint32_t hole = waiter->heap_place;

    if (hole) {
        lanepool_waiter *last = *at(loop->deadline_count--);

        if (last != waiter) {
            settle(last, hole);
        }
        waiter->heap_place = 0;
        loop->reasons_to_live--;
    }
}

uint64_t lanepool_first_deadline(void)
{
    return LANEPOOL_G(loop).deadline_count ? (*at(1))->deadline : 0;
}
