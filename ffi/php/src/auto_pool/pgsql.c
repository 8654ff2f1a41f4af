/* lanepool.auto_pool for pg_connect() and pg_pconnect(). */
#include "auto_pool/auto_pool.h"
#include "auto_pool/lender.h"
#include "auto_pool/wrappers.h"
#include "support/object_watch.h"
#include "support/wires.h"
#include "wires/dsn.h"
#include "wires/postgres.h"
#include "wires/seam.h"

/* PGSQL_CONNECT_FORCE_NEW. */
#define FORCE_NEW 2

static zif_handler original_connect;
static zif_handler original_pconnect;
static zif_handler original_close;

/* A connection that ends with the last of its objects: a persistent one, or one with no seam. */
typedef struct shared_link {
    lanepool_link link; /* in LANEPOOL_G(pgsql_links) */
    zend_string *key;   /* what ext/pgsql shares it by, or NULL */
    uint32_t objects;
    zend_string *persistent_id; /* or NULL */
    lanepool_wire *permit;      /* or NULL */
} shared_link;

static void drop_object(void *data)
{
    shared_link *self = data;

    if (--self->objects > 0) {
        return;
    }
    lanepool_unlink(&self->link);
    if (self->persistent_id) {
        zend_hash_del(&EG(persistent_list), self->persistent_id);
        zend_string_release(self->persistent_id);
    }
    if (self->permit) {
        lanepool_wire_note_closed(self->permit);
    }
    if (self->key) {
        zend_string_release(self->key);
    }
    efree(self);
}

static shared_link *find(const zend_string *key)
{
    lanepool_link *list = &LANEPOOL_G(pgsql_links);

    for (lanepool_link *it = list->next; it != list; it = it->next) {
        if (((shared_link *)it)->key && zend_string_equals(((shared_link *)it)->key, key)) {
            return (shared_link *)it;
        }
    }
    return NULL;
}

/* The key of the entry that a call has added to the persistent list, or NULL. */
static zend_string *new_persistent_id(uint32_t count_before)
{
    const zend_string *key;

    if (zend_hash_num_elements(&EG(persistent_list)) > count_before) {
        ZEND_HASH_REVERSE_FOREACH_STR_KEY(&EG(persistent_list), key)
        {
            return zend_string_init(ZSTR_VAL(key), ZSTR_LEN(key), false);
        }
        ZEND_HASH_FOREACH_END();
    }
    return NULL;
}

static bool has_connected(const lanepool_unseamed_call *call)
{
    return Z_TYPE_P(call->return_value) == IS_OBJECT;
}

static void fail(const lanepool_unseamed_call *call, const char *reason)
{
    php_error_docref(NULL, E_WARNING, "Unable to connect to PostgreSQL server: %s", reason);
    ZVAL_FALSE(call->return_value);
}

static void connect_and_track(zif_handler original, bool has_seam, INTERNAL_FUNCTION_PARAMETERS)
{
    zend_string *conninfo;
    zend_long flags = 0;

    if (zend_parse_parameters(ZEND_NUM_ARGS(), "S|l", &conninfo, &flags) == FAILURE) {
        RETURN_THROWS();
    }
    const bool is_persistent = original == original_pconnect;
    const uint32_t count_before = zend_hash_num_elements(&EG(persistent_list));
    zend_string *key = zend_strpprintf(0, "%d " ZEND_LONG_FMT " %s", is_persistent,
                                       flags & ~FORCE_NEW, ZSTR_VAL(conninfo));
    shared_link *self = is_persistent || !(flags & FORCE_NEW) ? find(key) : NULL;
    lanepool_wire *permit = NULL;

    if (has_seam || self) {
        lanepool_call_pooled(original, INTERNAL_FUNCTION_PARAM_PASSTHRU);
    } else {
        permit = lanepool_call_with_permit(&(lanepool_unseamed_call){
            .name = lanepool_name_of_conninfo(ZSTR_VAL(conninfo)),
            .original = original,
            .execute_data = execute_data,
            .return_value = return_value,
            .has_connected = has_connected,
            .fail = fail,
        });
    }
    if (Z_TYPE_P(return_value) != IS_OBJECT || lanepool_object_is_watched(Z_OBJ_P(return_value))) {
        if (permit) {
            lanepool_wire_note_closed(permit);
        }
        zend_string_release(key);
        return;
    }
    /* An error handler may have closed the link that was found. */
    self = self ? find(key) : NULL;
    if (!self) {
        self = emalloc(sizeof *self);
        *self = (shared_link){.key = zend_string_copy(key), .permit = permit};
        lanepool_link_before(&LANEPOOL_G(pgsql_links), &self->link);
    }
    if (is_persistent && !self->persistent_id) {
        self->persistent_id = new_persistent_id(count_before);
    }
    self->objects++;
    lanepool_object_watch(Z_OBJ_P(return_value), drop_object, self);
    zend_string_release(key);
}

static void connect_with(zif_handler original, INTERNAL_FUNCTION_PARAMETERS)
{
    if (!lanepool_auto_lender()) {
        original(INTERNAL_FUNCTION_PARAM_PASSTHRU);
        return;
    }
    const bool has_seam = lanepool_seam_install(LANEPOOL_PGSQL);
    if (has_seam && original == original_connect) {
        lanepool_call_pooled(original, INTERNAL_FUNCTION_PARAM_PASSTHRU);
    } else {
        connect_and_track(original, has_seam, INTERNAL_FUNCTION_PARAM_PASSTHRU);
    }
}

static ZEND_NAMED_FUNCTION(pg_connect)
{
    connect_with(original_connect, INTERNAL_FUNCTION_PARAM_PASSTHRU);
}

static ZEND_NAMED_FUNCTION(pg_pconnect)
{
    connect_with(original_pconnect, INTERNAL_FUNCTION_PARAM_PASSTHRU);
}

static ZEND_NAMED_FUNCTION(pg_close)
{
    original_close(INTERNAL_FUNCTION_PARAM_PASSTHRU);
    if (Z_TYPE_P(return_value) == IS_TRUE && ZEND_NUM_ARGS() == 1 &&
        Z_TYPE_P(ZEND_CALL_ARG(execute_data, 1)) == IS_OBJECT) {
        lanepool_object_watch_end(Z_OBJ_P(ZEND_CALL_ARG(execute_data, 1)));
    }
}

void lanepool_auto_pool_wrap_pgsql(void)
{
    original_connect = lanepool_wrap_function("pg_connect", pg_connect);
    original_pconnect = lanepool_wrap_function("pg_pconnect", pg_pconnect);
    original_close = lanepool_wrap_function("pg_close", pg_close);
    lanepool_lender_for_resets = lanepool_auto_lender;
}
