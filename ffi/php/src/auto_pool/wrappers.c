#include "auto_pool/wrappers.h"

#include "auto_pool/lender.h"
#include "native/pdo_handle.h"

static zif_handler wrap(HashTable *functions, const char *lowercase_name, zif_handler wrapper)
{
    zend_function *function =
        zend_hash_str_find_ptr(functions, lowercase_name, strlen(lowercase_name));
    zif_handler original = function ? function->internal_function.handler : NULL;

    if (function) {
        function->internal_function.handler = wrapper;
    }
    return original;
}

zif_handler lanepool_wrap_function(const char *lowercase_name, zif_handler wrapper)
{
    return wrap(CG(function_table), lowercase_name, wrapper);
}

zif_handler lanepool_wrap_method(const char *lowercase_class, const char *lowercase_name,
                                 zif_handler wrapper)
{
    zend_class_entry *root = lanepool_find_class(lowercase_class);
    zif_handler original = root ? wrap(&root->function_table, lowercase_name, wrapper) : NULL;
    zend_class_entry *ce;

    ZEND_HASH_FOREACH_PTR(CG(class_table), ce)
    {
        const zend_function *method =
            zend_hash_str_find_ptr(&ce->function_table, lowercase_name, strlen(lowercase_name));

        if (original && method && method->common.scope == root) {
            wrap(&ce->function_table, lowercase_name, wrapper);
        }
    }
    ZEND_HASH_FOREACH_END();
    return original;
}

void lanepool_call_pooled(lanepool_lender *lender, zif_handler original,
                          INTERNAL_FUNCTION_PARAMETERS)
{
    lanepool_lender *outer = LANEPOOL_G(lender);

    LANEPOOL_G(lender) = lender;
    original(INTERNAL_FUNCTION_PARAM_PASSTHRU);
    LANEPOOL_G(lender) = outer;
}

const char *lanepool_text_argument(zend_execute_data *execute_data, uint32_t position)
{
    const zval *argument =
        ZEND_NUM_ARGS() >= position ? ZEND_CALL_ARG(execute_data, position) : NULL;

    return argument && Z_TYPE_P(argument) == IS_STRING ? Z_STRVAL_P(argument) : NULL;
}

static lanepool_bytes name(const lanepool_client *client)
{
    return lanepool_bytes_copy(lanepool_bytes_of(((const lanepool_unseamed_call *)client)->name));
}

/* The lease is for a wire that stands for the permit, and the connection is made once it is held.
 */
static lanepool_wire *open_wire(lanepool_client *client)
{
    return ((lanepool_unseamed_call *)client)->wire = lanepool_wire_without_seam(-1);
}

static bool attach(lanepool_client *client, lanepool_wire *wire, bool is_new)
{
    return false;
}

static void refuse(lanepool_client *client, const char *reason)
{
    lanepool_unseamed_call *call = (lanepool_unseamed_call *)client;

    call->wire = NULL;
    call->fail(call, reason);
}

lanepool_wire *lanepool_call_with_permit(lanepool_unseamed_call *call)
{
    static const lanepool_client_ops ops = {name, NULL, open_wire, attach, refuse};
    const lanepool_bytes own = lanepool_bytes_of(call->name);
    lanepool_lender *lender = lanepool_auto_lender();

    call->client = (lanepool_client){
        .ops = &ops, .key = lanepool_login_key(&own, 1, &own.start, 0, false, false)};
    lender->lend(lender, &call->client);
    zend_string_release(call->name);
    if (!call->wire) {
        return NULL;
    }
    lanepool_wire_add_reference(call->wire);
    call->original(call->execute_data, call->return_value);
    if (call->has_connected(call)) {
        return call->wire;
    }
    lanepool_wire_note_closed(call->wire);
    return NULL;
}
