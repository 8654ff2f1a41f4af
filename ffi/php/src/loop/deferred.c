#include "loop/deferred.h"

#include "loop/loop.h"
#include "loop/waiting.h"

typedef struct deferred {
    lanepool_link link;
    lanepool_driver *driver; /* it holds a reference to its owner */
    lp_status step;
    uint32_t forks;
    lp_op op;
} deferred;

bool lanepool_defer(lanepool_driver *driver, const lp_op *op, lp_status step, uint32_t forks)
{
    lanepool_loop *loop = &LANEPOOL_G(loop);

    /* At the end no loop is sure to run again. */
    if (!loop->may_exist || driver->retired || (EG(flags) & EG_FLAGS_IN_SHUTDOWN) ||
        lanepool_is_switch_expected()) {
        return false;
    }
    lanepool_loop_attach_for_pools();
    if (!loop->scheduler) {
        return false;
    }
    deferred *release = emalloc(sizeof *release);
    *release = (deferred){.driver = driver, .step = step, .forks = forks, .op = *op};
    GC_ADDREF(driver->owner);
    lanepool_link_before(&loop->deferred, &release->link);
    driver->deferred++;
    loop->reasons_to_live++;
    lanepool_loop_update();
    return true;
}

static deferred *first_for(const lanepool_driver *only)
{
    lanepool_link *list = &LANEPOOL_G(loop).deferred;

    for (lanepool_link *link = list->next; link != list; link = link->next) {
        if (!only || ((deferred *)link)->driver == only) {
            return (deferred *)link;
        }
    }
    return NULL;
}

void lanepool_run_deferred(const lanepool_driver *only)
{
    deferred *next;

    while ((next = first_for(only))) {
        lanepool_unlink(&next->link);
        deferred release = *next;
        efree(next);
        release.driver->deferred--;
        LANEPOOL_G(loop).reasons_to_live--;
        /* If its hook suspends, the timer sees to the rest. */
        lanepool_loop_update();

        /* One from before a fork is the parent's to finish. */
        if (release.forks == release.driver->forks) {
            lanepool_run(release.driver, &release.op, release.step, LANEPOOL_FOR_NOBODY, 0);
        }
        OBJ_RELEASE(release.driver->owner);
    }
}
