/* Reserved leases. engine/tests/reserving.rs has those with sockets and other processes. */
#include "../support/harness.h"

static lp_lease take_reserved(struct fixture *f, uint64_t grace_ms)
{
    lp_lease lease = take(f);
    CHECK_OK(lp_lease_reserve(f->pool, &lease, grace_ms));
    return lease;
}

static void reclaim_and_release(struct fixture *f, lp_lease *lease)
{
    CHECK_OK(lp_lease_reclaim(f->pool, lease));
    CHECK_OK(release(f, lease));
}

static lp_status job_reclaim(struct worker *worker)
{
    return lp_lease_reclaim(worker->fixture->pool, &worker->lease);
}

static lp_status job_reserve(struct worker *worker)
{
    return lp_lease_reserve(worker->fixture->pool, &worker->lease, 0);
}

TEST(a_reserved_lease_is_idle_but_is_not_lent, (STEPS & PINNED))
{
    open_pool(f, 2);
    lp_lease lease = take_reserved(f, 0);
    CHECK_EQ(stats(f).idle, 1);
    CHECK_EQ(stats(f).in_use, 0);
    lp_lease other = take(f);
    CHECK_EQ(serial_of(&other), 2);
    CHECK_OK(release(f, &other));

    CHECK_OK(lp_lease_reclaim(f->pool, &lease));
    CHECK_EQ(serial_of(&lease), 1);
    CHECK_EQ(stats(f).in_use, 1);
    CHECK_EQ(stats(f).acquired, 2);
    CHECK_OK(lp_lease_reserve(f->pool, &lease, LP_FOREVER));
    CHECK_OK(lp_lease_reclaim(f->pool, &lease));
    CHECK_OK(discard(f, &lease));
}

TEST(nothing_takes_a_reserved_lease_within_its_grace, (STEPS & PINNED))
{
    lp_lease other;
    open_pool(f, 1);
    lp_lease lease = take_reserved(f, LP_FOREVER);
    CHECK_EQ(acquire(f, 0, &other), LP_SATURATED);
    CHECK_EQ(acquire(f, 20, &other), LP_TIMEOUT);
    reclaim_and_release(f, &lease);
    CHECK_EQ(f->destroyed, 0);
}

TEST(a_blocking_wait_on_the_same_thread_sheds_a_reserved_lease, (STEPS & PINNED))
{
    lp_lease other;
    open_pool(f, 1);
    uint64_t start = now_ms();
    lp_lease lease = take_reserved(f, 30);
    CHECK_OK(acquire(f, LP_FOREVER, &other));
    CHECK(now_ms() - start >= 30);
    CHECK_EQ(serial_of(&other), 2);
    CHECK_EQ(stats(f).evicted_rebalance, 1);
    CHECK_EQ(lp_lease_reclaim(f->pool, &lease), LP_STALE_LEASE);
    CHECK_OK(release(f, &other));
}

TEST(an_event_loop_is_woken_to_shed_for_a_wait_that_came_first, (STEPS & PINNED))
{
    open_pool(f, 1);
    lp_lease lease = take(f);
    lp_op op = polled_wait(f, LP_FOREVER);
    CHECK_OK(lp_lease_reserve(f->pool, &lease, 10));
    CHECK(lp_pool_depends_on_others(f->pool));
    CHECK_OK(await(&op));
    CHECK_EQ(serial_of(&op.lease), 2);
    lp_lease granted = op.lease;
    CHECK_OK(release(f, &granted));
}

TEST(a_reserved_lease_is_shed_for_another_pool_of_the_name, (STEPS & PINNED))
{
    struct fixture twin;
    lp_lease other;
    f->config.name = "db";
    open_pool(f, 1);
    fixture_init(&twin, true, false);
    twin.config.name = "db";
    open_pool(&twin, 1);
    for (uint64_t grace_ms = 0; grace_ms <= 20; grace_ms += 20) {
        lp_lease lease = take_reserved(f, grace_ms);
        CHECK_OK(acquire(&twin, LP_FOREVER, &other));
        CHECK_EQ(lp_lease_reclaim(f->pool, &lease), LP_STALE_LEASE);
        CHECK_OK(discard(&twin, &other));
    }
    fixture_finish(&twin);
}

TEST(a_refused_try_sheds_an_idle_slot_before_a_reserved_one, (STEPS & PINNED))
{
    struct worker needy;
    open_pool(f, 2);
    lp_lease lease = take_reserved(f, 0);
    warm(f, 1);
    worker_start(&needy, f);
    CHECK_EQ(worker_run(&needy, job_try), LP_SATURATED);
    tend(f);
    CHECK_OK(worker_run(&needy, job_try));
    CHECK_OK(lp_lease_reclaim(f->pool, &lease));
    CHECK_OK(lp_lease_reserve(f->pool, &lease, 0));

    lp_lease other;
    CHECK_EQ(acquire(f, 0, &other), LP_SATURATED);
    tend(f);
    CHECK_EQ(lp_lease_reclaim(f->pool, &lease), LP_STALE_LEASE);
    CHECK_OK(worker_run(&needy, job_discard));
    worker_exit(&needy);
}

