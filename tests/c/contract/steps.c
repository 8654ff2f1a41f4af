/* What only the step form has: operations that are held, parked, aborted and misused. */
#include "../support/harness.h"

#include <string.h>

static lp_op creating(struct fixture *f)
{
    lp_op op;
    CHECK_EQ(lp_op_acquire(f->pool, LONG_MS, 0, &op), LP_DO_CREATE);
    CHECK(op.size == sizeof op && op.pool == f->pool);
    return op;
}

static lp_op waiting(struct fixture *f)
{
    lp_op op;
    CHECK_EQ(lp_op_acquire(f->pool, LONG_MS, 0, &op), LP_DO_WAIT);
    return op;
}

static lp_op destroying(struct fixture *f, const lp_lease *lease)
{
    lp_op op;
    CHECK_EQ(lp_op_discard(f->pool, lease, &op), LP_DO_DESTROY);
    CHECK(op.lease.resource == lease->resource);
    destroy_resource(f, op.lease.resource);
    return op;
}

static void check_ended(lp_op op)
{
    CHECK_EQ(lp_op_resume(&op, true), LP_STALE_LEASE);
    CHECK_EQ(lp_op_resume(&op, false), LP_STALE_LEASE);
    CHECK_EQ(lp_op_abort(&op), LP_STALE_LEASE);
    /* Parking a copy that was taken at another step is two misuses in one. */
    lp_status parked = lp_op_park(&op, 1);
    CHECK(parked == LP_STALE_LEASE || parked == LP_BAD_ARGUMENT);
    CHECK_EQ(lp_op_poll(&op), parked);
}

static void check_served(struct fixture *f, lp_op *op)
{
    CHECK_OK(drive(op, LP_DO_WAIT));
    CHECK_OK(release(f, &op->lease));
}

TEST(the_fast_path_takes_no_step_and_may_reuse_its_operation, STEPS)
{
    lp_op op;
    open_pool(f, 1);
    warm(f, 1);
    CHECK_OK(lp_op_acquire(f->pool, LP_FOREVER, 0, &op));
    CHECK_EQ(serial_of(&op.lease), 1);
    CHECK_OK(lp_op_release(f->pool, &op.lease, &op));
    CHECK_OK(lp_op_chore(NULL, &op));
}

TEST(a_parked_slice_keeps_the_place_in_the_queue, STEPS)
{
    open_pool(f, 1);
    lp_lease held = take(f);
    lp_op first = waiting(f);
    lp_op second = waiting(f);
    CHECK_EQ(lp_op_park(&first, 0), LP_DO_WAIT);
    CHECK_EQ(lp_op_park(&first, 2), LP_DO_WAIT);
    CHECK_EQ(stats(f).waiting, 2);

    CHECK_OK(release(f, &held));
    CHECK_EQ(lp_op_park(&second, 2), LP_DO_WAIT);
    check_served(f, &first);
    check_served(f, &second);
    CHECK_EQ(f->created, 1);
}

TEST(slices_do_not_extend_the_timeout, STEPS)
{
    lp_op op;
    open_pool(f, 1);
    lp_lease held = take(f);
    lp_status status = lp_op_acquire(f->pool, 20, 0, &op);
    for (int slices = 0; status == LP_DO_WAIT; slices++) {
        CHECK(slices < 1000);
        status = lp_op_park(&op, 1);
    }
    CHECK_EQ(status, LP_TIMEOUT);
    CHECK_OK(release(f, &held));
}

TEST(the_timeout_does_not_bound_a_creation, STEPS)
{
    lp_op op;
    open_pool(f, 1);
    CHECK_EQ(lp_op_acquire(f->pool, 1, 0, &op), LP_DO_CREATE);
    sleep_ms(5);
    CHECK_OK(drive(&op, LP_DO_CREATE));
    CHECK_OK(release(f, &op.lease));
}

TEST(an_aborted_creation_passes_its_permit_on, STEPS)
{
    open_pool(f, 1);
    lp_op op = creating(f);
    lp_op next = waiting(f);
    CHECK_EQ(lp_op_abort(&op), LP_CANCELLED);
    check_served(f, &next);
}

