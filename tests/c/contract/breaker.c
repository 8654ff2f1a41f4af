/* The circuit breaker: by hand, by threshold, and by a strategy of the caller's. */
#include "../support/harness.h"

#define HOUR_MS 3600000

static lp_status try_once(struct fixture *f)
{
    lp_lease lease;
    lp_status status = acquire(f, LP_NO_WAIT, &lease);
    if (status == LP_OK) {
        CHECK_OK(release(f, &lease));
    }
    return status;
}

static void fail_to_create(struct fixture *f)
{
    f->create_fails = true;
    CHECK_EQ(try_once(f), LP_CREATE_FAILED);
    f->create_fails = false;
}

TEST(any_transition_is_allowed_and_only_inactive_refuses, ANY)
{
    open_pool(f, 1);
    CHECK_EQ(stats(f).breaker, LP_BREAKER_ACTIVE);
    for (lp_breaker from = 0; from <= LP_BREAKER_RECOVERING; from++) {
        for (lp_breaker to = 0; to <= LP_BREAKER_RECOVERING; to++) {
            CHECK_OK(lp_pool_set_breaker(f->pool, from));
            CHECK_OK(lp_pool_set_breaker(f->pool, to));
            CHECK_EQ(try_once(f), to == LP_BREAKER_INACTIVE ? LP_UNAVAILABLE : LP_OK);
            CHECK_EQ(stats(f).breaker, to);
        }
    }
    CHECK_EQ(lp_pool_set_breaker(f->pool, LP_BREAKER_RECOVERING + 1), LP_BAD_ARGUMENT);
    CHECK_EQ(stats(f).breaker, LP_BREAKER_RECOVERING);
    CHECK_EQ(f->created, 1);
}

TEST(waiters_find_the_breaker_open_when_they_are_woken, ANY)
{
    struct worker waiters[2];
    open_pool(f, 1);
    lp_lease held = take(f);
    for (int i = 0; i < 2; i++) {
        worker_start(&waiters[i], f);
        worker_queue(&waiters[i]);
    }
    CHECK_OK(lp_pool_set_breaker(f->pool, LP_BREAKER_INACTIVE));
    CHECK_OK(discard(f, &held));
    for (int i = 0; i < 2; i++) {
        CHECK_EQ(worker_result(&waiters[i]), LP_UNAVAILABLE);
        worker_exit(&waiters[i]);
    }
    CHECK_OK(lp_pool_set_breaker(f->pool, LP_BREAKER_ACTIVE));
}

TEST(only_failures_in_a_row_reach_the_threshold, ANY)
{
    use_threshold(f, 3, 1, HOUR_MS);
    use_reset(f);
    open_pool(f, 1);
    fail_to_create(f);
    fail_to_create(f);
    CHECK_OK(try_once(f));
    evict(f);
    fail_to_create(f);
    fail_to_create(f);
    CHECK_EQ(stats(f).breaker, LP_BREAKER_ACTIVE);
    CHECK_EQ(stats(f).failed, 4);

    lp_lease lease = take(f);
    spoil(&lease);
    CHECK_OK(release(f, &lease));
    CHECK_EQ(stats(f).breaker, LP_BREAKER_INACTIVE);
    CHECK_EQ(try_once(f), LP_UNAVAILABLE);
    CHECK_OK(lp_pool_set_breaker(f->pool, LP_BREAKER_ACTIVE));
}

TEST(reaching_the_threshold_fails_the_waiters, STEPS)
{
    lp_op maker;
    struct worker waiters[2];
    use_threshold(f, 1, 1, HOUR_MS);
    open_pool(f, 1);
    CHECK_EQ(lp_op_acquire(f->pool, LONG_MS, 0, &maker), LP_DO_CREATE);
    for (int i = 0; i < 2; i++) {
        worker_start(&waiters[i], f);
        worker_queue(&waiters[i]);
    }
    CHECK_EQ(drive(&maker, lp_op_resume(&maker, false)), LP_CREATE_FAILED);
    for (int i = 0; i < 2; i++) {
        CHECK_EQ(worker_result(&waiters[i]), LP_UNAVAILABLE);
        worker_exit(&waiters[i]);
    }
    CHECK_OK(lp_pool_set_breaker(f->pool, LP_BREAKER_ACTIVE));
}

