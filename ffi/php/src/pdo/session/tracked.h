/* The record of a statement that a pooled PDO made. */
#ifndef LANEPOOL_PDO_TRACKED_H
#define LANEPOOL_PDO_TRACKED_H

#include "pdo/session/detached_statement.h"
#include "pdo/session/session.h"

typedef struct lanepool_tracked {
    zend_object_handlers handlers; /* the object's, which is how this is found */
    const zend_object_handlers *original_handlers;
    struct pdo_stmt_methods methods;
    const struct pdo_stmt_methods *original_methods;

    lanepool_link link;        /* in its session's list, while that has the connection */
    lanepool_link broken_link; /* in its pooled PDO's list, once the connection has broken */
    pdo_stmt_t *inner;
    zend_object *pooled; /* a reference */
    lanepool_session *session;
    uint32_t flags;
    uint32_t calls; /* of its own, in progress on the connection */
    bool is_cursor;
    lanepool_rows rows;
} lanepool_tracked;

/* The `free_obj` handler of such a statement. */
void lanepool_tracked_free(zend_object *object);

/* NULL for any other statement. */
static zend_always_inline lanepool_tracked *lanepool_tracked_of(const zend_object *object)
{
    return object->handlers->free_obj == lanepool_tracked_free
               ? (lanepool_tracked *)object->handlers
               : NULL;
}

static zend_always_inline bool lanepool_tracked_is_bound(const lanepool_tracked *statement)
{
    return !lanepool_list_is_empty(&statement->link);
}

/* Follows an execution, or the move to its next result. */
void lanepool_tracked_note_result(lanepool_tracked *statement, bool succeeded);

/* Replaces a method of PDOStatement for all statements, and gives the original. */
zif_handler lanepool_wrap_statement_method(const char *lowercase_name, zif_handler wrapper);

#endif
