#include "driver/hooks.h"

#include "driver/exception_guard.h"
#include "driver/fork.h"
#include "driver/full_server.h"
#include "native/pdo_handle.h"
#include "support/descriptor.h"
#include "support/exceptions.h"
#include "support/slow_peers.h"
#include "support/wires.h"

#include <netinet/in.h>
#include <netinet/tcp.h>

/* A peer that is no database may never close its side. */
#define OTHER_LINGER_MS 20

/* A reset callback may have real work to do, such as a commit. */
#define LONGEST_RESET_MS 30000

/* The engine leaves the keepalive of a socket that has an idle time of its own. */
#define LONGEST_KEEPALIVE_IDLE_S 32767

static int descriptor_of_pdo(zval *pdo, lp_hang_up *hang_up)
{
    hang_up->linger_ms = LANEPOOL_DATABASE_LINGER_MS;
    return lanepool_pdo_descriptor(pdo, hang_up);
}

/* The descriptor in what the socket callback returned. A bad value throws. */
static int descriptor_from(lanepool_slot *slot, zval *socket, lp_hang_up *hang_up)
{
    int descriptor = -1;

    if (Z_TYPE_P(socket) == IS_NULL) {
        return descriptor_of_pdo(&slot->value, hang_up);
    }
    if (lanepool_is_pdo(socket)) {
        ZVAL_COPY(&slot->pdo, socket);
        return descriptor_of_pdo(socket, hang_up);
    }
    hang_up->linger_ms = OTHER_LINGER_MS;
    if (!lanepool_descriptor_of(socket, &descriptor) && !EG(exception)) {
        zend_throw_exception_ex(lanepool_type_exception_ce, 0,
                                "The pool's $socket must return an open descriptor, a stream that "
                                "has one, a PDO or null, and this %s is none of them",
                                zend_zval_type_name(socket));
    }
    return descriptor;
}

static int find_descriptor(lanepool_driver *driver, lanepool_slot *slot, lp_hang_up *hang_up)
{
    zval socket = {0};

    ZVAL_NULL(&socket);
    if (lanepool_callback_is_set(&driver->hooks[LANEPOOL_SOCKET])) {
        lanepool_callback_call(&driver->hooks[LANEPOOL_SOCKET], &slot->value, &socket);
    }
    int descriptor = EG(exception) ? -1 : descriptor_from(slot, &socket, hang_up);
    zval_ptr_dtor(&socket);
    /* A connection from lanepool.auto_pool has other borrowers after this one. */
    return lanepool_descriptor_is_wires(descriptor) ? -1 : descriptor;
}

static bool make(lanepool_driver *driver, zval *value)
{
    if (driver->ops->make) {
        ZVAL_UNDEF(value);
        return driver->ops->make(driver, value);
    }
    lanepool_callback_call(&driver->hooks[LANEPOOL_FACTORY], NULL, value);
    return !EG(exception) && (!driver->ops->accept || driver->ops->accept(value));
}

/* libpq and mysqlnd turn keepalive on, unless the DSN says otherwise. */
static void keep_keepalive_off(int descriptor)
{
    const int idle = LONGEST_KEEPALIVE_IDLE_S;
    int is_on = 1;
    socklen_t size = sizeof is_on;

    if (getsockopt(descriptor, SOL_SOCKET, SO_KEEPALIVE, &is_on, &size) == 0 && !is_on) {
        setsockopt(descriptor, IPPROTO_TCP, TCP_KEEPIDLE, &idle, sizeof idle);
    }
}

bool lanepool_hook_create(lanepool_driver *driver, lp_op *op)
{
    uint32_t forks = driver->forks;
    zval value;

    op->lease.resource = NULL;
    if (!make(driver, &value)) {
        zval_ptr_dtor(&value);
        return false;
    }

    lanepool_slot *slot = lanepool_slot_new(driver, &value);
    op->lease.resource = slot;
    if (driver->forks == forks) {
        op->descriptor = driver->ops->descriptor ? driver->ops->descriptor(slot, &op->hang_up)
                                                 : find_descriptor(driver, slot, &op->hang_up);
        if (op->descriptor >= 0 && op->hang_up.linger_ms == LANEPOOL_DATABASE_LINGER_MS) {
            keep_keepalive_off(op->descriptor);
        }
        /* Only a shared budget is set against a server's limit. */
        op->hang_up.linger_ms = driver->name ? op->hang_up.linger_ms : 0;
        driver->has_sockets |= op->descriptor >= 0;
        /* A pool of wires sees to its own connections, which have `extra`. */
        driver->is_wary |= !slot->extra && (lanepool_is_pdo(&value) || !Z_ISUNDEF(slot->pdo));
    }
    /* What was being made during a fork may be the parent's too. */
    if (driver->forks != forks) {
        lanepool_fork_disown(slot);
    } else if (EG(exception)) {
        lanepool_hook_destroy(driver, slot, LANEPOOL_FOR_NOBODY);
        op->lease.resource = NULL;
    }
    return !EG(exception);
}

/* Takes what a factory or a destructor threw. */
static void pass_on_or_log(lanepool_exception_guard *guard, const lanepool_driver *driver,
                           lanepool_purpose purpose, const char *what)
{
    if (driver->ops->passes_exceptions_on && purpose != LANEPOOL_FOR_NOBODY) {
        lanepool_guard_pass_on(guard);
    }
    lanepool_guard_catch(guard, driver, what);
}

