/* Lanepool\PDO's getAttribute() and setAttribute(). */
#include "pdo/class/object.h"
#include "pdo/pooled_pdo.h"
#include "pdo/session/attributes.h"
#include "pdo/session/calls.h"
#include "pdo/session/refusals.h"
#include "pdo/session/session.h"
#include "pdo/session/statement.h"
#include "support/rules.h"

/* Says whether the pooled PDO knows the answer. */
static bool get_known(lanepool_pooled_pdo *pooled, zval *attribute, zval *result)
{
    zend_long id = Z_LVAL_P(attribute);
    const char *dsn = ZSTR_VAL(pooled->dsn);

    if (lanepool_attribute_is_pdos(id)) {
        lanepool_attribute_get_pdos(pooled, attribute, result);
    } else if (id == PDO_ATTR_DRIVER_NAME) {
        ZVAL_STRINGL(result, dsn, strcspn(dsn, ":"));
    } else if (id == PDO_ATTR_PERSISTENT) {
        ZVAL_FALSE(result);
    } else if (id == PDO_ATTR_SERVER_VERSION && !Z_ISUNDEF(pooled->server_version)) {
        ZVAL_COPY(result, &pooled->server_version);
    } else if (id >= LANEPOOL_ATTR_MIN && id < LANEPOOL_ATTR_END) {
        const zval *value = zend_hash_index_find(pooled->pool_options, (zend_ulong)id);
        ZVAL_COPY(result, value ? value : &EG(uninitialized_zval));
    } else {
        return false;
    }
    return true;
}

ZEND_METHOD(Lanepool_PDO, getAttribute)
{
    static const lanepool_method method = {.name = "getattribute"};
    zend_long id;
    zval attribute;

    ZEND_PARSE_PARAMETERS_START(1, 1)
        Z_PARAM_LONG(id)
    ZEND_PARSE_PARAMETERS_END();

    lanepool_session *session = lanepool_enter(ZEND_THIS);
    if (!session) {
        RETURN_THROWS();
    }
    lanepool_pooled_pdo *pooled = session->pooled;
    ZVAL_LONG(&attribute, id);
    if (get_known(pooled, &attribute, return_value)) {
        lanepool_clear_error(session);
    } else if (lanepool_session_connect(session, LANEPOOL_READS_RESULTS) &&
               lanepool_session_forward(session, &method, return_value, 1, &attribute) &&
               id == PDO_ATTR_SERVER_VERSION && Z_ISUNDEF(pooled->server_version)) {
        ZVAL_COPY(&pooled->server_version, return_value);
    }
    lanepool_session_leave(session);
}

static void set_drivers(lanepool_session *session, zval arguments[2], zval *result)
{
    static const lanepool_method method = {.name = "setattribute"};
    lanepool_pooled_pdo *pooled = session->pooled;
    zend_long id = Z_LVAL(arguments[0]);

    /* The usual one, which these drivers never refuse. */
    if (id == PDO_ATTR_EMULATE_PREPARES && pooled->dialect != LP_DIALECT_SQLITE &&
        Z_TYPE(arguments[1]) >= IS_FALSE && Z_TYPE(arguments[1]) <= IS_LONG) {
        lanepool_clear_error(session);
        ZVAL_TRUE(result);
    } else if (lanepool_session_connect(session, LANEPOOL_READS_RESULTS)) {
        lanepool_session_forward(session, &method, result, 2, arguments);
    }
    if (Z_TYPE_P(result) == IS_TRUE) {
        zval *before = zend_hash_index_find(pooled->attributes, (zend_ulong)id);

        if (!before || !zend_is_identical(before, &arguments[1])) {
            lanepool_toggles_note_change(&pooled->toggles, id);
        }
        lanepool_attribute_record(pooled, id, &arguments[1]);
    }
}

static void set_pdos(lanepool_session *session, zval arguments[2], zval *result)
{
    zval before = {0};

    lanepool_clear_error(session);
    lanepool_attribute_get_pdos(session->pooled, &arguments[0], &before);
    lanepool_attribute_set_pdos(session->pooled, arguments, result);
    if (!EG(exception) && !zend_is_identical(&before, &arguments[1])) {
        lanepool_toggles_note_change(&session->pooled->toggles, Z_LVAL(arguments[0]));
    }
    zval_ptr_dtor(&before);
}

/* This one is the server's setting, and so belongs to the task's session. */
static void set_autocommit(lanepool_session *session, zval arguments[2], zval *result)
{
    static const lanepool_method method = {.name = "setattribute"};

    if (!lanepool_is_main_flow() && lanepool_refuses_fiber(session->pooled)) {
        return;
    }
    if (!lanepool_session_connect(session, LANEPOOL_READS_RESULTS)) {
        return;
    }
    /* The driver sends nothing for the value that it has. */
    const pdo_dbh_t *handle = php_pdo_dbh_fetch_inner(lanepool_session_pdo(session));
    if (session->pooled->dialect == LP_DIALECT_MYSQL &&
        handle->auto_commit != (bool)zend_is_true(&arguments[1])) {
        lanepool_session_run(session, &method, NULL, 0, result, 2, arguments);
    } else {
        lanepool_session_forward(session, &method, result, 2, arguments);
    }
}

ZEND_METHOD(Lanepool_PDO, setAttribute)
{
    zend_long id;
    zval *value;
    zval arguments[2];

    ZEND_PARSE_PARAMETERS_START(2, 2)
        Z_PARAM_LONG(id)
        Z_PARAM_ZVAL(value)
    ZEND_PARSE_PARAMETERS_END();

    lanepool_session *session = lanepool_enter(ZEND_THIS);
    if (!session) {
        RETURN_THROWS();
    }
    ZVAL_LONG(&arguments[0], id);
    ZVAL_COPY_VALUE(&arguments[1], value);
    if (id >= LANEPOOL_ATTR_MIN && id < LANEPOOL_ATTR_END) {
        zend_argument_value_error(1, "is a pool option, which only the constructor takes");
    } else if (lanepool_attribute_is_pdos(id)) {
        set_pdos(session, arguments, return_value);
    } else if (id == PDO_ATTR_AUTOCOMMIT) {
        set_autocommit(session, arguments, return_value);
    } else {
        set_drivers(session, arguments, return_value);
    }
    lanepool_broken_statements_update(session->pooled);
    lanepool_session_leave(session);
}
