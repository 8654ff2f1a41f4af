/* The life of a Lanepool\PDO object. */
#include "pooled.h"

void lanepool_pdo_call(zend_object *pdo, const char *lowercase_name, zval *result, uint32_t count,
                       zval *arguments)
{
    zend_function *method = zend_hash_str_find_ptr(&lanepool_pdo.pdo->function_table,
                                                   lowercase_name, strlen(lowercase_name));

    zend_call_known_instance_method(method, pdo, result, count, arguments);
}

static void release_table(HashTable *table)
{
    if (table) {
        zend_array_release(table);
    }
}

static void template_delete(lanepool_template *template)
{
    template->object->handlers = template->parent_handlers;
    lanepool_sessions_end(template);
    /* As the request ends, a statement may be freed after its template. */
    lanepool_unlink(&template->broken_statements);
    lanepool_template_close_pool(template);
    lanepool_callback_free(&template->credentials);
    zval_ptr_dtor(&template->username);
    zval_ptr_dtor(&template->password);
    zval_ptr_dtor(&template->server_version);
    if (template->dsn) {
        zend_string_release(template->dsn);
    }
    release_table(template->connect_options);
    release_table(template->init_sql);
    release_table(template->pool_options);
    release_table(template->functions);
    release_table(template->attributes);
    efree(template);
}

static void template_free(zend_object *object)
{
    lanepool_template *template = (lanepool_template *)object->handlers;

    /* Weak references go first: closing the pool may run code that would use one. */
    template->parent_handlers->free_obj(object);
    zend_fiber_switch_block();
    template_delete(template);
    zend_fiber_switch_unblock();
}

lanepool_template *lanepool_template_if_any(const zend_object *object)
{
    return object->handlers->free_obj == template_free ? (lanepool_template *)object->handlers
                                                       : NULL;
}

lanepool_template *lanepool_template_of(zend_object *object)
{
    lanepool_template *template = lanepool_template_if_any(object);

    if (UNEXPECTED(!template)) {
        zend_throw_error(NULL, "%s object is uninitialized", ZSTR_VAL(object->ce->name));
    }
    return template;
}

static void set_string_or_null(zval *value, zend_string *text)
{
    ZVAL_NULL(value);
    if (text) {
        ZVAL_STR_COPY(value, text);
    }
}

bool lanepool_template_new(zend_object *object, zend_string *dsn, zend_string *username,
                           zend_string *password, HashTable *options)
{
    pdo_dbh_t *own = php_pdo_dbh_fetch_inner(object);
    lp_config config = LP_CONFIG_INIT;
    zend_string *name = NULL;

    /* A constructor that is still running has a default, too. */
    if (object->handlers->free_obj == template_free || own->driver || own->default_fetch_type) {
        zend_throw_error(NULL, "%s object is already initialized", ZSTR_VAL(object->ce->name));
        return false;
    }
    lanepool_template *template = ecalloc(1, sizeof *template);
    template->handlers = *object->handlers;
    template->handlers.free_obj = template_free;
    template->parent_handlers = object->handlers;
    template->object = object;
    template->serial = ++LANEPOOL_G(last_serial);
    template->attribute_version = template->serial;
    template->functions = zend_new_array(0);
    template->attributes = zend_new_array(0);
    lanepool_list_init(&template->sessions);
    lanepool_list_init(&template->broken_statements);
    set_string_or_null(&template->username, username);
    set_string_or_null(&template->password, password);
    own->methods = &lanepool_own_methods;
    own->error_mode = PDO_ERRMODE_EXCEPTION;
    own->default_fetch_type = PDO_FETCH_BOTH;

    if (!lanepool_template_read_options(template, dsn, options, &config, &name) ||
        !lanepool_template_open_pool(template, &config, name)) {
        template_delete(template);
        own->default_fetch_type = 0;
        return false;
    }
    object->handlers = &template->handlers;
    return true;
}
