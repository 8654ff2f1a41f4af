/* The one loop that carries out the engine's steps. */
#include "driver.h"
#include "hooks.h"
#include "label.h"

/* A blocked acquire serves PHP's interrupts this often. The promise is 100 ms. */
#define PARK_SLICE_MS 50

static bool is_step(lp_status status)
{
    return status >= LP_DO_CREATE;
}

/* Does what the VM does between instructions. A time limit does not return from here. */
static void serve_interrupts(void)
{
    if (!zend_atomic_bool_exchange(&EG(vm_interrupt), false)) {
        return;
    }
    if (zend_atomic_bool_load(&EG(timed_out))) {
        zend_timeout();
    }
    if (zend_interrupt_function) {
        zend_interrupt_function(EG(current_execute_data));
    }
}

static lp_status validate(lanepool_driver *driver, lp_op *op)
{
    bool valid = !EG(exception) && lanepool_hook_validate(driver, op->lease.resource);

    /* Only `exit` or the end of the fiber gets here, and then nobody wants another resource. */
    return EG(exception) ? lp_op_abort(op) : lp_op_resume(op, valid);
}

/* Carries out one step, and returns the next step or the result. */
static lp_status take_step(lanepool_driver *driver, lp_op *op, lp_status step)
{
    switch (step) {
    case LP_DO_CREATE:
        return EG(exception) ? lp_op_abort(op) : lp_op_resume(op, lanepool_hook_create(driver, op));
    case LP_DO_DESTROY:
        /* A freed owner took its slots with it. */
        if (driver->owner) {
            lanepool_hook_destroy(driver, op->lease.resource);
        }
        return lp_op_resume(op, true);
    case LP_DO_VALIDATE:
        return validate(driver, op);
    case LP_DO_RESET:
        return lp_op_resume(op, lanepool_hook_reset(driver, op->lease.resource));
    case LP_DO_REPORT_LEAK:
        if (driver->owner) {
            const lanepool_slot *slot = op->lease.resource;
            lanepool_leak_report(driver, &slot->site, op->held_ms);
        }
        return lp_op_resume(op, true);
    case LP_DO_WAIT:
        if (!EG(exception)) {
            serve_interrupts();
        }
        return EG(exception) ? lp_op_abort(op) : lp_op_park(op, PARK_SLICE_MS);
    case LP_DO_CHORES:
        lanepool_run_chores();
        return lp_op_resume(op, true);
    default:
        return lp_op_abort(op);
    }
}

/* Runs an operation from `first`, a step or already a result, to its result. */
static lp_status run(lanepool_driver *driver, lp_op *op, lp_status first)
{
    volatile lp_status status = first;

    if (!is_step(status)) {
        return status;
    }
    zend_try
    {
        while (is_step(status)) {
            status = take_step(driver, op, status);
        }
    }
    zend_catch
    {
        /* A resource that a callback had in hand is still open, and keeps its permit to the
         * request's end. So a destruction that the abort asks for stays pending too. */
        if (status != LP_DO_DESTROY && !(status == LP_DO_CREATE && op->lease.resource)) {
            lp_op_abort(op);
        }
        zend_bailout();
    }
    zend_end_try();
    return status;
}

static void drain(lp_pool *only)
{
    lp_op op;
    lp_status status;

    while (is_step(status = lp_op_chore(only, &op))) {
        lanepool_driver *driver = lp_pool_user_data(op.pool);
        zend_object *owner = driver->owner;

        /* The callback may drop the script's last reference to its pool. */
        if (owner) {
            GC_ADDREF(owner);
        }
        run(driver, &op, status);
        if (owner) {
            OBJ_RELEASE(owner);
        }
    }
}

void lanepool_run_chores(void)
{
    drain(NULL);
}

void lanepool_run_chores_of(lanepool_driver *driver)
{
    /* The engine keeps the first kind of round from nesting, and so may hold some of it back. */
    drain(NULL);
    drain(driver->engine);
}

lp_status lanepool_acquire_slow(lanepool_driver *driver, lp_op *op, lp_status status)
{
    status = run(driver, op, status);

    /* A destroy callback on the way exited, or its fiber was destroyed. */
    if (status == LP_OK && EG(exception)) {
        lanepool_release(driver, lanepool_take_lease(op));
        return LP_CANCELLED;
    }
    return status;
}

void lanepool_release_slow(lanepool_driver *driver, lp_op *op, lp_status status)
{
    status = run(driver, op, status);
    /* A lease from before a fork is the parent's to end. */
    if (status != LP_OK && !(status == LP_STALE_LEASE && driver->forks)) {
        zend_error(E_CORE_WARNING, "Lanepool: pool %s could not end a lease: %s",
                   lanepool_label_of(driver).text, lp_status_message(status));
    }
}

void lanepool_discard(lanepool_driver *driver, lanepool_slot *slot)
{
    lp_op op;

    lanepool_release_slow(driver, &op, lp_op_discard(driver->engine, &slot->lease, &op));
}
