/*
 * What a statement does after its execution. Any task may read a statement, so these keep such a
 * task off a connection that is busy, and off a statement whose own call is suspended.
 */
#ifndef LANEPOOL_PDO_READS_H
#define LANEPOOL_PDO_READS_H

#include "pdo/session/tracked.h"

/* Wraps PDOStatement's methods. */
void lanepool_reads_register(void);

/* Wraps the driver's methods in `statement->methods`. */
void lanepool_reads_wrap(lanepool_tracked *statement);

#endif