TEST(an_aborted_destruction_counts_as_done, STEPS)
{
    open_pool(f, 1);
    lp_lease lease = take(f);
    lp_op op = destroying(f, &lease);
    lp_op next = waiting(f);
    CHECK_EQ(lp_op_abort(&op), LP_CANCELLED);
    check_served(f, &next);
}

TEST(a_waiter_aborted_before_its_grant_leaves_the_queue, STEPS)
{
    open_pool(f, 1);
    lp_lease held = take(f);
    lp_op op = waiting(f);
    lp_op next = waiting(f);
    CHECK_EQ(lp_op_abort(&op), LP_CANCELLED);
    CHECK_EQ(stats(f).waiting, 1);
    CHECK_OK(release(f, &held));
    check_served(f, &next);
}

TEST(a_waiter_aborted_after_its_grant_passes_the_slot_or_permit_on, STEPS)
{
    open_pool(f, 1);
    for (int keep = 0; keep <= 1; keep++) {
        lp_lease held = take(f);
        lp_op op = waiting(f);
        lp_op next = waiting(f);
        CHECK_OK(keep ? release(f, &held) : discard(f, &held));
        CHECK_EQ(drive(&op, lp_op_abort(&op)), LP_CANCELLED);
        check_served(f, &next);
    }
}

TEST(a_granted_waiter_that_resumes_after_close_is_refused, STEPS)
{
    open_pool(f, 1);
    lp_lease held = take(f);
    lp_op op = waiting(f);
    CHECK_OK(release(f, &held));
    close_pool(f);
    CHECK_EQ(drive(&op, LP_DO_WAIT), LP_CLOSED);
}

TEST(an_operation_aborted_at_its_chores_leaves_them_to_do, (STEPS & PINNED))
{
    struct fixture other;
    struct worker needy;
    lp_op op;
    open_pool(f, 1);
    open_alike(&other, f, 1);
    warm(f, 1);
    worker_start(&needy, f);
    CHECK_EQ(worker_run(&needy, job_try), LP_SATURATED);
    worker_exit(&needy);

    CHECK_EQ(lp_op_acquire(other.pool, LONG_MS, 0, &op), LP_DO_CHORES);
    CHECK_EQ(lp_op_abort(&op), LP_CANCELLED);
    check_ended(op);
    CHECK_EQ(lp_op_chore(NULL, &op), LP_DO_DESTROY);
    CHECK(op.pool == f->pool);
    CHECK_OK(drive(&op, LP_DO_DESTROY));
    fixture_finish(&other);
}

TEST(close_leaves_chores_and_free_waits_for_them, STEPS)
{
    open_pool(f, 2);
    warm(f, 2);
    CHECK_EQ(lp_pool_free(f->pool), LP_BUSY);
    warm(f, 2);
    CHECK_OK(lp_pool_close(f->pool));
    CHECK_EQ(lp_pool_free(f->pool), LP_BUSY);
    run_chores(NULL);
    CHECK_EQ(f->destroyed, 2);
}

TEST(a_waiter_alone_keeps_the_pool_from_being_freed, STEPS)
{
    open_pool(f, 1);
    lp_lease held = take(f);
    lp_op op = waiting(f);
    close_pool(f);
    CHECK_OK(release(f, &held));
    CHECK_EQ(lp_pool_free(f->pool), LP_BUSY);
    CHECK_EQ(drive(&op, LP_DO_WAIT), LP_CLOSED);
}

TEST(leaving_ends_the_threads_operations, (STEPS & PINNED))
{
    open_pool(f, 1);
    lp_op maker = creating(f);
    lp_op waiter = waiting(f);
    CHECK_OK(lp_pool_leave(f->pool));
    CHECK_EQ(stats(f).waiting, 0);
    CHECK_EQ(stats(f).in_use, 0);
    check_ended(maker);
    check_ended(waiter);
}

TEST(a_creation_and_its_copy_end_once, STEPS)
{
    open_pool(f, 1);
    lp_op op = creating(f);
    lp_op copy = op;
    CHECK_EQ(lp_op_resume(&op, false), LP_CREATE_FAILED);
    check_ended(op);
    check_ended(copy);

    op = creating(f);
    check_ended(copy);
    copy = op;
    CHECK_OK(drive(&op, LP_DO_CREATE));
    check_ended(op);
    check_ended(copy);
    CHECK_OK(release(f, &op.lease));
}

