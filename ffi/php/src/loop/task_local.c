#include "loop/task_local.h"

#include "loop/loop.h"
#include "loop/tasks.h"

/*
 * The running task's values are in the object's own slots, so the VM and the JIT need no hook. A
 * switch of flows moves them out, and moves the next task's in.
 *
 * Neither PHP code nor the cycle collector may run in a switch. A value that is dropped there goes
 * on its object's `dropped` list, which the next interrupt empties. That list is freed with the
 * object too, because the collector may already have counted the value as part of the object.
 */

#include "../../stubs/task_local_arginfo.h"

#include <Zend/zend_closures.h>
#include <Zend/zend_fibers.h>
#include <Zend/zend_weakrefs.h>

typedef struct local_property {
    zend_property_info *info;
    bool is_inherited;
    zval initial;
} local_property;

/* One task's share of one property. */
typedef struct local_value {
    zval saved; /* undefined while the task runs */
    zval seen;  /* of an inherited property: its value when the task last resumed */
} local_value;

typedef struct local_object {
    lanepool_link link;
    zend_object *object; /* not counted */
    zval on_release;
    HashTable values; /* a local_value for each property, by flow */
    zend_stack dropped;
    uint32_t count;
    local_property properties[];
} local_object;

#define FOREACH_LOCAL(local)                                                                       \
    for (local_object * (local) = (local_object *)LANEPOOL_G(locals).list.next;                    \
         &(local)->link != &LANEPOOL_G(locals).list; (local) = (local_object *)(local)->link.next)

static zval *slot_of(const local_object *local, uint32_t index)
{
    return OBJ_PROP(local->object, local->properties[index].info->offset);
}

static local_value *values_of(const local_object *local, const zend_fiber_context *flow)
{
    return zend_hash_index_find_ptr(&local->values, lanepool_flow_key(flow));
}

/* PHP destroys an object's slots, which can run any code, before it tells the weak holders. */
static bool is_alive(const local_object *local)
{
    return !(OBJ_FLAGS(local->object) & IS_OBJ_FREE_CALLED);
}

static bool is_same(const zval *one, const zval *other)
{
    return Z_TYPE_P(one) == Z_TYPE_P(other) &&
           (Z_TYPE_P(one) <= IS_TRUE || Z_LVAL_P(one) == Z_LVAL_P(other));
}

static zval *dereference(zval *value)
{
    return Z_ISREF_P(value) ? Z_REFVAL_P(value) : value;
}

/* Takes over `value`, which the property at `index` had or could have, and leaves it undefined. */
static void drop(local_object *local, uint32_t index, zval *value)
{
    zend_property_info *info = local->properties[index].info;

    if (Z_ISREF_P(value) && ZEND_TYPE_IS_SET(info->type)) {
        ZEND_REF_DEL_TYPE_SOURCE(Z_REF_P(value), info);
    }
    if (Z_REFCOUNTED_P(value)) {
        zend_stack_push(&local->dropped, value);
        LANEPOOL_G(locals).has_dropped = true;
        lanepool_loop_interrupt();
    }
    ZVAL_UNDEF(value);
}

static void replace(local_object *local, uint32_t index, zval *place, zval *value)
{
    if (!is_same(place, value)) {
        drop(local, index, place);
        ZVAL_COPY(place, value);
    }
}

/* If the running task has changed the inherited properties, new tasks start with its values. */
static void pass_on(local_object *local, const local_value *values)
{
    bool has_changed = false;

    for (uint32_t i = 0; i < local->count; i++) {
        const local_property *property = &local->properties[i];
        const zval *now = dereference(slot_of(local, i));

        if (property->is_inherited) {
            has_changed |= !is_same(now, values ? &values[i].seen : &property->initial);
        }
    }
    for (uint32_t i = 0; has_changed && i < local->count; i++) {
        zval *now = dereference(slot_of(local, i));

        if (local->properties[i].is_inherited && !Z_ISUNDEF_P(now)) {
            replace(local, i, &local->properties[i].initial, now);
        }
    }
}

static bool has_initial_values(const local_object *local)
{
    for (uint32_t i = 0; i < local->count; i++) {
        if (!is_same(slot_of(local, i), &local->properties[i].initial)) {
            return false;
        }
    }
    return true;
}

/* Leaves the initial values in the slots. */
static void switch_from(local_object *local, const zend_fiber_context *flow, bool uses_pool)
{
    local_value *values = values_of(local, flow);

    if (!values && !uses_pool && has_initial_values(local)) {
        return;
    }
    pass_on(local, values);
    if (!values) {
        values = ecalloc(local->count, sizeof *values);
        zend_hash_index_add_new_ptr(&local->values, lanepool_flow_key(flow), values);
    }
    for (uint32_t i = 0; i < local->count; i++) {
        zval *slot = slot_of(local, i);

        if (local->properties[i].is_inherited) {
            replace(local, i, &values[i].seen, dereference(slot));
        }
        ZVAL_COPY_VALUE(&values[i].saved, slot);
        ZVAL_COPY(slot, &local->properties[i].initial);
    }
}

