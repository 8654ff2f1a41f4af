/* Timeouts, order, and each way in which a waiter gets capacity. */
#include "../support/harness.h"

#include <signal.h>
#include <string.h>

static lp_status job_wait_50_ms(struct worker *worker)
{
    return acquire(worker->fixture, 50, &worker->lease);
}

static void check_served(struct worker *waiter)
{
    CHECK_OK(worker_result(waiter));
    CHECK_OK(worker_run(waiter, job_discard));
    worker_exit(waiter);
}

TEST(a_wait_times_out_but_never_early, ANY)
{
    struct worker waiter;
    open_pool(f, 1);
    lp_lease held = take(f);
    worker_start(&waiter, f);

    uint64_t start = now_ms();
    CHECK_EQ(worker_run(&waiter, job_wait_50_ms), LP_TIMEOUT);
    CHECK(now_ms() - start >= 50);
    CHECK(waiter.lease.resource == NULL);

    lp_stats now = stats(f);
    CHECK_EQ(now.timed_out, 1);
    CHECK_EQ(now.waits, 1);
    CHECK_EQ(now.waiting, 0);
    CHECK(now.wait_ns > 0);
    worker_exit(&waiter);
    CHECK_OK(release(f, &held));
}

static lp_status job_wait_almost_for_ever(struct worker *worker)
{
    return acquire(worker->fixture, LP_FOREVER - 1, &worker->lease);
}

TEST(the_longest_timeout_does_not_wrap_around, ANY)
{
    struct worker waiter;
    open_pool(f, 1);
    lp_lease held = take(f);
    worker_start(&waiter, f);
    worker_post(&waiter, job_wait_almost_for_ever);
    EVENTUALLY(stats(f).waiting == 1);
    sleep_ms(20);
    CHECK_OK(release(f, &held));
    check_served(&waiter);
}

static void ignore(int signal)
{
    (void)signal;
}

static lp_status job_interrupt(struct worker *worker)
{
    const pthread_t *target = worker->argument;
    uint64_t limit = now_ms() + LONG_MS;
    while (stats(worker->fixture).timed_out == 0) {
        CHECK(now_ms() < limit);
        CHECK_EQ(pthread_kill(*target, SIGUSR1), 0);
        sleep_ms(1);
    }
    return LP_OK;
}

TEST(signals_neither_end_a_wait_nor_restart_it, ANY)
{
    struct sigaction action = {.sa_handler = ignore};
    struct worker pest;
    pthread_t self = pthread_self();
    CHECK_EQ(sigaction(SIGUSR1, &action, NULL), 0);
    open_pool(f, 1);
    lp_lease held = take(f);
    worker_start(&pest, f);
    pest.argument = &self;
    worker_post(&pest, job_interrupt);

    lp_lease lease;
    uint64_t start = now_ms();
    CHECK_EQ(acquire(f, 200, &lease), LP_TIMEOUT);
    CHECK(now_ms() - start >= 200);

    CHECK(signal(SIGUSR1, SIG_IGN) != SIG_ERR);
    CHECK_OK(worker_result(&pest));
    worker_exit(&pest);
    CHECK_OK(release(f, &held));
}

TEST(an_unlimited_wait_for_ones_own_pinned_slots_is_a_deadlock, PINNED)
{
    lp_lease lease;
    open_pool(f, 2);
    lp_lease first = take(f);
    lp_lease second = take(f);
    CHECK_EQ(acquire(f, LP_FOREVER, &lease), LP_DEADLOCK);
    CHECK_EQ(acquire(f, 1, &lease), LP_TIMEOUT);
    CHECK_OK(release(f, &first));
    CHECK_OK(release(f, &second));
}

/* Gives its lease back if its wait for a second fails. */
static lp_status job_take_a_second(struct worker *worker)
{
    lp_lease second;
    const lp_status status = acquire(worker->fixture, LP_FOREVER, &second);

    if (status == LP_OK) {
        CHECK_OK(release(worker->fixture, &second));
    } else {
        CHECK(strstr(lp_cycle_error(), "a cycle of waits: each holder of pool "));
    }
    CHECK_OK(release(worker->fixture, &worker->lease));
    return status;
}

TEST(the_last_wait_of_a_cycle_fails, ANY)
{
    struct worker workers[2];
    f->config.flags |= f->config.portable ? LP_LEASES_STAY : 0;
    open_pool(f, 2);
    for (int at = 0; at < 2; at++) {
        worker_start(&workers[at], f);
        CHECK_OK(worker_run(&workers[at], job_acquire));
    }
    worker_post(&workers[0], job_take_a_second);
    EVENTUALLY(stats(f).waiting == 1);
    CHECK_EQ(worker_run(&workers[1], job_take_a_second), LP_WAIT_CYCLE);
    CHECK_OK(worker_result(&workers[0]));
    for (int at = 0; at < 2; at++) {
        CHECK_OK(worker_run(&workers[at], job_evict));
        worker_exit(&workers[at]);
    }
}

TEST(a_release_gives_a_waiter_the_portable_slot_or_the_pinned_permit, ANY)
{
    struct worker waiter;
    open_pool(f, 1);
    lp_lease held = take(f);
    worker_start(&waiter, f);
    worker_queue(&waiter);
    CHECK_OK(release(f, &held));

    CHECK_OK(worker_result(&waiter));
    CHECK_EQ(serial_of(&waiter.lease), f->config.portable ? 1 : 2);
    CHECK_EQ(stats(f).evicted_rebalance, f->config.portable ? 0 : 1);
    CHECK_OK(worker_run(&waiter, job_discard));
    worker_exit(&waiter);
}

TEST(waiters_are_served_in_arrival_order, ANY)
{
    struct worker waiters[4];
    open_pool(f, 1);
    lp_lease held = take(f);
    for (int i = 0; i < 4; i++) {
        worker_start(&waiters[i], f);
        worker_queue(&waiters[i]);
    }
    CHECK_OK(discard(f, &held));
    for (int i = 0; i < 4; i++) {
        check_served(&waiters[i]);
    }
    CHECK_EQ(f->created, 5);
}

TEST(nobody_barges_past_a_waiter_without_patience, ANY)
{
    struct worker waiter;
    f->config.patience_us = 0;
    open_pool(f, 1);
    lp_lease lease = take(f);
    worker_start(&waiter, f);
    worker_queue(&waiter);
    CHECK_OK(release(f, &lease));
    CHECK_EQ(acquire(f, LP_NO_WAIT, &lease), LP_SATURATED);
    check_served(&waiter);
}

TEST(a_failed_create_passes_the_permit_to_the_next_waiter, ANY)
{
    struct worker waiters[3];
    open_pool(f, 1);
    lp_lease held = take(f);
    for (int i = 0; i < 3; i++) {
        worker_start(&waiters[i], f);
        worker_queue(&waiters[i]);
    }
    f->create_fails = true;
    CHECK_OK(discard(f, &held));
    for (int i = 0; i < 3; i++) {
        CHECK_EQ(worker_result(&waiters[i]), LP_CREATE_FAILED);
        worker_exit(&waiters[i]);
    }
    f->create_fails = false;
}
