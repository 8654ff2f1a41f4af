#include "module.h"

#include "counters.h"
#include "fail.h"
#include "workers.h"

#include <lanepool.h>

/* Counts while it exists. Unlike a destructor, its end is seen after a fatal error too. */
typedef struct token {
    counter *count;
    long owner;
} token;

static int token_type;

static void token_free(zend_resource *resource)
{
    token *self = resource->ptr;

    if (self->owner != current_worker()->id) {
        fail("freed a token of worker %ld", self->owner);
    }
    counter_add(self->count, -1);
    efree(self);
}

/* Parses a string, and an optional number that is 1 by default. */
static const char *parse(zend_execute_data *execute_data, zend_long *number)
{
    char *text;
    size_t length;
    zend_long given = 1;

    if (zend_parse_parameters(ZEND_NUM_ARGS(), "s|l", &text, &length, &given) != SUCCESS) {
        fail("bad arguments for %s()", get_active_function_name());
    }
    if (number) {
        *number = given;
    }
    return text;
}

/* start(string $role, int $requests = 1): int */
static ZEND_FUNCTION(start)
{
    zend_long requests;
    const char *role = parse(execute_data, &requests);

    RETURN_LONG(worker_start(role, requests));
}

/* joinAll(): void */
static ZEND_FUNCTION(joinAll)
{
    workers_join();
}

/* worker(): int */
static ZEND_FUNCTION(worker)
{
    RETURN_LONG(current_worker()->id);
}

/* role(): string */
static ZEND_FUNCTION(role)
{
    RETURN_STRING(current_worker()->role);
}

/* request(): int */
static ZEND_FUNCTION(request)
{
    RETURN_LONG(current_worker()->request);
}

/* add(string $counter, int $amount = 1): int */
static ZEND_FUNCTION(add)
{
    zend_long amount;
    counter *count = counter_named(parse(execute_data, &amount));

    RETURN_LONG(counter_add(count, amount));
}

/* value(string $counter): int */
static ZEND_FUNCTION(value)
{
    RETURN_LONG(counter_value(counter_named(parse(execute_data, NULL))));
}

/* peak(string $counter): int */
static ZEND_FUNCTION(peak)
{
    RETURN_LONG(counter_peak(counter_named(parse(execute_data, NULL))));
}

/* await(string $counter, int $value = 1): void */
static ZEND_FUNCTION(await)
{
    zend_long value;
    counter *count = counter_named(parse(execute_data, &value));

    counter_await(count, value);
}

/* token(string $counter): resource */
static ZEND_FUNCTION(token)
{
    token *self = emalloc(sizeof *self);

    *self = (token){counter_named(parse(execute_data, NULL)), current_worker()->id};
    counter_add(self->count, 1);
    RETURN_RES(zend_register_resource(self, token_type));
}

/* acquisitions(string $name): int, of a host-scope pool, read as a C program would. */
static ZEND_FUNCTION(acquisitions)
{
    lp_config config = LP_CONFIG_INIT;
    lp_stats stats = LP_STATS_INIT;
    lp_pool *pool;

    config.name = parse(execute_data, NULL);
    config.name_length = strlen(config.name);
    config.scope = LP_SCOPE_HOST;
    if (lp_pool_new(&config, &pool) != LP_OK) {
        fail("could not join '%s': %s", config.name, lp_sharing_error());
    }
    lp_pool_stats(pool, &stats);
    lp_pool_free(pool);
    lp_shutdown();
    RETURN_LONG((zend_long)stats.acquired);
}

/* fail(string $message): never */
static ZEND_FUNCTION(fail)
{
    fail("%s", parse(execute_data, NULL));
}

/* clang-format off */
ZEND_BEGIN_ARG_INFO_EX(any_arguments, 0, 0, 0)
    ZEND_ARG_VARIADIC_INFO(0, arguments)
ZEND_END_ARG_INFO()

static const zend_function_entry functions[] = {
    ZEND_NS_FE("Host", start, any_arguments)
    ZEND_NS_FE("Host", joinAll, any_arguments)
    ZEND_NS_FE("Host", worker, any_arguments)
    ZEND_NS_FE("Host", role, any_arguments)
    ZEND_NS_FE("Host", request, any_arguments)
    ZEND_NS_FE("Host", add, any_arguments)
    ZEND_NS_FE("Host", value, any_arguments)
    ZEND_NS_FE("Host", peak, any_arguments)
    ZEND_NS_FE("Host", await, any_arguments)
    ZEND_NS_FE("Host", token, any_arguments)
    ZEND_NS_FE("Host", acquisitions, any_arguments)
    ZEND_NS_FE("Host", fail, any_arguments)
    ZEND_FE_END
};
/* clang-format on */

static PHP_MINIT_FUNCTION(host)
{
    token_type = zend_register_list_destructors_ex(token_free, NULL, "token", module_number);
    return SUCCESS;
}

zend_module_entry host_module_entry = {
    STANDARD_MODULE_HEADER,     "host", functions, PHP_MINIT(host), NULL, NULL, NULL, NULL, NULL,
    STANDARD_MODULE_PROPERTIES,
};