static void switch_to(const local_object *local, const zend_fiber_context *flow)
{
    local_value *values = values_of(local, flow);

    for (uint32_t i = 0; values && i < local->count; i++) {
        zval *slot = slot_of(local, i);

        /* The slot has the initial value, so this is never the last reference. */
        Z_TRY_DELREF_P(slot);
        ZVAL_COPY_VALUE(slot, &values[i].saved);
        ZVAL_UNDEF(&values[i].saved);
        if (Z_ISUNDEF_P(slot) && local->object->properties) {
            HT_FLAGS(local->object->properties) |= HASH_FLAG_HAS_EMPTY_IND;
        }
    }
}

void lanepool_task_locals_switch(const zend_fiber_context *from, const zend_fiber_context *to)
{
    if (EXPECTED(lanepool_list_is_empty(&LANEPOOL_G(locals).list))) {
        return;
    }
    const lanepool_task *task = lanepool_task_of(from);
    const bool uses_pool = task && !lanepool_list_is_empty(&task->locals.link);

    FOREACH_LOCAL(local)
    {
        if (is_alive(local)) {
            switch_from(local, from, uses_pool);
            switch_to(local, to);
        }
    }
}

static void drop_values(local_object *local, local_value *values)
{
    for (uint32_t i = 0; i < local->count; i++) {
        drop(local, i, &values[i].saved);
        drop(local, i, &values[i].seen);
    }
    efree(values);
}

void lanepool_task_locals_drop(const zend_fiber_context *flow)
{
    FOREACH_LOCAL(local)
    {
        local_value *values = values_of(local, flow);

        if (flow == lanepool_current_flow() && is_alive(local)) {
            pass_on(local, values);
            for (uint32_t i = 0; i < local->count; i++) {
                replace(local, i, slot_of(local, i), &local->properties[i].initial);
            }
        }
        if (values) {
            zend_hash_index_del(&local->values, lanepool_flow_key(flow));
            drop_values(local, values);
        }
    }
}

/* The value's destructor may free `local`. */
static void free_last_dropped(local_object *local)
{
    zval value;

    ZVAL_COPY_VALUE(&value, (zval *)zend_stack_top(&local->dropped));
    zend_stack_del_top(&local->dropped);
    zval_ptr_dtor(&value);
}

void lanepool_task_locals_free_next(void)
{
    FOREACH_LOCAL(local)
    {
        if (!zend_stack_is_empty(&local->dropped)) {
            free_last_dropped(local);
            return;
        }
    }
    LANEPOOL_G(locals).has_dropped = false;
}

static void local_free(local_object *local)
{
    local_value *values;

    lanepool_unlink(&local->link);
    ZEND_HASH_FOREACH_PTR(&local->values, values)
    {
        drop_values(local, values);
    }
    ZEND_HASH_FOREACH_END();
    zend_hash_destroy(&local->values);
    while (!zend_stack_is_empty(&local->dropped)) {
        free_last_dropped(local);
    }
    zend_stack_destroy(&local->dropped);
    for (uint32_t i = 0; i < local->count; i++) {
        zval_ptr_dtor(&local->properties[i].initial);
    }
    zval_ptr_dtor(&local->on_release);
    efree(local);
}

static void on_object_freed(zval *entry)
{
    local_free(Z_PTR_P(entry));
}

void lanepool_task_locals_reset(zend_object *pdo)
{
    zval calls;

    if (lanepool_list_is_empty(&LANEPOOL_G(locals).list)) {
        return;
    }
    /* A listener may change the list, so each listener and its object are copied first. */
    array_init(&calls);
    FOREACH_LOCAL(local)
    {
        if (!Z_ISUNDEF(local->on_release) && is_alive(local)) {
            GC_ADDREF(Z_OBJ(local->on_release));
            add_next_index_object(&calls, Z_OBJ(local->on_release));
            GC_ADDREF(local->object);
            add_next_index_object(&calls, local->object);
        }
    }
    for (uint32_t i = 0; i < zend_array_count(Z_ARR(calls)) && !EG(exception); i += 2) {
        zval arguments[2];
        zval result;

        ZVAL_COPY_VALUE(&arguments[0], zend_hash_index_find(Z_ARR(calls), i + 1));
        ZVAL_OBJ(&arguments[1], pdo);
        call_user_function(NULL, NULL, zend_hash_index_find(Z_ARR(calls), i), &result, 2,
                           arguments);
        zval_ptr_dtor(&result);
    }
    zval_ptr_dtor(&calls);
}

static bool has_writable_slot(const zend_property_info *info)
{
#if PHP_VERSION_ID >= 80400
    if (info->hooks) {
        return false;
    }
#endif
    return !(info->flags & (ZEND_ACC_STATIC | ZEND_ACC_READONLY));
}

