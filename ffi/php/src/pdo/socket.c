/* Finding the socket of any PDO. */
#include "handles.h"

#include "../descriptor.h"

#include <dlfcn.h>
#include <sys/socket.h>

static void set_goodbye(lp_hang_up *hang_up, const unsigned char message[5])
{
    hang_up->goodbye_length = 5;
    memcpy(hang_up->goodbye, message, hang_up->goodbye_length);
}

static int postgres_descriptor(const pdo_dbh_t *handle, lp_hang_up *hang_up)
{
    static const unsigned char terminate[] = {'X', 0, 0, 0, 4};
    int (*uses_tls)(const void *) = dlsym(RTLD_DEFAULT, "PQsslInUse");
    int (*uses_gss)(const void *) = dlsym(RTLD_DEFAULT, "PQgssEncInUse");
    int (*status_of)(const void *) = dlsym(RTLD_DEFAULT, "PQstatus");
    int (*socket_of)(const void *) = dlsym(RTLD_DEFAULT, "PQsocket");
    /* The driver's private struct starts with libpq's connection. */
    const void *connection = *(void **)handle->driver_data;
    const int connection_ok = 0;

    if (!status_of || !socket_of || !connection || status_of(connection) != connection_ok) {
        return -1;
    }
    if (uses_tls && !uses_tls(connection) && !(uses_gss && uses_gss(connection))) {
        set_goodbye(hang_up, terminate);
    }
    return socket_of(connection);
}

#if __has_include(<ext/mysqlnd/mysqlnd.h>)

#include <ext/mysqlnd/mysqlnd.h>

static int mysql_descriptor(zval *pdo, lp_hang_up *hang_up)
{
    static const unsigned char quit[] = {1, 0, 0, 0, 1};
    const MYSQLND *connection = lanepool_mysql_connection(pdo);
    int descriptor = -1;

    if (!connection) {
        return -1;
    }
    const MYSQLND_VIO *vio = connection->data ? connection->data->vio : NULL;
    if (vio && vio->data && vio->data->stream) {
        lanepool_descriptor_of_stream(vio->data->stream, &descriptor);

        const MYSQLND_PFC *codec = connection->data->protocol_frame_codec;
        if (!vio->data->ssl && codec && codec->data && !codec->data->compressed) {
            set_goodbye(hang_up, quit);
        }
    }
    return descriptor;
}

#else

static int mysql_descriptor(zval *pdo, lp_hang_up *hang_up)
{
    return -1;
}

#endif

static bool is_connected_stream_socket(int descriptor)
{
    struct sockaddr_storage peer;
    socklen_t peer_size = sizeof peer;
    int type = 0;
    socklen_t type_size = sizeof type;

    return getsockopt(descriptor, SOL_SOCKET, SO_TYPE, &type, &type_size) == 0 &&
           type == SOCK_STREAM &&
           getpeername(descriptor, (struct sockaddr *)&peer, &peer_size) == 0;
}

int lanepool_pdo_descriptor(zval *value, bool ours, lp_hang_up *hang_up)
{
    const pdo_dbh_t *handle = lanepool_connected_handle(value);
    int descriptor = -1;

    if (!handle || (handle->is_persistent && !ours)) {
        return -1;
    }
    if (lanepool_is_driver(handle, "pgsql")) {
        descriptor = postgres_descriptor(handle, hang_up);
    } else if (lanepool_is_driver(handle, "mysql")) {
        descriptor = mysql_descriptor(value, hang_up);
    }
    return descriptor >= 0 && is_connected_stream_socket(descriptor) ? descriptor : -1;
}