TEST(a_destruction_and_its_copy_end_once, STEPS)
{
    open_pool(f, 1);
    lp_lease lease = take(f);
    lp_op op = destroying(f, &lease);
    lp_op copy = op;
    CHECK_OK(lp_op_resume(&op, true));
    check_ended(op);
    check_ended(copy);

    lease = take(f);
    op = destroying(f, &lease);
    check_ended(copy);
    CHECK_EQ(stats(f).in_use, 1);
    CHECK_OK(lp_op_resume(&op, true));
}

TEST(a_wait_and_its_copy_end_once, STEPS)
{
    open_pool(f, 1);
    lp_lease held = take(f);
    lp_op op = waiting(f);
    lp_op copy = op;
    CHECK_EQ(lp_op_abort(&op), LP_CANCELLED);
    check_ended(op);
    check_ended(copy);

    op = waiting(f);
    check_ended(copy);
    CHECK_EQ(lp_op_park(&copy, 1), LP_STALE_LEASE);
    CHECK_OK(release(f, &held));
    check_served(f, &op);
}

TEST(parking_or_polling_at_another_step_is_refused, STEPS)
{
    open_pool(f, 1);
    lp_op op = creating(f);
    CHECK_EQ(lp_op_park(&op, LP_FOREVER), LP_BAD_ARGUMENT);
    CHECK_EQ(lp_op_poll(&op), LP_BAD_ARGUMENT);
    CHECK_OK(drive(&op, LP_DO_CREATE));
    CHECK_OK(release(f, &op.lease));
}

TEST(an_operation_that_never_started_is_refused, ONCE)
{
    lp_op op;
    memset(&op, 0, sizeof op);
    lp_status statuses[] = {lp_op_resume(&op, true), lp_op_park(&op, 1), lp_op_poll(&op),
                            lp_op_abort(&op)};
    for (int i = 0; i < 4; i++) {
        CHECK(statuses[i] >= LP_NULL_ARGUMENT && statuses[i] <= LP_STALE_LEASE);
    }
}

static lp_status job_abort(struct worker *worker)
{
    return lp_op_abort(worker->argument);
}

static lp_status job_resume(struct worker *worker)
{
    return lp_op_resume(worker->argument, true);
}

static lp_status job_park(struct worker *worker)
{
    return lp_op_park(worker->argument, 1);
}

static lp_status job_poll(struct worker *worker)
{
    return lp_op_poll(worker->argument);
}

static lp_status job_finish_waiting(struct worker *worker)
{
    check_served(worker->fixture, worker->argument);
    return LP_OK;
}

TEST(a_pinned_operation_stays_on_its_thread, (STEPS & PINNED))
{
    struct worker stranger;
    open_pool(f, 1);
    worker_start(&stranger, f);
    lp_op maker = creating(f);
    lp_op waiter = waiting(f);

    stranger.argument = &maker;
    CHECK_EQ(worker_run(&stranger, job_resume), LP_WRONG_THREAD);
    CHECK_EQ(worker_run(&stranger, job_abort), LP_WRONG_THREAD);
    stranger.argument = &waiter;
    CHECK_EQ(worker_run(&stranger, job_park), LP_WRONG_THREAD);
    CHECK_EQ(worker_run(&stranger, job_poll), LP_WRONG_THREAD);
    CHECK_EQ(worker_run(&stranger, job_abort), LP_WRONG_THREAD);
    worker_exit(&stranger);

    CHECK_EQ(lp_op_abort(&maker), LP_CANCELLED);
    check_served(f, &waiter);
}

TEST(a_portable_operation_may_move_to_another_thread, (STEPS & PORTABLE))
{
    struct worker other;
    open_pool(f, 1);
    worker_start(&other, f);
    lp_op maker = creating(f);
    lp_op waiter = waiting(f);

    CHECK_EQ(make_resource(f, &maker.lease.resource), 0);
    other.argument = &maker;
    CHECK_OK(worker_run(&other, job_resume));

    /* The release must wake the thread that is parked, and not the one that queued. */
    other.argument = &waiter;
    worker_post(&other, job_finish_waiting);
    sleep_ms(20);
    CHECK_OK(release(f, &maker.lease));
    CHECK_OK(worker_result(&other));
    CHECK_EQ(stats(f).timed_out, 0);
    worker_exit(&other);
}
