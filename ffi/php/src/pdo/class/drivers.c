/* The drivers' own methods, such as pgsqlGetPid() and getPid(), which Lanepool\PDO forwards. */
#include "native/pdo_handle.h"
#include "pdo/class/object.h"
#include "pdo/pooled_pdo.h"
#include "pdo/session/calls.h"
#include "pdo/session/functions.h"
#include "pdo/session/refusals.h"
#include "pdo/session/session.h"
#include "support/rules.h"

/* Whether the driver may have it: by its prefix, or from PHP 8.4 in the driver's class. */
static bool is_drivers(lp_dialect dialect, zend_string *name)
{
    const char *prefix = lanepool_databases[dialect]->driver;

    return (dialect != LP_DIALECT_MYSQL &&
            strncasecmp(ZSTR_VAL(name), prefix, strlen(prefix)) == 0) ||
           zend_hash_find_ptr_lc(&lanepool_pdo.real[dialect]->function_table, name);
}

/* The flags of a method that sends nothing, or -1. */
static int64_t flags_if_local(zend_object *pdo, zend_string *name)
{
    if (zend_string_equals_literal_ci(name, "getWarningCount")) {
        return LP_SQL_READS_WARNINGS;
    }
    const bool is_local = zend_string_equals_literal_ci(name, "escapeIdentifier") ||
                          !pdo->handlers->get_method(&pdo, name, NULL);
    return is_local ? 0 : -1;
}

static void call_drivers(lanepool_session *session, zend_string *name, HashTable *list,
                         zval *result)
{
    const lanepool_method method = {.drivers_name = name, .drivers_arguments = list};

    if (session->pooled->dialect == LP_DIALECT_SQLITE && lanepool_method_registers(name)) {
        lanepool_functions_register(session, &method, result);
        return;
    }
    if ((!lanepool_is_main_flow() && lanepool_refuses_fiber(session->pooled)) ||
        !lanepool_session_connect(session, LANEPOOL_READS_RESULTS)) {
        return;
    }
    const int64_t flags = flags_if_local(lanepool_session_pdo(session), name);
    if (flags < 0) {
        lanepool_session_run(session, &method, NULL, LP_SQL_SESSION | LP_SQL_INSERT, result, 0,
                             NULL);
    } else if (lanepool_results_may_be_read(session, NULL, (uint32_t)flags)) {
        lanepool_session_forward(session, &method, result, 0, NULL);
    }
}

ZEND_METHOD(Lanepool_PDO, __call)
{
    zend_string *name;
    HashTable *list;

    ZEND_PARSE_PARAMETERS_START(2, 2)
        Z_PARAM_STR(name)
        Z_PARAM_ARRAY_HT(list)
    ZEND_PARSE_PARAMETERS_END();

    lanepool_session *session = lanepool_enter(ZEND_THIS);
    if (!session) {
        RETURN_THROWS();
    }
    if (is_drivers(session->pooled->dialect, name)) {
        call_drivers(session, name, list, return_value);
    } else {
        zend_throw_error(NULL, "Call to undefined method Lanepool\\PDO::%s()", ZSTR_VAL(name));
    }
    lanepool_session_leave(session);
}
