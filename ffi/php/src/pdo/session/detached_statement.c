#include "pdo/session/detached_statement.h"

#include "native/sqlite.h"
#include "pdo/errors.h"
#include "pdo/session/functions.h"

#include <Zend/zend_smart_str.h>

/* SQLite computes each row as it is fetched, and a query may have no end. */
#define MOST_SQLITE_ROWS 10000
#define MOST_SQLITE_KILO_INSTRUCTIONS 10000

typedef struct detached {
    /* Each value is its type, a 64-bit number, and for text that many bytes. They are in malloc's
     * memory, as libpq's were, so that giving a connection back cannot exceed memory_limit. */
    smart_str values;
    size_t next;        /* where the next row starts */
    size_t *current;    /* where each value of the current row starts, or NULL for no row */
    bool is_incomplete; /* more rows were to come */
    bool has_next_rowset;
    bool has_large_objects; /* a number that is bound as a LOB names one on the server */
    zval error;             /* the driver's code and text */
} detached;

void lanepool_refuse_statement(void)
{
    lanepool_pdo_throw("25000",
                       "A statement runs only in the task that prepared it, and only until "
                       "that task ends or calls release(): prepare it again in this task");
}

static int refuse_read(const char *what)
{
    lanepool_pdo_throw("24000",
                       "The statement's connection has gone back to the pool, and with it %s: read "
                       "that before the task ends or calls release()",
                       what);
    return 0;
}

static void add_value(smart_str *values, zval *value)
{
    zend_string *text = Z_TYPE_P(value) == IS_STRING ? zend_string_copy(Z_STR_P(value)) : NULL;
    /* A number's bits, whether it is an integer or a float. */
    zend_long number = Z_TYPE_P(value) >= IS_LONG ? Z_LVAL_P(value) : 0;

    if (Z_TYPE_P(value) == IS_RESOURCE) {
        text = php_stream_copy_to_mem(Z_RES_VAL_P(value), PHP_STREAM_COPY_ALL, false);
        text = text ? text : ZSTR_EMPTY_ALLOC();
    }
    number = text ? (zend_long)ZSTR_LEN(text) : number;
    smart_str_appendc_ex(values, (char)Z_TYPE_P(value), true);
    smart_str_appendl_ex(values, (const char *)&number, sizeof number, true);
    if (text) {
        smart_str_append_ex(values, text, true);
        zend_string_release(text);
    }
}

static void add_row(smart_str *values, pdo_stmt_t *statement)
{
    zval value;

    for (int column = 0; column < statement->column_count; column++) {
        ZVAL_NULL(&value);
        statement->methods->get_col(statement, column, &value, NULL);
        add_value(values, &value);
        zval_ptr_dtor(&value);
    }
}

/* Gives the type of the value at `start`, its number, and where any bytes of it are. */
static int read_value(const detached *self, size_t start, zend_long *number, size_t *bytes)
{
    memcpy(number, ZSTR_VAL(self->values.s) + start + 1, sizeof *number);
    *bytes = start + 1 + sizeof *number;
    return ZSTR_VAL(self->values.s)[start];
}

static int fetch(pdo_stmt_t *statement, enum pdo_fetch_orientation way, zend_long offset)
{
    detached *self = statement->driver_data;
    zend_long number;

    if (!self->values.s || self->next == ZSTR_LEN(self->values.s)) {
        return self->is_incomplete ? refuse_read("the rest of its rows") : 0;
    }
    if (!self->current) {
        self->current = safe_emalloc((size_t)statement->column_count, sizeof(size_t), 0);
    }
    for (int column = 0; column < statement->column_count; column++) {
        self->current[column] = self->next;
        int type = read_value(self, self->next, &number, &self->next);
        self->next += type == IS_STRING || type == IS_RESOURCE ? (size_t)number : 0;
    }
    return 1;
}

static int get_column(pdo_stmt_t *statement, int column, zval *result, enum pdo_param_type *wanted)
{
    const detached *self = statement->driver_data;
    zend_long number;
    size_t bytes;

    if (!self->current) {
        return 0;
    }
    const int type = read_value(self, self->current[column], &number, &bytes);
    if (type == IS_LONG && self->has_large_objects && wanted && *wanted == PDO_PARAM_LOB) {
        return refuse_read("its large objects");
    }
    if (type != IS_STRING && type != IS_RESOURCE) {
        Z_LVAL_P(result) = number;
        Z_TYPE_INFO_P(result) = (uint32_t)type;
        return 1;
    }
    zend_string *text = zend_string_init(ZSTR_VAL(self->values.s) + bytes, (size_t)number, false);
    if (type == IS_STRING || (wanted && *wanted == PDO_PARAM_STR)) {
        ZVAL_STR(result, text);
    } else {
        php_stream *stream = php_stream_memory_open(TEMP_STREAM_READONLY, text);
        php_stream_to_zval(stream, result);
        zend_string_release(text);
    }
    return 1;
}

static int close_cursor(pdo_stmt_t *statement)
{
    detached *self = statement->driver_data;

    smart_str_free_ex(&self->values, true);
    if (self->current) {
        efree(self->current);
    }
    *self = (detached){.error = self->error};
    return 1;
}

static int next_rowset(pdo_stmt_t *statement)
{
    const bool has_one = ((const detached *)statement->driver_data)->has_next_rowset;

    close_cursor(statement);
    return has_one ? refuse_read("its further results") : 0;
}

static int get_column_meta(pdo_stmt_t *statement, zend_long column, zval *result)
{
    refuse_read("the description of its columns");
    return FAILURE;
}

static int describe(pdo_stmt_t *statement, int column)
{
    return 0;
}

static int execute(pdo_stmt_t *statement)
{
    lanepool_refuse_statement();
    return 0;
}

