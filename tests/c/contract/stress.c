/* Many threads on few slots. The fixture checks the cap at each creation. */
#include "../support/harness.h"

#include <sched.h>

#define THREADS 6
#define SLOTS 3
#define ROUNDS 3000

struct tally {
    atomic_int acquired;
    atomic_int saturated;
    atomic_int timed_out;
    atomic_int closed;
};

static void use_alone(struct resource *resource, bool linger)
{
    CHECK(!atomic_exchange(&resource->busy, true));
    if (linger) {
        sched_yield();
    }
    resource->busy = false;
}

static lp_status job_hammer(struct worker *worker)
{
    static const uint64_t timeouts[] = {LP_FOREVER, LP_NO_WAIT, LONG_MS, 1};
    struct fixture *f = worker->fixture;
    struct tally *tally = worker->argument;

    for (int round = 0; round < ROUNDS; round++) {
        uint64_t timeout = timeouts[round % 4];
        lp_status status = acquire(f, timeout, &worker->lease);
        if (status == LP_OK) {
            tally->acquired++;
            use_alone(worker->lease.resource, round % 3 == 0);
            CHECK_OK(round % 17 ? job_release(worker) : job_discard(worker));
        } else if (status == LP_CLOSED) {
            tally->closed++;
        } else if (timeout == LP_NO_WAIT) {
            CHECK_EQ(status, LP_SATURATED);
            tally->saturated++;
        } else {
            CHECK(status == LP_TIMEOUT && timeout == 1);
            tally->timed_out++;
        }
        if (round % 101 == 0) {
            evict(f);
        }
    }
    return job_evict(worker);
}

static void hammer(struct fixture *f, bool close_midway)
{
    struct worker workers[THREADS];
    struct tally tally = {0};
    open_pool(f, SLOTS);
    for (int i = 0; i < THREADS; i++) {
        worker_start(&workers[i], f);
        workers[i].argument = &tally;
        worker_post(&workers[i], job_hammer);
    }
    if (close_midway) {
        EVENTUALLY(tally.acquired >= ROUNDS / 4);
        close_pool(f);
    }
    for (int i = 0; i < THREADS; i++) {
        CHECK_OK(worker_result(&workers[i]));
        worker_exit(&workers[i]);
    }

    lp_stats now = stats(f);
    CHECK(close_midway || tally.closed == 0);
    CHECK_EQ(now.acquired, tally.acquired);
    CHECK_EQ(now.saturated, tally.saturated);
    CHECK_EQ(now.timed_out, tally.timed_out);
    CHECK_EQ(now.closed, tally.closed);
    CHECK_EQ(now.created, f->created);
    CHECK_EQ(now.idle + now.in_use, f->live);
    CHECK_EQ(now.evicted_idle_timeout + now.evicted_evict + now.evicted_shutdown +
                 now.evicted_discard + now.evicted_rebalance,
             f->destroyed);
}

TEST(the_cap_and_exclusive_use_hold_under_contention, ANY)
{
    hammer(f, false);
}

TEST(the_cap_and_exclusive_use_hold_in_strict_order, ANY)
{
    f->config.patience_us = 0;
    hammer(f, false);
}

TEST(close_under_contention_destroys_each_resource_once, ANY)
{
    hammer(f, true);
}
