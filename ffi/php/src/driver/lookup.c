#include "driver/lookup.h"

/* Equal for identical values. An array may hold references, so only its size cannot change. */
static zend_always_inline zend_ulong hash_of(const zval *value)
{
    switch (Z_TYPE_P(value)) {
    case IS_OBJECT:
        return Z_OBJ_HANDLE_P(value);
    case IS_RESOURCE:
        return (zend_ulong)Z_RES_HANDLE_P(value);
    case IS_LONG:
        return (zend_ulong)Z_LVAL_P(value);
    case IS_STRING:
        return zend_string_hash_val(Z_STR_P(value));
    case IS_ARRAY:
        return zend_hash_num_elements(Z_ARR_P(value));
    default:
        return 0;
    }
}

void lanepool_lookup_add(HashTable *table, lanepool_slot *slot)
{
    zend_ulong hash = hash_of(&slot->value);

    slot->same_hash = zend_hash_index_find_ptr(table, hash);
    zend_hash_index_update_ptr(table, hash, slot);
}

void lanepool_lookup_remove(HashTable *table, lanepool_slot *slot)
{
    zend_ulong hash = hash_of(&slot->value);
    lanepool_slot *before = zend_hash_index_find_ptr(table, hash);

    if (before != slot) {
        while (before->same_hash != slot) {
            before = before->same_hash;
        }
        before->same_hash = slot->same_hash;
    } else if (slot->same_hash) {
        zend_hash_index_update_ptr(table, hash, slot->same_hash);
    } else {
        zend_hash_index_del(table, hash);
    }
}

static zend_always_inline bool has_same_bits(const zval *one, const zval *other)
{
    return Z_TYPE_P(one) == Z_TYPE_P(other) &&
           (Z_TYPE_P(one) <= IS_TRUE || Z_LVAL_P(one) == Z_LVAL_P(other));
}

lanepool_slot *lanepool_lookup_lent(const HashTable *table, zval *value)
{
    lanepool_slot *first = zend_hash_index_find_ptr(table, hash_of(value));

    /* The very value first: NAN is not identical to itself, and PHP cannot compare two arrays that
     * contain themselves. */
    for (lanepool_slot *slot = first; slot; slot = slot->same_hash) {
        if (slot->is_lent && has_same_bits(&slot->value, value)) {
            return slot;
        }
    }
    for (lanepool_slot *slot = first; slot; slot = slot->same_hash) {
        if (slot->is_lent && zend_is_identical(&slot->value, value)) {
            return slot;
        }
    }
    return NULL;
}
