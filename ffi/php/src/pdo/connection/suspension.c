#include "pdo/connection/suspension.h"

#include "driver/exception_guard.h"
#include "pdo/connection/cancel.h"
#include "pdo/errors.h"
#include "support/clock.h"

#include <Zend/zend_exceptions.h>
#include <poll.h>

/* A server ignores a cancel that comes before it has begun the statement, so it is sent again. */
#define CANCEL_AGAIN_NS 200000000
#define POSTPONEMENT_NS 5000000

static lanepool_connection *connection_of(lanepool_suspension *self)
{
    return (lanepool_connection *)((char *)self - offsetof(lanepool_connection, suspension));
}

static lanepool_suspension *suspension_in(lanepool_link *link)
{
    return (lanepool_suspension *)((char *)link - offsetof(lanepool_suspension, link));
}

static void plan_next_cancel(lanepool_suspension *self, lanepool_cancel_outcome last)
{
    uint64_t *delivered_at = &LANEPOOL_G(suspensions).delivered_at;
    const uint64_t now = lanepool_now();

    if (last == LANEPOOL_CANCEL_DELIVERED) {
        self->has_cancelled = true;
        self->cancel_at = now + CANCEL_AGAIN_NS;
        *delivered_at = now;
        return;
    }
    self->cancel_at = now + POSTPONEMENT_NS;
    /* The wait for a first turn is not counted, as long as the server takes the others' cancels. */
    if (!self->has_cancelled) {
        self->give_up_at = MAX(self->give_up_at, *delivered_at + LANEPOOL_LONGEST_CANCEL_NS);
    }
}

/* Cancels the statement until the server answers. False if the wire has to be abandoned. */
static bool await_cancelled(lanepool_suspension *self, lanepool_socket_wait wait, bool suspends)
{
    lanepool_wait_outcome outcome = LANEPOOL_TIMED_OUT;

    while (outcome == LANEPOOL_TIMED_OUT && lanepool_now() < self->give_up_at) {
        if (lanepool_now() >= self->cancel_at) {
            const lanepool_cancel_outcome cancel =
                lanepool_cancel(self->pooled, connection_of(self), suspends, self->give_up_at);

            if (cancel == LANEPOOL_CANCEL_FAILED || EG(exception)) {
                return false;
            }
            plan_next_cancel(self, cancel);
        }
        wait.timeout_ms = lanepool_ms_until(MIN(self->cancel_at, self->give_up_at));
        outcome = lanepool_await(&wait, suspends);
    }
    return outcome == LANEPOOL_IS_READY;
}

static int wait_after_interruption(lanepool_suspension *self, const lanepool_socket_wait *wait)
{
    /* What the main flow is thrown may have come out of the loop, which must not run on. */
    const bool suspends =
        !lanepool_is_main_flow() && !(EG(exception) && zend_is_unwind_exit(EG(exception)));
    lanepool_exception_guard guard;

    lanepool_guard_enter(&guard);
    /* A request that has been sent in part can only be ended by closing. */
    const bool is_ready = !(wait->events & POLLOUT) && await_cancelled(self, *wait, suspends);
    if (EG(exception)) {
        lanepool_cancel_and_block(self->pooled, connection_of(self), self->give_up_at);
    }
    lanepool_guard_pass_on(&guard);
    lanepool_guard_catch(&guard, NULL, NULL);
    lanepool_guard_leave(&guard);
    /* The task is told by its exception, and needs no warning as well. */
    connection_of(self)->handle->error_mode = PDO_ERRMODE_SILENT;
    return is_ready ? wait->timeout_ms : LANEPOOL_GIVE_UP;
}

/* mysqlnd gives up on a connection whose read has timed out, so no answer is awaited. */
static int cancel_after_timeout(lanepool_suspension *self)
{
    const uint64_t deadline = lanepool_now() + LANEPOOL_LONGEST_CANCEL_NS;
    const lanepool_connection *connection = connection_of(self);
    const bool suspends = lanepool_pooled_pdo_suspends(self->pooled);
    lanepool_socket_wait pause = {.wire = connection->base.wire,
                                  .descriptor = lanepool_wire_descriptor(connection->base.wire),
                                  .timeout_ms = POSTPONEMENT_NS / 1000000,
                                  .events = POLLPRI};

    lanepool_wire_note_unfinished(pause.wire);
    while (lanepool_cancel(self->pooled, connection, suspends, deadline) ==
               LANEPOOL_CANCEL_POSTPONED &&
           lanepool_await(&pause, suspends) == LANEPOOL_TIMED_OUT && lanepool_now() < deadline) {
    }
    return LANEPOOL_GIVE_UP;
}

