/* lanepool.auto_pool for mysqli. */
#include "auto_pool/auto_pool.h"
#include "auto_pool/coroutines.h"
#include "auto_pool/lender.h"
#include "auto_pool/wrappers.h"
#include "wires/seam.h"

static zif_handler original_connect;
static zif_handler original_real_connect;
static zif_handler original_construct;

/* mysqli shares no persistent link between objects, and resets one before it is used again. So
 * without its "p:" a host behaves the same. */
static void drop_persistence(zend_execute_data *execute_data, uint32_t position)
{
    const char *host = lanepool_text_argument(execute_data, position);

    if (host && strlen(host) > 2 && strncasecmp(host, "p:", 2) == 0) {
        zend_string *rest = zend_string_init(host + 2, strlen(host + 2), false);

        zval_ptr_dtor(ZEND_CALL_ARG(execute_data, position));
        ZVAL_STR(ZEND_CALL_ARG(execute_data, position), rest);
    }
}

static void connect_with(zif_handler original, uint32_t host, INTERNAL_FUNCTION_PARAMETERS)
{
    if (!lanepool_auto_lender() || lanepool_is_left_to_swoole(LP_DIALECT_MYSQL)) {
        original(INTERNAL_FUNCTION_PARAM_PASSTHRU);
    } else if (lanepool_seam_install(LANEPOOL_MYSQLI)) {
        drop_persistence(execute_data, host);
        lanepool_call_pooled(lanepool_auto_lender(), original, INTERNAL_FUNCTION_PARAM_PASSTHRU);
    } else {
        zend_throw_error(NULL, "lanepool.auto_pool cannot limit mysqli's connections, because "
                               "Lanepool was built without the headers of mysqlnd");
    }
}

/* Each of these two is the handler of a function and of a method. */
static ZEND_NAMED_FUNCTION(mysqli_connect)
{
    connect_with(original_connect, 1, INTERNAL_FUNCTION_PARAM_PASSTHRU);
}

static ZEND_NAMED_FUNCTION(mysqli_real_connect)
{
    connect_with(original_real_connect, Z_TYPE_P(ZEND_THIS) == IS_OBJECT ? 1 : 2,
                 INTERNAL_FUNCTION_PARAM_PASSTHRU);
}

static ZEND_NAMED_FUNCTION(construct)
{
    connect_with(original_construct, 1, INTERNAL_FUNCTION_PARAM_PASSTHRU);
}

void lanepool_auto_pool_wrap_mysqli(void)
{
    zif_handler function = lanepool_wrap_function("mysqli_connect", mysqli_connect);
    zif_handler method = lanepool_wrap_method("mysqli", "connect", mysqli_connect);

    original_connect = function ? function : method;
    function = lanepool_wrap_function("mysqli_real_connect", mysqli_real_connect);
    method = lanepool_wrap_method("mysqli", "real_connect", mysqli_real_connect);
    original_real_connect = function ? function : method;
    original_construct = lanepool_wrap_method("mysqli", "__construct", construct);
}
