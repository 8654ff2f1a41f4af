/* Ends a database client's TLS with OpenSSL, and relays its bytes to a server on loopback.
 *
 *   tls-proxy pgsql|mysql SERVER_PORT CERTIFICATE KEY CIPHER
 *
 * It prints its port, and then reports events on standard error, one a line. Each connection has a
 * process of its own. Each byte of standard input is a command to one of them: see obey(). */
#ifndef _GNU_SOURCE
#define _GNU_SOURCE
#endif
#include <arpa/inet.h>
#include <fcntl.h>
#include <netinet/tcp.h>
#include <openssl/err.h>
#include <openssl/ssl.h>
#include <poll.h>
#include <signal.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <unistd.h>

#define LONGEST_CONTENT 16384

typedef struct relay {
    int client_socket;
    int server_socket;
    SSL *client; /* on memory, so that every error of its own is one of the protocol */
    SSL *server; /* NULL once the server has gone */
    bool repeats_input;
    bool chatters;
    unsigned chatter_count;
} relay;

static void report(const char *event, const char *detail)
{
    char line[512];
    const int length = snprintf(line, sizeof line, "%s %s\n", event, detail);

    if (write(STDERR_FILENO, line, (size_t)length) != length) {
        _exit(1);
    }
}

static void require(bool holds, const char *otherwise)
{
    if (!holds) {
        const char *reason = ERR_reason_error_string(ERR_get_error());

        report("failure", reason ? reason : otherwise);
        _exit(1);
    }
}

static void report_key(const SSL *ssl, const char *line)
{
    (void)ssl;
    report("key", line);
}

static void report_message(int is_sent, int version, int kind, const void *bytes, size_t length,
                           SSL *ssl, void *argument)
{
    const unsigned char *message = bytes;

    (void)version, (void)ssl, (void)argument;
    if (kind != SSL3_RT_HANDSHAKE || length < 5) {
        return;
    }
    if (message[0] == SSL3_MT_KEY_UPDATE) {
        report(is_sent ? "sent" : "received", message[4] ? "request" : "update");
    } else if (message[0] == SSL3_MT_NEWSESSION_TICKET) {
        report("sent", "ticket");
    }
}

static void report_handshake(const SSL *ssl)
{
    unsigned char random[SSL3_RANDOM_SIZE];
    char text[2 * sizeof random + 1];

    SSL_get_server_random(ssl, random, sizeof random);
    OPENSSL_buf2hexstr_ex(text, sizeof text, NULL, random, sizeof random, '\0');
    report("random", text);
    report("cipher", SSL_get_cipher_name(ssl));
}

/* Copies plaintext, and gives its first byte. The process ends if the sender has gone. */
static unsigned char copy(int from, int to, size_t length)
{
    unsigned char bytes[256] = {0};

    if (recv(from, bytes, length, MSG_WAITALL) != (ssize_t)length ||
        write(to, bytes, length) != (ssize_t)length) {
        _exit(0);
    }
    return bytes[0];
}

/* Relays what precedes TLS: PostgreSQL's request and answer, or MySQL's greeting and request. */
static void copy_preamble(const relay *self, bool is_mysql)
{
    const int client = self->client_socket;
    const int server = self->server_socket;

    if (is_mysql) {
        copy(server, client, copy(server, client, 4));
        copy(client, server, copy(client, server, 4));
    } else {
        copy(client, server, 8);
        copy(server, client, 1);
    }
}

/* A client that has gone may still have sent records, so a failed write is ignored. */
static void flush(const relay *self)
{
    char *bytes = NULL;
    const long length = BIO_get_mem_data(SSL_get_wbio(self->client), &bytes);

    if (length > 0) {
        send(self->client_socket, bytes, (size_t)length, 0);
        (void)BIO_reset(SSL_get_wbio(self->client));
    }
}

static void obey(relay *self, char command)
{
    switch (command) {
    case 'u':
        require(SSL_key_update(self->client, SSL_KEY_UPDATE_NOT_REQUESTED), "no update");
        break;
    case 'r':
        require(SSL_key_update(self->client, SSL_KEY_UPDATE_REQUESTED), "no request");
        break;
    case 't':
        require(SSL_new_session_ticket(self->client), "no ticket");
        break;
    case 'c': /* those three in turn, before and after each reply */
        self->chatters = true;
        break;
    default: /* the client's next records arrive twice */
        self->repeats_input = true;
    }
    require(SSL_do_handshake(self->client) == 1, "nothing was sent");
    flush(self);
}

static void chatter(relay *self)
{
    if (self->chatters) {
        obey(self, "urt"[self->chatter_count++ % 3]);
    }
}

/* Checks every record until the client has gone, also those that the server would not have read. */
static bool read_client(relay *self)
{
    char bytes[LONGEST_CONTENT];
    BIO *input = SSL_get_rbio(self->client);
    const bool had_finished = SSL_is_init_finished(self->client);
    int length = (int)read(self->client_socket, bytes, sizeof bytes);

    if (length <= 0) {
        return false;
    }
    for (int i = 0; i <= self->repeats_input; i++) {
        BIO_write(input, bytes, length);
    }
    while ((length = SSL_read(self->client, bytes, sizeof bytes)) > 0) {
        if (self->server) {
            SSL_write(self->server, bytes, length);
            ERR_clear_error();
        }
    }
    const int error = SSL_get_error(self->client, length);
    require(error == SSL_ERROR_WANT_READ || error == SSL_ERROR_ZERO_RETURN, "a bad record");
    require(error == SSL_ERROR_WANT_READ || BIO_pending(input) == 0, "bytes after close_notify");
    if (!had_finished && SSL_is_init_finished(self->client)) {
        report_handshake(self->client);
    }
    flush(self);
    return true;
}