static int wait_in_call(lanepool_suspension *self, const lanepool_socket_wait *wait)
{
    if (self->give_up_at) {
        return wait_after_interruption(self, wait);
    }
    switch (lanepool_await(wait, lanepool_pooled_pdo_suspends(self->pooled))) {
    case LANEPOOL_IS_READY:
        return wait->timeout_ms;
    case LANEPOOL_TIMED_OUT:
        return cancel_after_timeout(self);
    case LANEPOOL_INTERRUPTED:
        self->cancel_at = 0;
        self->has_cancelled = false;
        self->give_up_at = lanepool_now() + LANEPOOL_LONGEST_CANCEL_NS;
        return wait_after_interruption(self, wait);
    default:
        return LANEPOOL_GIVE_UP;
    }
}

/* After a bailout the connection stays busy, and the request's end cancels its statement. */
static int on_wait(lanepool_wire_waiter *waiter, const lanepool_socket_wait *wait)
{
    lanepool_suspension *self = (lanepool_suspension *)waiter;

    if (self->is_waiting) {
        return LANEPOOL_GIVE_UP;
    }
    if (!connection_of(self)->calls || self->caller != lanepool_task_if_begun()) {
        return wait->timeout_ms;
    }
    self->is_waiting = true;
    lanepool_link_before(&LANEPOOL_G(suspensions).waiting, &self->link);
    const int timeout_ms = wait_in_call(self, wait);
    lanepool_unlink(&self->link);
    self->is_waiting = false;
    return timeout_ms;
}

void lanepool_suspension_begin_loan(lanepool_connection *connection,
                                    const lanepool_pooled_pdo *pooled)
{
    lanepool_suspension *self = &connection->suspension;

    *self = (lanepool_suspension){.waiter = {on_wait}, .pooled = pooled->suspends ? pooled : NULL};
    lanepool_wire_set_waiter(connection->base.wire, self->pooled ? &self->waiter : NULL);
}

void lanepool_connection_end_call(lanepool_connection *connection)
{
    lanepool_suspension *self = &connection->suspension;

    connection->calls--;
    if (UNEXPECTED(self->give_up_at)) {
        self->give_up_at = 0;
        connection->handle->error_mode = php_pdo_dbh_fetch_inner(self->pooled->object)->error_mode;
    }
}

bool lanepool_is_waiting_for_postgres(const pdo_dbh_t *handle)
{
    const lanepool_link *list = &LANEPOOL_G(suspensions).waiting;

    for (lanepool_link *it = list->next; it != list; it = it->next) {
        const lanepool_connection *connection = connection_of(suspension_in(it));

        if (connection->handle == handle) {
            return connection->dialect == LP_DIALECT_POSTGRES;
        }
    }
    return false;
}

void lanepool_refuse_busy(void)
{
    lanepool_pdo_throw("HY010", "The connection is busy with a call that is suspended: let that "
                                "call return first, or give each task a statement of its own");
}

void lanepool_suspensions_begin_request(void)
{
    LANEPOOL_G(suspensions).cancelling_logins = 0;
    lanepool_list_init(&LANEPOOL_G(suspensions).waiting);
}

void lanepool_suspensions_end_request(void)
{
    const lanepool_link *list = &LANEPOOL_G(suspensions).waiting;
    uint64_t deadline = lanepool_now() + LANEPOOL_LONGEST_CANCEL_NS;

    while (!lanepool_list_is_empty(list)) {
        lanepool_suspension *self = suspension_in(list->next);

        lanepool_unlink(&self->link);
        if (lanepool_cancel_and_block(self->pooled, connection_of(self), deadline) ==
            LANEPOOL_CANCEL_DELIVERED) {
            deadline = lanepool_now() + LANEPOOL_LONGEST_CANCEL_NS;
        }
        lanepool_wire_abandon(connection_of(self)->base.wire);
    }
}