TEST(evict_and_close_retire_a_reserved_lease, (STEPS & PINNED))
{
    open_pool(f, 2);
    lp_lease lease = take_reserved(f, LP_FOREVER);
    CHECK_EQ(evict(f), 1);
    CHECK_EQ(lp_lease_reclaim(f->pool, &lease), LP_STALE_LEASE);

    lease = take_reserved(f, LP_FOREVER);
    lp_lease late = take(f);
    close_pool(f);
    CHECK_OK(lp_lease_reserve(f->pool, &late, LP_FOREVER));
    tend(f);
    CHECK_EQ(f->destroyed, 3);
    CHECK_EQ(lp_lease_reclaim(f->pool, &lease), LP_STALE_LEASE);
    CHECK_EQ(lp_lease_reclaim(f->pool, &late), LP_STALE_LEASE);
}

TEST(an_invalidated_reserved_lease_is_retired_at_its_release, (STEPS & PINNED))
{
    open_pool(f, 1);
    lp_lease lease = take_reserved(f, 0);
    invalidate(f);
    CHECK_EQ(f->destroyed, 0);
    reclaim_and_release(f, &lease);
    CHECK_EQ(f->destroyed, 1);
}

TEST(leaving_refunds_a_reserved_lease, (STEPS & PINNED))
{
    open_pool(f, 1);
    lp_lease lease = take_reserved(f, LP_FOREVER);
    destroy_resource(f, lease.resource);
    CHECK_OK(lp_pool_leave(f->pool));
    CHECK_EQ(lp_lease_reclaim(f->pool, &lease), LP_STALE_LEASE);
}

TEST(only_a_reclaim_takes_a_reserved_lease, (STEPS & PINNED))
{
    lp_lease other;
    open_pool(f, 1);
    lp_lease lease = take(f);
    CHECK_EQ(lp_lease_reclaim(f->pool, &lease), LP_BAD_ARGUMENT);
    CHECK_OK(lp_lease_reserve(f->pool, &lease, LP_FOREVER));
    CHECK_EQ(lp_lease_reserve(f->pool, &lease, 0), LP_STALE_LEASE);
    CHECK_EQ(discard(f, &lease), LP_STALE_LEASE);
    /* This leaves the slot's name in a cell, from which it must not be lent. */
    CHECK_EQ(release(f, &lease), LP_STALE_LEASE);
    CHECK_EQ(acquire(f, 0, &other), LP_SATURATED);
    CHECK_EQ(lp_pool_free(f->pool), LP_BUSY);

    lp_lease copy = lease;
    CHECK_OK(lp_lease_reclaim(f->pool, &lease));
    CHECK_EQ(release(f, &copy), LP_STALE_LEASE);
    CHECK_OK(lp_lease_reserve(f->pool, &lease, LP_FOREVER));
    CHECK_EQ(lp_lease_reclaim(f->pool, &copy), LP_STALE_LEASE);
    reclaim_and_release(f, &lease);
    CHECK_EQ(lp_lease_reclaim(f->pool, &lease), LP_STALE_LEASE);
}

TEST(reserving_is_for_the_leases_own_pool_and_thread, (STEPS & PINNED))
{
    struct fixture other;
    struct worker stranger;
    open_pool(f, 1);
    open_alike(&other, f, 1);
    worker_start(&stranger, f);
    lp_lease lease = stranger.lease = take(f);
    CHECK_EQ(lp_lease_reserve(NULL, &lease, 0), LP_NULL_ARGUMENT);
    CHECK_EQ(lp_lease_reserve(f->pool, NULL, 0), LP_NULL_ARGUMENT);
    CHECK_EQ(lp_lease_reserve(other.pool, &lease, 0), LP_FOREIGN_LEASE);
    CHECK_EQ(worker_run(&stranger, job_reserve), LP_WRONG_THREAD);

    CHECK_OK(lp_lease_reserve(f->pool, &lease, 0));
    CHECK_EQ(lp_lease_reclaim(NULL, &lease), LP_NULL_ARGUMENT);
    CHECK_EQ(lp_lease_reclaim(f->pool, NULL), LP_NULL_ARGUMENT);
    CHECK_EQ(lp_lease_reclaim(other.pool, &lease), LP_FOREIGN_LEASE);
    CHECK_EQ(worker_run(&stranger, job_reclaim), LP_WRONG_THREAD);
    reclaim_and_release(f, &lease);
    worker_exit(&stranger);
    fixture_finish(&other);
}

TEST(reserving_needs_a_pinned_pool_in_the_step_form, CALLBACKS | PORTABLE)
{
    lp_status refusal = f->steps ? LP_BAD_ARGUMENT : LP_WRONG_FORM;
    open_pool(f, 1);
    lp_lease lease = take(f);
    CHECK_EQ(lp_lease_reserve(f->pool, &lease, 0), refusal);
    CHECK_EQ(lp_lease_reclaim(f->pool, &lease), refusal);
    CHECK_OK(release(f, &lease));
}