static int destroy(pdo_stmt_t *statement)
{
    detached *self = statement->driver_data;

    close_cursor(statement);
    zval_ptr_dtor(&self->error);
    efree(self);
    return 1;
}

static const struct pdo_stmt_methods methods = {
    .dtor = destroy,
    .executer = execute,
    .fetcher = fetch,
    .describer = describe,
    .get_col = get_column,
    .get_column_meta = get_column_meta,
    .next_rowset = next_rowset,
    .cursor_closer = close_cursor,
};

static void close_nothing(pdo_dbh_t *handle)
{
}

static void fetch_error(pdo_dbh_t *handle, pdo_stmt_t *statement, zval *info)
{
    const detached *self = statement ? statement->driver_data : NULL;

    for (zend_ulong i = 1; self && !Z_ISUNDEF(self->error) && i < 3; i++) {
        zval *part = zend_hash_index_find(Z_ARR(self->error), i);

        Z_TRY_ADDREF_P(part);
        add_next_index_zval(info, part);
    }
}

const struct pdo_dbh_methods lanepool_own_methods = {.closer = close_nothing,
                                                     .fetch_err = fetch_error};

/* Says whether it reached their end. */
static bool add_unread_rows(smart_str *values, pdo_stmt_t *statement, size_t most)
{
    pdo_error_type error;
    size_t count = 0;

    memcpy(error, statement->error_code, sizeof error);
    memcpy(statement->error_code, PDO_ERR_NONE, sizeof error);
    while (count <= most && statement->methods->fetcher(statement, PDO_FETCH_ORI_NEXT, 0)) {
        add_row(values, statement);
        count++;
    }
    const bool is_complete =
        count <= most && !lanepool_sqlstate_is_error(statement->error_code) && !EG(exception);
    memcpy(statement->error_code, error, sizeof error);
    return is_complete;
}

/* The script's own functions must not run for rows that it has not asked for. */
static bool add_sqlite_rows(smart_str *values, pdo_stmt_t *statement,
                            const lanepool_session *session)
{
    void *native = lanepool_session_connection(session)->native;
    int work = MOST_SQLITE_KILO_INSTRUCTIONS;

    if (lanepool_functions_are_named_in(session->pooled, statement->query_string)) {
        return false;
    }
    lanepool_sqlite_limit_work(native, &work);
    const bool is_complete = add_unread_rows(values, statement, MOST_SQLITE_ROWS);
    lanepool_sqlite_limit_work(native, NULL);
    return is_complete;
}

/* After an execution that changes the number of columns, PDO describes them only at the next fetch.
 */
static void describe_columns(pdo_stmt_t *statement)
{
    const enum pdo_case_conversion wanted = statement->dbh->desired_case;

    if (statement->columns || statement->column_count == 0) {
        return;
    }
    statement->columns = ecalloc((size_t)statement->column_count, sizeof *statement->columns);
    for (int column = 0; column < statement->column_count; column++) {
        zend_string **name = &statement->columns[column].name;

        statement->methods->describer(statement, column);
        if (!*name) {
            *name = ZSTR_EMPTY_ALLOC();
        } else if (wanted != PDO_CASE_NATURAL) {
            zend_string *given = *name;

            *name =
                wanted == PDO_CASE_LOWER ? zend_string_tolower(given) : zend_string_toupper(given);
            zend_string_release(given);
        }
    }
}

static void free_parameter_data(pdo_stmt_t *statement)
{
    struct pdo_bound_param_data *parameter;

    if (!statement->bound_params || !statement->methods->param_hook) {
        return;
    }
    ZEND_HASH_FOREACH_PTR(statement->bound_params, parameter)
    {
        statement->methods->param_hook(statement, parameter, PDO_PARAM_EVT_FREE);
        parameter->driver_data = NULL;
    }
    ZEND_HASH_FOREACH_END();
}

/* The reference is a zval up to PHP 8.4, and then a pointer. */
static void drop_pdo(pdo_stmt_t *statement)
{
#if PHP_VERSION_ID >= 80500
    OBJ_RELEASE(statement->database_object_handle);
    statement->database_object_handle = NULL;
#else
    zval_ptr_dtor(&statement->database_object_handle);
    ZVAL_UNDEF(&statement->database_object_handle);
#endif
}

void lanepool_statement_detach(pdo_stmt_t *statement, const lanepool_session *session,
                               lanepool_rows rows)
{
    const lanepool_pooled_pdo *pooled = session->pooled;
    detached *self = ecalloc(1, sizeof *self);
    const bool has_current = statement->executed && rows.has_current;

    if (lanepool_sqlstate_is_error(statement->error_code)) {
        lanepool_pdo_error_info(statement->dbh, statement, &self->error);
    }
    /* PDO::FETCH_LAZY reads the current row again. */
    if (has_current) {
        add_row(&self->values, statement);
    }
    if (statement->executed && rows.has_more) {
        describe_columns(statement);
        self->is_incomplete =
            pooled->dialect == LP_DIALECT_SQLITE
                ? !add_sqlite_rows(&self->values, statement, session)
                : !rows.is_buffered || !add_unread_rows(&self->values, statement, SIZE_MAX - 1);
    }
    self->has_large_objects = pooled->dialect == LP_DIALECT_POSTGRES;
    self->has_next_rowset = statement->executed && rows.has_next_rowset;

    free_parameter_data(statement);
    statement->methods->dtor(statement);
    statement->methods = &methods;
    statement->driver_data = self;
    statement->dbh = php_pdo_dbh_fetch_inner(pooled->object);
    drop_pdo(statement);
    if (has_current) {
        fetch(statement, PDO_FETCH_ORI_NEXT, 0);
    }
}
