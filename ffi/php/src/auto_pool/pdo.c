/* lanepool.auto_pool for `new PDO` and PDO::connect(). */
#include "auto_pool/auto_pool.h"
#include "auto_pool/coroutines.h"
#include "auto_pool/lender.h"
#include "auto_pool/wrappers.h"
#include "native/pdo_handle.h"
#include "support/object_watch.h"
#include "support/wires.h"
#include "wires/client.h"
#include "wires/dsn.h"
#include "wires/rollback.h"
#include "wires/seam.h"

#include <Zend/zend_exceptions.h>

static zif_handler original_construct;
static zif_handler original_connect;

/* What has to happen when an object has been freed. */
typedef struct ending {
    zend_string *persistent_id; /* or NULL */
    const pdo_dbh_t *handle;
    lanepool_wire *permit; /* or NULL */
} ending;

static void end(void *data)
{
    ending *self = data;

    if (self->persistent_id) {
        const zend_resource *entry = zend_hash_find_ptr(&EG(persistent_list), self->persistent_id);

        /* The list has one reference to the handle. */
        if (entry && entry->ptr == self->handle && self->handle->refcount == 1) {
            zend_hash_del(&EG(persistent_list), self->persistent_id);
        }
        zend_string_release(self->persistent_id);
    }
    if (self->permit) {
        lanepool_wire_note_closed(self->permit);
    }
    efree(self);
}

static zval *object_of(zend_execute_data *execute_data, zval *return_value)
{
    return Z_TYPE_P(ZEND_THIS) == IS_OBJECT ? ZEND_THIS : return_value;
}

static bool has_connected(const lanepool_unseamed_call *call)
{
    return lanepool_connected_handle(object_of(call->execute_data, call->return_value)) != NULL;
}

static void fail(const lanepool_unseamed_call *call, const char *reason)
{
    zend_throw_exception_ex(lanepool_find_class("pdoexception"), 0, "SQLSTATE[08004] %s", reason);
}

static void watch(zval *object, lanepool_wire *permit)
{
    pdo_dbh_t *handle = lanepool_connected_handle(object);
    lp_dialect dialect;

    if (!handle) {
        return;
    }
    const bool is_pooled = lanepool_pdo_dialect(handle, &dialect) && dialect != LP_DIALECT_SQLITE;
    const bool is_persistent = is_pooled && handle->is_persistent;

    if (is_pooled) {
        lanepool_limit_last_rollback(handle);
    }
    if (is_persistent || permit) {
        ending *self = ecalloc(1, sizeof *self);

        self->handle = handle;
        self->permit = permit;
        if (is_persistent) {
            self->persistent_id =
                zend_string_init(handle->persistent_id, handle->persistent_id_len, false);
        }
        lanepool_object_watch_end(Z_OBJ_P(object));
        lanepool_object_watch(Z_OBJ_P(object), end, self);
    }
}

static void connect_with(zif_handler original, INTERNAL_FUNCTION_PARAMETERS)
{
    lanepool_lender *lender = lanepool_auto_lender_for_pdo();
    lanepool_wire *permit = NULL;
    lp_dialect dialect;

    /* Any other lender is Lanepool\PDO's, which is making a handle for itself. */
    const lanepool_lender *outer = LANEPOOL_G(lender);
    if (!lender || (outer && outer != lender && outer != lanepool_auto_lender())) {
        original(INTERNAL_FUNCTION_PARAM_PASSTHRU);
        return;
    }
    const char *dsn = lanepool_text_argument(execute_data, 1);
    dsn = dsn ? lanepool_dsn_resolve(dsn) : "";
    const bool is_known = lanepool_dsn_dialect(dsn, &dialect);

    if (is_known ? lanepool_is_left_to_swoole(dialect)
                 : lanepool_is_left_to_swoole(LP_DIALECT_MYSQL) ||
                       lanepool_is_left_to_swoole(LP_DIALECT_POSTGRES)) {
        original(INTERNAL_FUNCTION_PARAM_PASSTHRU);
        return;
    }
    /* The DSN may be in a file, or an object. */
    if (!is_known) {
        lanepool_seam_install(LANEPOOL_PDO_PGSQL);
        lanepool_seam_install(LANEPOOL_PDO_MYSQL);
    }
    if (!is_known || dialect == LP_DIALECT_SQLITE || lanepool_seam_install_for_pdo(dialect)) {
        lanepool_call_pooled(lender, original, INTERNAL_FUNCTION_PARAM_PASSTHRU);
    } else if (!lanepool_pdo_has_driver(dialect)) {
        original(INTERNAL_FUNCTION_PARAM_PASSTHRU);
    } else {
        permit = lanepool_call_with_permit(&(lanepool_unseamed_call){
            .name = lanepool_name_of_dsn(dialect, dsn, lanepool_text_argument(execute_data, 2)),
            .original = original,
            .execute_data = execute_data,
            .return_value = return_value,
            .has_connected = has_connected,
            .fail = fail,
        });
    }
    watch(object_of(execute_data, return_value), permit);
}

static ZEND_NAMED_FUNCTION(construct)
{
    connect_with(original_construct, INTERNAL_FUNCTION_PARAM_PASSTHRU);
}

static ZEND_NAMED_FUNCTION(connect_statically)
{
    connect_with(original_connect, INTERNAL_FUNCTION_PARAM_PASSTHRU);
}

void lanepool_auto_pool_wrap_pdo(void)
{
    original_construct = lanepool_wrap_method("pdo", "__construct", construct);
    original_connect = lanepool_wrap_method("pdo", "connect", connect_statically);
}
