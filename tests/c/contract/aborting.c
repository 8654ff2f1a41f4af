/* Aborting at each step that stands for an optional callback. The harness then counts permits. */
#include "../support/harness.h"

static void abort_once(lp_op *op)
{
    lp_op copy = *op;
    CHECK_EQ(drive(op, lp_op_abort(op)), LP_CANCELLED);
    CHECK_EQ(lp_op_abort(op), LP_STALE_LEASE);
    CHECK_EQ(lp_op_resume(op, true), LP_STALE_LEASE);
    /* A copy of a step that holds nothing cannot be told from the original, but harms nothing. */
    lp_status again = lp_op_abort(&copy);
    CHECK(again == LP_STALE_LEASE || again == LP_CANCELLED);
}

static void abort_and_check_replaced(struct fixture *f, lp_op *op)
{
    lp_op next;
    CHECK_EQ(serial_of(&op->lease), 1);
    CHECK_EQ(lp_op_acquire(f->pool, LONG_MS, 0, &next), LP_DO_WAIT);
    abort_once(op);
    CHECK_EQ(f->destroyed, 1);
    CHECK_OK(drive(&next, LP_DO_WAIT));
    CHECK_EQ(serial_of(&next.lease), 2);
    CHECK_OK(discard(f, &next.lease));
}

static void await_chore(struct fixture *f, lp_op *op, lp_status wanted)
{
    lp_status status = LP_OK;
    EVENTUALLY((status = lp_op_chore(f->pool, op)) != LP_OK);
    CHECK_EQ(status, wanted);
}

TEST(an_aborted_validation_destroys_the_resource, STEPS)
{
    lp_op op;
    use_validate(f);
    open_pool(f, 1);
    warm(f, 1);
    CHECK_EQ(lp_op_acquire(f->pool, LONG_MS, 0, &op), LP_DO_VALIDATE);
    abort_and_check_replaced(f, &op);
}

TEST(an_aborted_reset_destroys_the_resource, STEPS)
{
    lp_op op;
    use_reset(f);
    open_pool(f, 1);
    lp_lease lease = take(f);
    CHECK_EQ(lp_op_release(f->pool, &lease, &op), LP_DO_RESET);
    CHECK_EQ(release(f, &lease), LP_STALE_LEASE);
    abort_and_check_replaced(f, &op);
}

TEST(an_aborted_check_destroys_the_resource, STEPS)
{
    lp_op op;
    use_check(f, 5);
    open_pool(f, 1);
    warm(f, 1);
    await_chore(f, &op, LP_DO_CHECK);
    CHECK_EQ(serial_of(&op.lease), 1);
    abort_once(&op);
    CHECK_EQ(f->destroyed, 1);
    CHECK_EQ(stats(f).in_use, 0);
}

TEST(an_aborted_refill_frees_its_permit, STEPS)
{
    lp_op op;
    f->config.min_size = 1;
    open_pool(f, 1);
    await_chore(f, &op, LP_DO_CREATE);
    CHECK_EQ(stats(f).in_use, 1);
    abort_once(&op);
    CHECK_EQ(stats(f).in_use, 0);
}

TEST(an_aborted_report_of_any_outcome_holds_nothing, STEPS)
{
    lp_op op;
    use_strategy(f);
    use_reset(f);
    open_pool(f, 1);
    CHECK_EQ(lp_op_acquire(f->pool, LONG_MS, 0, &op), LP_DO_CREATE);
    CHECK_EQ(lp_op_resume(&op, false), LP_DO_REPORT);
    CHECK_EQ(op.outcome, LP_OUTCOME_CREATE_FAILED);
    abort_once(&op);

    for (lp_outcome outcome = LP_OUTCOME_SUCCESS; outcome <= LP_OUTCOME_REJECTED; outcome++) {
        lp_lease lease = take(f);
        if (outcome == LP_OUTCOME_REJECTED) {
            spoil(&lease);
        }
        drive_to(&op, lp_op_release(f->pool, &lease, &op), LP_DO_REPORT);
        CHECK_EQ(op.outcome, outcome);
        abort_once(&op);
        CHECK_EQ(stats(f).in_use, 0);
    }
    CHECK_EQ(f->live, 0);
}

TEST(an_aborted_question_leaves_the_breaker_open, STEPS)
{
    lp_op op;
    use_strategy(f);
    open_pool(f, 1);
    CHECK_OK(lp_pool_set_breaker(f->pool, LP_BREAKER_INACTIVE));
    CHECK_EQ(lp_op_acquire(f->pool, LONG_MS, 0, &op), LP_DO_ASK_RECOVER);
    abort_once(&op);
    CHECK_EQ(stats(f).breaker, LP_BREAKER_INACTIVE);
    f->may_recover = true;
}

TEST(an_aborted_leak_report_leaves_the_lease_alone, STEPS)
{
    lp_op op;
    use_leak_reports(f, 5);
    open_pool(f, 1);
    lp_lease lease = take(f);
    await_chore(f, &op, LP_DO_REPORT_LEAK);
    CHECK(op.lease.resource == lease.resource);
    abort_once(&op);
    CHECK_OK(release(f, &lease));
    CHECK_EQ(f->destroyed, 0);
}
