#include "pdo/connection/digest.h"

#include <ext/hash/php_hash.h>
#include <ext/hash/php_hash_sha.h>

static void add_scalar(PHP_SHA256_CTX *context, const zval *value)
{
    const zend_long type = Z_TYPE_P(value);
    zend_long number = 0;

    if (type == IS_STRING) {
        number = (zend_long)Z_STRLEN_P(value);
    } else if (type == IS_LONG || type == IS_DOUBLE) {
        number = Z_LVAL_P(value);
    } else if (type > IS_TRUE) {
        /* What cannot be compared is equal to nothing. */
        number = (zend_long)++LANEPOOL_G(last_serial);
    }
    PHP_SHA256Update(context, (const unsigned char *)&type, sizeof type);
    PHP_SHA256Update(context, (const unsigned char *)&number, sizeof number);
    if (type == IS_STRING) {
        PHP_SHA256Update(context, (const unsigned char *)Z_STRVAL_P(value), Z_STRLEN_P(value));
    }
}

lanepool_key lanepool_digest_of(const zval *values, size_t count)
{
    PHP_SHA256_CTX context;
    lanepool_key digest;
    zend_ulong key;
    const zval *element;
    zval number;

    PHP_SHA256Init(&context);
    for (const zval *value = values; value < values + count; value++) {
        if (Z_TYPE_P(value) != IS_ARRAY) {
            add_scalar(&context, value);
            continue;
        }
        ZEND_HASH_FOREACH_NUM_KEY_VAL(Z_ARR_P(value), key, element)
        {
            ZVAL_LONG(&number, (zend_long)key);
            add_scalar(&context, &number);
            add_scalar(&context, element);
        }
        ZEND_HASH_FOREACH_END();
        add_scalar(&context, &EG(uninitialized_zval));
    }
    PHP_SHA256Final(digest.bytes, &context);
    return digest;
}