lp_status lanepool_hook_refill(lanepool_driver *driver, lp_op *op, lanepool_purpose purpose)
{
    lanepool_exception_guard guard;
    zend_object *refusal = NULL;

    lanepool_guard_enter(&guard);
    const bool made = lanepool_hook_create(driver, op);
    const lp_status next = !made && lanepool_has_met_full_server(driver)
                               ? lanepool_resume_on_full_server(driver, op, &refusal)
                               : lp_op_resume(op, made);
    lanepool_settle_refusal(refusal, next);
    if (driver->was_interrupted) {
        lanepool_guard_pass_on(&guard);
    }
    pass_on_or_log(&guard, driver, purpose, "the factory");
    lanepool_guard_leave(&guard);
    return next;
}

/* A fatal error makes PHP mark every object as destructed, without calling its destructor. */
static bool outlived_fatal_error(const lanepool_driver *driver)
{
    return !driver->retired && (OBJ_FLAGS(driver->owner) & IS_OBJ_DESTRUCTOR_CALLED);
}

void lanepool_hook_destroy(lanepool_driver *driver, lanepool_slot *slot, lanepool_purpose purpose)
{
    const lanepool_callback *destroy = &driver->hooks[LANEPOOL_DESTROY];
    lanepool_exception_guard guard;

    lanepool_guard_enter(&guard);
    if (lanepool_callback_is_set(destroy) && !outlived_fatal_error(driver)) {
        zval result;
        lanepool_callback_call(destroy, &slot->value, &result);
        zval_ptr_dtor(&result);
        pass_on_or_log(&guard, driver, purpose, "the destroy callback");
    }
    lanepool_slot_free(driver, slot);
    pass_on_or_log(&guard, driver, purpose, "the destructor of a resource");
    lanepool_guard_leave(&guard);
}

static bool passes(lanepool_driver *driver, lanepool_hook hook, lanepool_slot *slot,
                   const char *what)
{
    lanepool_exception_guard guard;
    zval result;

    lanepool_guard_enter(&guard);
    lanepool_callback_call(&driver->hooks[hook], &slot->value, &result);
    bool refused = Z_TYPE(result) == IS_FALSE;
    zval_ptr_dtor(&result);
    bool threw = EG(exception) != NULL;
    lanepool_guard_catch(&guard, driver, driver->ops->passes_exceptions_on ? NULL : what);
    lanepool_guard_leave(&guard);
    return !refused && !threw;
}

static zend_never_inline bool passes_on_socket(lanepool_driver *driver, lanepool_hook hook,
                                               lanepool_slot *slot, const char *what)
{
    lanepool_begin_call(driver->engine, slot,
                        hook == LANEPOOL_RESET ? LONGEST_RESET_MS : lanepool_longest_reply_ms());
    const bool has_passed = passes(driver, hook, slot, what);
    return lanepool_end_call(driver->engine, slot) && has_passed;
}

/* The engine itself limits a health check. */
static zend_always_inline bool passes_in_time(lanepool_driver *driver, lanepool_hook hook,
                                              lanepool_slot *slot, const char *what)
{
    return driver->has_sockets ? passes_on_socket(driver, hook, slot, what)
                               : passes(driver, hook, slot, what);
}

bool lanepool_hook_validate(lanepool_driver *driver, lanepool_slot *slot)
{
    return passes_in_time(driver, LANEPOOL_VALIDATE, slot, "the validate callback");
}

bool lanepool_hook_reset(lanepool_driver *driver, lanepool_slot *slot)
{
    /* The pool may be retired while the callback runs, and nothing would empty it again. */
    return passes_in_time(driver, LANEPOOL_RESET, slot, "the reset callback") && !driver->retired &&
           (!driver->is_wary || lanepool_slot_end_transaction(driver, slot));
}

bool lanepool_hook_check(lanepool_driver *driver, lanepool_slot *slot)
{
    return !lanepool_callback_is_set(&driver->hooks[LANEPOOL_CHECK]) ||
           passes(driver, LANEPOOL_CHECK, slot, "the health check");
}

void lanepool_hook_report(lanepool_driver *driver, lp_outcome outcome)
{
    lanepool_exception_guard guard;
    zval arguments[2];

    if (!driver->strategy || outcome == LP_OUTCOME_CREATE_FAILED) {
        return;
    }
    lanepool_guard_enter(&guard);
    ZVAL_OBJ(&arguments[0], driver->owner);
    if (outcome == LP_OUTCOME_SUCCESS) {
        lanepool_call_method(driver->strategy, "reportsuccess", NULL, 1, arguments);
    } else {
        object_init_ex(&arguments[1], zend_ce_exception);
        zend_update_property_string(zend_ce_exception, Z_OBJ(arguments[1]), ZEND_STRL("message"),
                                    "Resource validation failed");
        lanepool_call_method(driver->strategy, "reportfailure", NULL, 2, arguments);
        zval_ptr_dtor(&arguments[1]);
    }
    lanepool_guard_catch(&guard, driver, NULL);
    lanepool_guard_leave(&guard);
}
