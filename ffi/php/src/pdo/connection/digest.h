/* Fingerprints of settings, which may hold a password and have to outlive the request. */
#ifndef LANEPOOL_PDO_DIGEST_H
#define LANEPOOL_PDO_DIGEST_H

#include "support/wires.h"

/* A SHA-256 of the values, none of which can run into the next. */
lanepool_key lanepool_digest_of(const zval *values, size_t count);

#endif