TEST(after_the_cool_down_only_the_probes_pass_and_success_closes_it, ANY)
{
    enum {
        COOLDOWN_MS = 300
    };
    lp_lease probes[3];
    use_threshold(f, 1, 2, COOLDOWN_MS);
    open_pool(f, 4);
    uint64_t opened = now_ms();
    fail_to_create(f);

    uint64_t start = 0;
    EVENTUALLY((start = now_ms(), acquire(f, LP_NO_WAIT, &probes[0]) == LP_OK));
    CHECK(now_ms() - opened >= COOLDOWN_MS - 10);
    CHECK_EQ(stats(f).breaker, LP_BREAKER_RECOVERING);
    probes[1] = take(f);
    if (acquire(f, LP_NO_WAIT, &probes[2]) != LP_UNAVAILABLE) {
        /* Only as the replacement of a probe that took a whole cool-down. */
        CHECK(now_ms() - start >= COOLDOWN_MS - 10);
        CHECK_OK(release(f, &probes[2]));
    }
    CHECK_OK(release(f, &probes[0]));
    CHECK_OK(release(f, &probes[1]));
    CHECK_EQ(stats(f).breaker, LP_BREAKER_ACTIVE);
}

TEST(a_failed_probe_opens_the_breaker_again, ANY)
{
    use_threshold(f, 2, 1, 20);
    open_pool(f, 1);
    fail_to_create(f);
    fail_to_create(f);
    f->create_fails = true;
    EVENTUALLY(try_once(f) == LP_CREATE_FAILED);
    CHECK_EQ(stats(f).breaker, LP_BREAKER_INACTIVE);
    f->create_fails = false;
    EVENTUALLY(try_once(f) == LP_OK);
    CHECK_EQ(stats(f).breaker, LP_BREAKER_ACTIVE);
}

TEST(a_hung_probe_is_replaced_and_its_late_failure_changes_nothing, STEPS)
{
    lp_op hung;
    use_threshold(f, 1, 1, 20);
    open_pool(f, 2);
    fail_to_create(f);
    EVENTUALLY(lp_op_acquire(f->pool, LP_NO_WAIT, 0, &hung) == LP_DO_CREATE);
    EVENTUALLY(try_once(f) == LP_OK);
    CHECK_EQ(stats(f).breaker, LP_BREAKER_ACTIVE);
    CHECK_EQ(drive(&hung, lp_op_resume(&hung, false)), LP_CREATE_FAILED);
    CHECK_EQ(stats(f).breaker, LP_BREAKER_ACTIVE);
}

TEST(a_breaker_opened_by_hand_has_no_cool_down, ANY)
{
    use_threshold(f, 1, 1, 1);
    open_pool(f, 1);
    CHECK_OK(lp_pool_set_breaker(f->pool, LP_BREAKER_INACTIVE));
    sleep_ms(30);
    CHECK_EQ(try_once(f), LP_UNAVAILABLE);
    CHECK_OK(lp_pool_set_breaker(f->pool, LP_BREAKER_ACTIVE));
}

TEST(an_own_strategy_hears_each_outcome_and_moves_the_breaker, ANY)
{
    use_strategy(f);
    use_reset(f);
    open_pool(f, 1);
    fail_to_create(f);
    CHECK_EQ(f->outcomes[LP_OUTCOME_CREATE_FAILED], 1);
    CHECK_EQ(f->recovery_questions, 0);
    CHECK_EQ(try_once(f), LP_UNAVAILABLE);
    CHECK_EQ(f->recovery_questions, 1);

    f->may_recover = true;
    lp_lease lease = take(f);
    CHECK_EQ(stats(f).breaker, LP_BREAKER_RECOVERING);
    CHECK_OK(release(f, &lease));
    CHECK_EQ(f->outcomes[LP_OUTCOME_SUCCESS], 1);
    CHECK_EQ(stats(f).breaker, LP_BREAKER_ACTIVE);

    lease = take(f);
    spoil(&lease);
    CHECK_OK(release(f, &lease));
    CHECK_EQ(f->outcomes[LP_OUTCOME_REJECTED], 1);
    CHECK_EQ(f->outcomes[LP_OUTCOME_SUCCESS], 1);
    CHECK_EQ(stats(f).breaker, LP_BREAKER_INACTIVE);
    CHECK_EQ(f->recovery_questions, 2);
}

static lp_breaker report_nonsense(void *fixture, lp_outcome outcome, lp_breaker state)
{
    struct fixture *f = fixture;
    f->outcomes[outcome]++;
    return state + 77;
}

TEST(a_strategys_unknown_state_is_ignored, CALLBACKS)
{
    f->config.report = report_nonsense;
    open_pool(f, 1);
    CHECK_OK(try_once(f));
    CHECK_EQ(f->outcomes[LP_OUTCOME_SUCCESS], 1);
    CHECK_EQ(stats(f).breaker, LP_BREAKER_ACTIVE);

    CHECK_OK(lp_pool_set_breaker(f->pool, LP_BREAKER_INACTIVE));
    CHECK_EQ(try_once(f), LP_UNAVAILABLE);
    CHECK_OK(lp_pool_set_breaker(f->pool, LP_BREAKER_ACTIVE));
}
