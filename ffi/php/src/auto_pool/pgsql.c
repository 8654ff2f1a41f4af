/* lanepool.auto_pool for pg_connect() and pg_pconnect(). */
#include "auto_pool/auto_pool.h"
#include "auto_pool/lender.h"
#include "auto_pool/wrappers.h"
#include "native/pdo_handle.h"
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
    struct shared_link *next;
    zend_string *key; /* what ext/pgsql shares it by */
    uint32_t objects;
    pid_t process;
    void *persistent;      /* its PGconn, or NULL */
    bool is_unlisted;      /* ext/pgsql has dropped that from the persistent list */
    lanepool_wire *permit; /* or NULL */
} shared_link;

/* The request's. It is no module global, since PQfinish() may be called after those have gone. */
static _Thread_local shared_link *links;

static int unlist(zval *entry, void *handle)
{
    return Z_RES_P(entry)->ptr == handle ? ZEND_HASH_APPLY_REMOVE : ZEND_HASH_APPLY_KEEP;
}

static void end_link(shared_link *self)
{
    shared_link **place = &links;

    while (*place != self) {
        place = &(*place)->next;
    }
    *place = self->next;
    if (self->is_unlisted) {
        lanepool_pq_finish(self->persistent);
    } else if (self->persistent) {
        zend_hash_apply_with_argument(&EG(persistent_list), unlist, self->persistent);
    }
    if (self->permit) {
        lanepool_wire_note_closed(self->permit);
    }
    zend_string_release(self->key);
    efree(self);
}

/* A result, a large object and a pg_socket() stream each point to their PGconn, and PHP expects a
 * persistent one to outlive them. */
static bool may_be_pointed_to(void)
{
    const zend_class_entry *result = lanepool_find_class("pgsql\\result");
    const zend_class_entry *large_object = lanepool_find_class("pgsql\\lob");
    const zend_resource *resource;

    for (uint32_t i = 1; i < EG(objects_store).top; i++) {
        const zend_object *object = EG(objects_store).object_buckets[i];

        if (IS_OBJ_VALID(object) && (object->ce == result || object->ce == large_object)) {
            return true;
        }
    }
    ZEND_HASH_FOREACH_PTR(&EG(regular_list), resource)
    {
        if (resource->type == php_file_le_stream() &&
            strcmp(((php_stream *)resource->ptr)->ops->label, "PostgreSQL link") == 0) {
            return true;
        }
    }
    ZEND_HASH_FOREACH_END();
    return false;
}

/* A persistent link that cannot end here does so with the request. */
static void drop_object(void *data)
{
    shared_link *self = data;

    if (--self->objects == 0 && (!self->persistent || (EG(active) && !may_be_pointed_to()))) {
        end_link(self);
    }
}

/* ext/pgsql frees a persistent link that it cannot reconnect, although objects still have it. */
static bool keeps_handle(void *handle)
{
    for (shared_link *it = links; it && handle; it = it->next) {
        if (it->persistent == handle) {
            it->is_unlisted = true;
            return true;
        }
    }
    return false;
}

void lanepool_auto_pool_end_request(void)
{
    while (links) {
        end_link(links);
    }
}

static shared_link *find(const zend_string *key)
{
    shared_link *it = links;

    while (it && (it->is_unlisted || !zend_string_equals(it->key, key))) {
        it = it->next;
    }
    return it;
}

/* In a fork child they lead nowhere, and ext/pgsql would give them out again. */
static void unlist_inherited(void)
{
    for (const shared_link *it = links; it; it = it->next) {
        if (it->persistent && !it->is_unlisted && it->process != getpid()) {
            zend_hash_apply_with_argument(&EG(persistent_list), unlist, it->persistent);
        }
    }
}

/* The PGconn that a call has added to the persistent list, or NULL. */
static void *new_persistent(uint32_t count_before)
{
    const zend_resource *entry;

    if (zend_hash_num_elements(&EG(persistent_list)) > count_before) {
        ZEND_HASH_REVERSE_FOREACH_PTR(&EG(persistent_list), entry)
        {
            return entry->ptr;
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
    if (has_seam) {
        unlist_inherited();
    }
    const bool is_persistent = original == original_pconnect && INI_BOOL("pgsql.allow_persistent");
    const uint32_t count_before = zend_hash_num_elements(&EG(persistent_list));
    zend_string *key = zend_strpprintf(0, "%d " ZEND_LONG_FMT " %s", is_persistent,
                                       flags & ~FORCE_NEW, ZSTR_VAL(conninfo));
    const bool is_shared = (is_persistent || !(flags & FORCE_NEW)) && find(key);
    lanepool_wire *permit = NULL;

    if (has_seam || is_shared) {
        lanepool_call_pooled(lanepool_auto_lender(), original, INTERNAL_FUNCTION_PARAM_PASSTHRU);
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
    /* An error handler may have closed the link meanwhile, so it is looked up again. */
    shared_link *self = is_shared ? find(key) : NULL;
    if (!self) {
        self = emalloc(sizeof *self);
        *self = (shared_link){
            .next = links, .key = zend_string_copy(key), .process = getpid(), .permit = permit};
        self->persistent = is_persistent ? new_persistent(count_before) : NULL;
        links = self;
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
        lanepool_call_pooled(lanepool_auto_lender(), original, INTERNAL_FUNCTION_PARAM_PASSTHRU);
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
    lanepool_postgres_upcalls =
        (lanepool_postgres_upcall_table){lanepool_auto_lender, keeps_handle};
}
