/*
 * lanepool.auto_pool: pooling the connections of an application that knows nothing of Lanepool.
 *
 * A persistent handle is still shared within its request, as PHP shares it. But it is closed, and
 * so given back, when the last object that uses it goes.
 */
#ifndef LANEPOOL_AUTO_POOL_H
#define LANEPOOL_AUTO_POOL_H

/* Each wraps one extension's ways to connect, if that extension is loaded. */
void lanepool_auto_pool_wrap_pdo(void);
void lanepool_auto_pool_wrap_pgsql(void);
void lanepool_auto_pool_wrap_mysqli(void);

/* Closes the persistent links of ext/pgsql that are left, once PHP has freed every object. */
void lanepool_auto_pool_end_request(void);

#endif