/* With no `initial` the property is inherited. False with an exception. */
static bool add_property(local_object *local, zend_string *name, zval *initial)
{
    const uint32_t argument = initial ? 2 : 3;
    local_property *property = &local->properties[local->count];
    zend_property_info *info = name ? zend_get_property_info(local->object->ce, name, true) : NULL;

    if (!info || info == ZEND_WRONG_PROPERTY_INFO || !has_writable_slot(info)) {
        zend_argument_value_error(argument,
                                  "must name declared properties that the caller can write");
        return false;
    }
    for (uint32_t i = 0; i < local->count; i++) {
        if (local->properties[i].info == info) {
            zend_argument_value_error(argument, "must not name $%s again", ZSTR_VAL(name));
            return false;
        }
    }
    property->info = info;
    property->is_inherited = !initial;
    ZVAL_COPY_DEREF(&property->initial, initial ? initial : slot_of(local, local->count));
    local->count++;
    if (Z_ISUNDEF(property->initial)) {
        zend_argument_value_error(argument, "must not name $%s, which has no value",
                                  ZSTR_VAL(name));
        return false;
    }
    return !ZEND_TYPE_IS_SET(info->type) ||
           zend_verify_property_type(info, &property->initial, true);
}

static bool add_properties(local_object *local, HashTable *initial, HashTable *inherited)
{
    zend_string *name;
    zval *value;

    ZEND_HASH_FOREACH_STR_KEY_VAL(initial, name, value)
    {
        if (!add_property(local, name, value)) {
            return false;
        }
    }
    ZEND_HASH_FOREACH_END();
    ZEND_HASH_FOREACH_VAL(inherited, value)
    {
        ZVAL_DEREF(value);
        if (!add_property(local, Z_TYPE_P(value) == IS_STRING ? Z_STR_P(value) : NULL, NULL)) {
            return false;
        }
    }
    ZEND_HASH_FOREACH_END();
    return true;
}

static local_object *local_new(zend_object *object, size_t room)
{
    local_object *local = safe_emalloc(room, sizeof *local->properties, sizeof *local);

    lanepool_list_init(&local->link);
    local->object = object;
    ZVAL_UNDEF(&local->on_release);
    zend_hash_init(&local->values, 8, NULL, NULL, false);
    zend_stack_init(&local->dropped, sizeof(zval));
    local->count = 0;
    return local;
}

/* An internal class may rely on what its slots hold, and a lazy object's slots are not in use. */
static bool has_plain_slots(zend_object *object)
{
#if PHP_VERSION_ID >= 80400
    if (zend_object_is_lazy(object)) {
        return false;
    }
#endif
    return object->handlers == &std_object_handlers && object->ce->type == ZEND_USER_CLASS;
}

ZEND_FUNCTION(Lanepool_makeTaskLocal)
{
    lanepool_locals *locals = &LANEPOOL_G(locals);
    zend_object *object;
    HashTable *initial;
    HashTable *inherited = (HashTable *)&zend_empty_array;
    zend_object *on_release = NULL;

    ZEND_PARSE_PARAMETERS_START(2, 4)
        Z_PARAM_OBJ(object)
        Z_PARAM_ARRAY_HT(initial)
        Z_PARAM_OPTIONAL
        Z_PARAM_ARRAY_HT(inherited)
        Z_PARAM_OBJ_OF_CLASS_OR_NULL(on_release, zend_ce_closure)
    ZEND_PARSE_PARAMETERS_END();

    if (!lanepool_task_current()) {
        RETURN_THROWS();
    }
    if (!has_plain_slots(object)) {
        zend_argument_value_error(1, "must be an ordinary object of a class written in PHP");
        RETURN_THROWS();
    }
    if (!locals->by_object) {
        locals->by_object = emalloc(sizeof *locals->by_object);
        zend_hash_init(locals->by_object, 8, NULL, on_object_freed, false);
    }
    if (zend_hash_index_exists(locals->by_object, zend_object_to_weakref_key(object))) {
        RETURN_FALSE;
    }
    local_object *local = local_new(object, (size_t)zend_hash_num_elements(initial) +
                                                zend_hash_num_elements(inherited));
    if (!add_properties(local, initial, inherited)) {
        local_free(local);
        RETURN_THROWS();
    }
    if (on_release) {
        ZVAL_OBJ_COPY(&local->on_release, on_release);
    }
    zend_weakrefs_hash_add_ptr(locals->by_object, object, local);
    lanepool_link_before(&locals->list, &local->link);
    RETURN_TRUE;
}

void lanepool_task_locals_register(void)
{
    zend_register_functions(NULL, ext_functions, NULL, EG(current_module)->type);
}

void lanepool_task_locals_begin_request(void)
{
    LANEPOOL_G(locals) = (lanepool_locals){0};
    lanepool_list_init(&LANEPOOL_G(locals).list);
}

void lanepool_task_locals_end_request(void)
{
    HashTable *by_object = LANEPOOL_G(locals).by_object;

    /* An entry is left only where PHP frees its heap as a whole, values included. */
    if (by_object) {
        by_object->pDestructor = NULL;
        zend_hash_destroy(by_object);
        efree(by_object);
    }
    lanepool_task_locals_begin_request();
}
