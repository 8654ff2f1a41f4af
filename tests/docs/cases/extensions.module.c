/* An extension whose `example()` runs the block, and gives the number of connections made. */
#include <ext/lanepool/php_lanepool.h>

static zend_long connections;

static bool open_connection(void *user_data, zval *resource)
{
    ZVAL_LONG(resource, ++connections);
    return true;
}

static ZEND_FUNCTION(example)
{
    // EXAMPLE docs/extensions.md: LANEPOOL_NEW
    RETURN_LONG(connections);
}

static const zend_internal_arg_info no_arguments[] = {{0}};
static const zend_function_entry functions[] = {ZEND_FE(example, no_arguments) ZEND_FE_END};

zend_module_entry example_module_entry = {
    STANDARD_MODULE_HEADER,    "example", functions, NULL, NULL, NULL, NULL, NULL, "1",
    STANDARD_MODULE_PROPERTIES};

ZEND_GET_MODULE(example)
