#include "pdo/session/orphans.h"

#include "support/quiet.h"

typedef struct orphan {
    lanepool_link link;
    zend_object *pdo;     /* a reference */
    pdo_stmt_t statement; /* has only what a driver's destructor reads */
} orphan;

void lanepool_orphans_add(lanepool_link *orphans, const pdo_stmt_t *statement,
                          const struct pdo_stmt_methods *methods)
{
    orphan *self = ecalloc(1, sizeof *self);

    self->statement.methods = methods;
    self->statement.driver_data = statement->driver_data;
    self->statement.dbh = statement->dbh;
    self->statement.column_count = statement->column_count;
    self->statement.database_object_handle = statement->database_object_handle;
#if PHP_VERSION_ID >= 80500
    self->pdo = statement->database_object_handle;
#else
    self->pdo = Z_OBJ(statement->database_object_handle);
#endif
    GC_ADDREF(self->pdo);
    lanepool_link_before(orphans, &self->link);
}

void lanepool_orphans_free(lanepool_link *orphans)
{
    lanepool_quiet quiet;

    while (!lanepool_list_is_empty(orphans)) {
        orphan *self = (orphan *)orphans->next;

        lanepool_unlink(&self->link);
        lanepool_quiet_enter(&quiet);
        self->statement.methods->dtor(&self->statement);
        OBJ_RELEASE(self->pdo);
        lanepool_quiet_leave(&quiet);
        efree(self);
    }
}
