#include "classes/shared/stats.h"

#include "../../../stubs/stats_arginfo.h"

typedef struct stats_object {
    zend_long in_use;
    zend_long idle;
    zend_long waiting;
    zend_long max_size;
    zend_object std;
} stats_object;

static zend_class_entry *stats_ce;
static zend_object_handlers stats_handlers;

static stats_object *stats_from(zend_object *object)
{
    return (stats_object *)((char *)object - offsetof(stats_object, std));
}

static zend_object *stats_create(zend_class_entry *ce)
{
    stats_object *stats = zend_object_alloc(sizeof *stats, ce);

    zend_object_std_init(&stats->std, ce);
    stats->std.handlers = &stats_handlers;
    return &stats->std;
}

static int stats_compare(zval *left, zval *right)
{
    ZEND_COMPARE_OBJECTS_FALLBACK(left, right);

    const stats_object *a = stats_from(Z_OBJ_P(left));
    const stats_object *b = stats_from(Z_OBJ_P(right));
    bool equal = a->in_use == b->in_use && a->idle == b->idle && a->waiting == b->waiting &&
                 a->max_size == b->max_size;
    return equal ? 0 : ZEND_UNCOMPARABLE;
}

zend_object *lanepool_stats_new(const lp_stats *snapshot)
{
    stats_object *stats = stats_from(stats_create(stats_ce));

    stats->in_use = snapshot->in_use;
    stats->idle = snapshot->idle;
    stats->waiting = snapshot->waiting;
    stats->max_size = snapshot->max_size;
    return &stats->std;
}

/* Private: only Pool::stats() makes one. */
ZEND_METHOD(OxPHP_Shared_Pool_Stats, __construct)
{
    ZEND_PARSE_PARAMETERS_NONE();
}

ZEND_METHOD(OxPHP_Shared_Pool_Stats, inUse)
{
    ZEND_PARSE_PARAMETERS_NONE();
    RETURN_LONG(stats_from(Z_OBJ_P(ZEND_THIS))->in_use);
}

ZEND_METHOD(OxPHP_Shared_Pool_Stats, idle)
{
    ZEND_PARSE_PARAMETERS_NONE();
    RETURN_LONG(stats_from(Z_OBJ_P(ZEND_THIS))->idle);
}

ZEND_METHOD(OxPHP_Shared_Pool_Stats, waiting)
{
    ZEND_PARSE_PARAMETERS_NONE();
    RETURN_LONG(stats_from(Z_OBJ_P(ZEND_THIS))->waiting);
}

ZEND_METHOD(OxPHP_Shared_Pool_Stats, maxSize)
{
    ZEND_PARSE_PARAMETERS_NONE();
    RETURN_LONG(stats_from(Z_OBJ_P(ZEND_THIS))->max_size);
}

ZEND_METHOD(OxPHP_Shared_Pool_Stats, size)
{
    const stats_object *stats = stats_from(Z_OBJ_P(ZEND_THIS));

    ZEND_PARSE_PARAMETERS_NONE();
    RETURN_LONG(stats->in_use + stats->idle);
}

ZEND_METHOD(OxPHP_Shared_Pool_Stats, utilization)
{
    const stats_object *stats = stats_from(Z_OBJ_P(ZEND_THIS));

    ZEND_PARSE_PARAMETERS_NONE();
    RETURN_DOUBLE((double)stats->in_use / (double)stats->max_size);
}

ZEND_METHOD(OxPHP_Shared_Pool_Stats, __debugInfo)
{
    const stats_object *stats = stats_from(Z_OBJ_P(ZEND_THIS));

    ZEND_PARSE_PARAMETERS_NONE();
    array_init(return_value);
    add_assoc_long(return_value, "inUse", stats->in_use);
    add_assoc_long(return_value, "idle", stats->idle);
    add_assoc_long(return_value, "waiting", stats->waiting);
    add_assoc_long(return_value, "maxSize", stats->max_size);
}

void lanepool_stats_register(void)
{
    stats_ce = register_class_OxPHP_Shared_Pool_Stats();
    stats_ce->create_object = stats_create;

    stats_handlers = std_object_handlers;
    stats_handlers.offset = offsetof(stats_object, std);
    stats_handlers.clone_obj = NULL;
    stats_handlers.compare = stats_compare;
}
