/* Making a real PDO: with which credentials, and on which wire. */
#ifndef LANEPOOL_PDO_LOGIN_H
#define LANEPOOL_PDO_LOGIN_H

#include "pdo/pooled_pdo.h"
#include "wires/client.h"

/* What the credentials callback gave for a connection. It is in malloc's memory. */
typedef struct lanepool_login {
    char *parts[2];  /* the user and the password, or NULL */
    uint64_t serial; /* of the object that asked, or 0 */
} lanepool_login;

/* Comes before a connection is opened or lent. False with an exception. */
bool lanepool_login_choose(lanepool_pooled_pdo *pooled, lanepool_login *login, bool opens);

void lanepool_login_forget(lanepool_login *login);

/* Makes a real PDO, whose call to connect `lender` serves. It may throw, and leaves an object. */
void lanepool_login_construct(const lanepool_pooled_pdo *pooled, const lanepool_login *login,
                              lanepool_lender *lender, zval *pdo);

/* For a lender that is about to wait: takes the DSN, which may hold the password, out of the
 * constructor's frame. That frame is in the traces of the tasks that run meanwhile. */
void lanepool_login_hide_dsn(void);

#endif
