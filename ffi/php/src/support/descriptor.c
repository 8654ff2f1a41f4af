#include "support/descriptor.h"

#include <fcntl.h>

static bool take_if_open(zend_long number, int *descriptor)
{
    if (number < 0 || number > INT_MAX || fcntl((int)number, F_GETFD) == -1) {
        return false;
    }
    *descriptor = (int)number;
    return true;
}

bool lanepool_descriptor_of_stream(php_stream *stream, int *descriptor)
{
    /* The only cast that a TLS stream allows, and one that leaves buffers alone. */
    const int how = PHP_STREAM_AS_FD_FOR_SELECT | PHP_STREAM_CAST_INTERNAL;
    int number = -1;

    return php_stream_cast(stream, how, (void **)&number, false) == SUCCESS &&
           take_if_open(number, descriptor);
}

bool lanepool_descriptor_of(zval *stream_or_int, int *descriptor)
{
    if (Z_TYPE_P(stream_or_int) == IS_LONG) {
        return take_if_open(Z_LVAL_P(stream_or_int), descriptor);
    }
    /* Without a type name, a mismatch throws nothing. */
    php_stream *stream =
        zend_fetch_resource2_ex(stream_or_int, NULL, php_file_le_stream(), php_file_le_pstream());
    return stream && lanepool_descriptor_of_stream(stream, descriptor);
}