static void read_server(relay *self)
{
    char bytes[LONGEST_CONTENT];
    const int length = SSL_read(self->server, bytes, sizeof bytes);

    if (length > 0) {
        chatter(self);
        SSL_write(self->client, bytes, length);
        flush(self);
        chatter(self);
    } else if (SSL_get_error(self->server, length) != SSL_ERROR_WANT_READ) {
        self->server = NULL;
        shutdown(self->client_socket, SHUT_WR);
    }
    ERR_clear_error();
}

static void run(relay *self)
{
    for (;;) {
        const bool is_open = self->server && SSL_is_init_finished(self->client);
        struct pollfd ends[] = {
            {.fd = is_open ? STDIN_FILENO : -1, .events = POLLIN},
            {.fd = self->client_socket, .events = POLLIN},
            {.fd = is_open ? self->server_socket : -1, .events = POLLIN},
        };
        char command = 0;

        poll(ends, 3, -1);
        if (ends[0].revents && read(STDIN_FILENO, &command, 1) == 1) {
            obey(self, command);
            report("obeyed", (char[]){command, '\0'});
        } else if (ends[1].revents && !read_client(self)) {
            return;
        } else if (ends[2].revents) {
            read_server(self);
        }
    }
}

static struct sockaddr_in loopback(uint16_t port)
{
    return (struct sockaddr_in){
        .sin_family = AF_INET, .sin_port = htons(port), .sin_addr.s_addr = htonl(INADDR_LOOPBACK)};
}

static void serve(relay *self, bool is_mysql, uint16_t port)
{
    const struct sockaddr_in address = loopback(port);
    const int on = 1;

    self->server_socket = socket(AF_INET, SOCK_STREAM, 0);
    require(connect(self->server_socket, (const void *)&address, sizeof address) == 0, "no server");
    setsockopt(self->client_socket, IPPROTO_TCP, TCP_NODELAY, &on, sizeof on);
    setsockopt(self->server_socket, IPPROTO_TCP, TCP_NODELAY, &on, sizeof on);
    copy_preamble(self, is_mysql);

    SSL_set_fd(self->server, self->server_socket);
    require(SSL_connect(self->server) == 1, "no TLS to the server");
    SSL_clear_mode(self->server, SSL_MODE_AUTO_RETRY);
    SSL_set_bio(self->client, BIO_new(BIO_s_mem()), BIO_new(BIO_s_mem()));
    SSL_set_accept_state(self->client);
    run(self);
}

/* The names of TLS 1.3's ciphers begin with "TLS_". Any other means TLS 1.2. */
static SSL_CTX *new_context(const char *certificate, const char *key, const char *cipher)
{
    SSL_CTX *context = SSL_CTX_new(TLS_server_method());

    if (strncmp(cipher, "TLS_", 4) == 0) {
        require(SSL_CTX_set_ciphersuites(context, cipher), "no cipher");
    } else {
        require(SSL_CTX_set_cipher_list(context, cipher), "no cipher");
        SSL_CTX_set_max_proto_version(context, TLS1_2_VERSION);
    }
    require(SSL_CTX_use_certificate_file(context, certificate, SSL_FILETYPE_PEM), "no certificate");
    require(SSL_CTX_use_PrivateKey_file(context, key, SSL_FILETYPE_PEM), "no key");
    SSL_CTX_set_keylog_callback(context, report_key);
    SSL_CTX_set_msg_callback(context, report_message);
    return context;
}

int main(int count, char **arguments)
{
    struct sockaddr_in address = loopback(0);
    socklen_t size = sizeof address;
    const int listener = socket(AF_INET, SOCK_STREAM, 0);

    require(count == 6, "five arguments are needed");
    require(listener >= 0 && bind(listener, (const void *)&address, size) == 0 &&
                listen(listener, 64) == 0 && getsockname(listener, (void *)&address, &size) == 0,
            "no port");
    relay model = {
        .client = SSL_new(new_context(arguments[3], arguments[4], arguments[5])),
        .server = SSL_new(SSL_CTX_new(TLS_client_method())),
    };
    (void)signal(SIGPIPE, SIG_IGN);
    (void)signal(SIGCHLD, SIG_IGN);
    fcntl(STDIN_FILENO, F_SETFL, O_NONBLOCK);
    dprintf(STDOUT_FILENO, "%d\n", ntohs(address.sin_port));

    while ((model.client_socket = accept(listener, NULL, NULL)) >= 0) {
        if (fork() == 0) {
            prctl(PR_SET_PDEATHSIG, SIGKILL);
            serve(&model, strcmp(arguments[1], "mysql") == 0,
                  (uint16_t)strtol(arguments[2], NULL, 10));
            _exit(0);
        }
        close(model.client_socket);
    }
    return 1;
}
