#include "wires/mysql_stream.h"

#include "wires/waits.h"

#include <poll.h>

static lanepool_mysql_stream *self_of(const php_stream *stream)
{
    return (lanepool_mysql_stream *)((char *)stream->ops - offsetof(lanepool_mysql_stream, ops));
}

/* As PHP's own socket does, this goes on after a signal, and gives up after the timeout. */
static bool wait_for(const lanepool_mysql_stream *self, short events)
{
    const int timeout_ms = lanepool_before_poll(self->wire, events, self->timeout_ms);
    struct pollfd socket = {.fd = lanepool_wire_descriptor(self->wire),
                            .events = lanepool_wire_events(self->wire, events)};
    int ready;

    do {
        ready = poll(&socket, 1, timeout_ms);
    } while (ready < 0 && errno == EINTR);
    /* A wire that was abandoned meanwhile says so at the next read. */
    return ready > 0 || (events == POLLIN && lanepool_wire_has_input(self->wire));
}

static ssize_t read_stream(php_stream *stream, char *into, size_t size)
{
    const lanepool_mysql_stream *self = self_of(stream);

    while (lanepool_wire_has_input(self->wire) || wait_for(self, POLLIN)) {
        const ssize_t count = lanepool_wire_read(self->wire, into, size);

        if (count >= 0 || errno != EAGAIN) {
            /* libpq closes a connection that has ended, and mysqlnd does not. */
            if ((stream->eof = count <= 0)) {
                lanepool_wire_note_broken(self->wire);
            }
            return count;
        }
    }
    /* The read has timed out, and mysqlnd will not use the connection again. */
    lanepool_wire_note_unfinished(self->wire);
    self->cancel(self);
    lanepool_wire_abandon(self->wire);
    lanepool_wire_note_broken(self->wire);
    return -1;
}

static ssize_t write_stream(php_stream *stream, const char *data, size_t size)
{
    const lanepool_mysql_stream *self = self_of(stream);
    ssize_t count;

    do {
        count = lanepool_wire_write(self->wire, data, size);
    } while (count < 0 && errno == EAGAIN && wait_for(self, POLLOUT));
    return count;
}

static int flush_stream(php_stream *stream)
{
    return 0;
}

/* For mysqli_poll(). */
static int cast_stream(php_stream *stream, int kind, void **result)
{
    const int descriptor = lanepool_wire_descriptor(self_of(stream)->wire);

    if (kind != PHP_STREAM_AS_FD_FOR_SELECT || descriptor < 0) {
        return FAILURE;
    }
    if (result) {
        *(int *)result = descriptor;
    }
    return SUCCESS;
}

static int close_stream(php_stream *stream, int closes_handle)
{
    static const php_stream_ops closed = {.label = "closed"};
    lanepool_mysql_stream *self = self_of(stream);
    int status = 0;

    stream->ops = self->direct_ops ? self->direct_ops : &closed;
    if (self->direct_ops) {
        status = self->direct_ops->close(stream, closes_handle);
    } else {
        zend_string_release(self->user);
        zend_string_release(self->password);
    }
    lanepool_unlink(&self->link);
    lanepool_wire_note_closed(self->wire);
    efree(self);
    return status;
}

static lanepool_mysql_stream *copy(const lanepool_mysql_stream *settings)
{
    lanepool_mysql_stream *self = emalloc(sizeof *self);

    *self = *settings;
    self->ops.close = close_stream;
    return self;
}

/* It follows the last allocation, which may end the request before mysqlnd has the stream. */
static void track(lanepool_mysql_stream *self)
{
    lanepool_link_before(&LANEPOOL_G(mysql_streams), &self->link);
    lanepool_wire_add_reference(self->wire);
}

/* As a resource it would be closed before the objects that use it, so it has to be none. */
static void unregister(php_stream *stream)
{
    zend_resource *resource = stream->res;

    stream->res = NULL;
    resource->type = -1;
    zend_list_delete(resource);
}

php_stream *lanepool_mysql_stream_new(lanepool_mysql_stream settings, bool is_unix)
{
    /* By this label mysqlnd knows that it may send a password in the clear. */
    settings.ops = (php_stream_ops){.write = write_stream,
                                    .read = read_stream,
                                    .flush = flush_stream,
                                    .label = is_unix ? "unix_socket" : "tcp_socket",
                                    .cast = cast_stream};
    php_stream *stream = php_stream_alloc(&copy(&settings)->ops, NULL, NULL, "r+");

    unregister(stream);
    track(self_of(stream));
    stream->flags |= PHP_STREAM_FLAG_NO_SEEK | PHP_STREAM_FLAG_AVOID_BLOCKING;
    return stream;
}

void lanepool_mysql_stream_watch(php_stream *stream, lanepool_wire *wire, void *connection)
{
    const lanepool_mysql_stream settings = {
        .ops = *stream->ops, .direct_ops = stream->ops, .wire = wire, .connection = connection};

    stream->ops = &copy(&settings)->ops;
    track(self_of(stream));
}

lanepool_mysql_stream *lanepool_mysql_stream_of(const php_stream *stream)
{
    return stream && stream->ops->close == close_stream ? self_of(stream) : NULL;
}
