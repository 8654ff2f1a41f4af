#include "wires/dsn.h"

#include "support/wires.h"
#include "wires/seam.h"

#include <dlfcn.h>
#include <ext/pdo/php_pdo_driver.h>
#include <ext/standard/php_string.h>

static zend_string *take_name(lanepool_bytes bytes)
{
    zend_string *name = zend_string_init(bytes.start, bytes.length, false);

    lanepool_bytes_free(bytes);
    return name;
}

zend_string *lanepool_name_of_conninfo(const char *conninfo)
{
    lanepool_pq_login *login = lanepool_pq_login_new(conninfo);

    if (!login) {
        return zend_string_init(ZEND_STRL("pgsql://"), false);
    }
    zend_string *name = take_name(lanepool_pq_name(login));
    lanepool_pq_login_free(login);
    return name;
}

/* From PHP 8.4 a user in the DSN comes before the constructor's. */
static zend_string *postgres_name(const char *source, const char *user)
{
    const bool adds_user = user && (PHP_VERSION_ID < 80400 || !strstr(source, "user="));
    zend_string *quoted =
        php_addcslashes_str(adds_user ? user : "", adds_user ? strlen(user) : 0, ZEND_STRL("\\'"));
    zend_string *conninfo = adds_user ? zend_strpprintf(0, "%s user='%s'", source, ZSTR_VAL(quoted))
                                      : zend_string_init(source, strlen(source), false);

    for (size_t at = 0, length = strlen(source); at < length; at++) {
        ZSTR_VAL(conninfo)[at] = (char)(source[at] == ';' ? ' ' : source[at]);
    }
    zend_string *name = lanepool_name_of_conninfo(ZSTR_VAL(conninfo));
    zend_string_release(conninfo);
    zend_string_release(quoted);
    return name;
}

static zend_string *mysql_name(const char *source, const char *user)
{
    enum {
        DATABASE,
        HOST,
        PORT,
        SOCKET,
        USER,
        COUNT
    };
    char *socket = zend_ini_string(ZEND_STRL("pdo_mysql.default_socket"), 0);
    struct pdo_data_src_parser parts[COUNT] = {{"dbname", "", 0},
                                               {"host", "localhost", 0},
                                               {"port", "3306", 0},
                                               {"unix_socket", socket, 0},
                                               {"user", NULL, 0}};
    /* Found at run time, so that the extension loads without PDO. */
    __typeof__(php_pdo_parse_data_source) *parse = dlsym(RTLD_DEFAULT, "php_pdo_parse_data_source");

    if (parse) {
        parse(source, strlen(source), parts, COUNT);
    }
    const char *host = parts[HOST].optval;
    const zend_long port = ZEND_STRTOL(parts[PORT].optval, NULL, 10);
    socket = parts[SOCKET].optval ? parts[SOCKET].optval : "/tmp/mysql.sock";
    zend_string *server = !*host || strcasecmp(host, "localhost") == 0
                              ? zend_strpprintf(0, "%s", socket)
                              : zend_strpprintf(0, "%s:" ZEND_LONG_FMT, host, port ? port : 3306);
    zend_string *name = take_name(lanepool_mysql_name(ZSTR_VAL(server), parts[DATABASE].optval,
                                                      user ? user : parts[USER].optval));

    zend_string_release(server);
    for (int part = 0; part < COUNT; part++) {
        if (parts[part].freeme) {
            efree(parts[part].optval);
        }
    }
    return name;
}

zend_string *lanepool_name_of_dsn(lp_dialect dialect, const char *dsn, const char *user)
{
    const char *source = strchr(dsn, ':') + 1;

    lanepool_seam_install_for_pdo(dialect);
    return dialect == LP_DIALECT_MYSQL ? mysql_name(source, user) : postgres_name(source, user);
}
