#include "lookup.h"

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

lanepool_slot *lanepool_lookup_lent(const HashTable *table, zval *value)
{
    lanepool_slot *slot = zend_hash_index_find_ptr(table, hash_of(value));

    for (; slot; slot = slot->same_hash) {
        /* The same bits first: NAN is not identical to itself, and must still come back. */
        bool is_same = Z_TYPE(slot->value) == Z_TYPE_P(value) && Z_TYPE_P(value) > IS_TRUE &&
                       Z_LVAL(slot->value) == Z_LVAL_P(value);

        if (slot->is_lent && (is_same || zend_is_identical(&slot->value, value))) {
            return slot;
        }
    }
    return NULL;
}
