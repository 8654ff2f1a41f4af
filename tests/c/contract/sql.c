/* The SQL scanner: the header's numbers, and the arguments. ffi/sql/tests covers the SQL. */
#include "../support/harness.h"

#include <string.h>

static uint32_t scan(lp_dialect dialect, const char *text)
{
    return lp_sql_scan(dialect, text, strlen(text));
}

TEST(each_sql_bit_has_the_headers_number, ONCE)
{
    CHECK_EQ(scan(LP_DIALECT_POSTGRES, "SELECT ?"), LP_SQL_PLACEHOLDERS);
    CHECK_EQ(scan(LP_DIALECT_POSTGRES, "SELECT lastval()"), LP_SQL_READS_LAST_ID);
    CHECK_EQ(scan(LP_DIALECT_POSTGRES, "LISTEN a"), LP_SQL_SESSION | LP_SQL_STICKY);
    CHECK_EQ(scan(LP_DIALECT_MYSQL, "USE a"), LP_SQL_SESSION | LP_SQL_SETTING);
    CHECK_EQ(scan(LP_DIALECT_MYSQL, "INSERT t VALUES (1)"), LP_SQL_INSERT);
    CHECK_EQ(scan(LP_DIALECT_MYSQL, "SHOW WARNINGS"), LP_SQL_READS_WARNINGS);
    CHECK_EQ(scan(LP_DIALECT_SQLITE, "SELECT changes()"), LP_SQL_READS_ROW_COUNT);
    CHECK_EQ(scan(LP_DIALECT_SQLITE, "SELECT total_changes()"), LP_SQL_READS_TOTALS);
    CHECK_EQ(scan(LP_DIALECT_SQLITE, "PRAGMA foreign_keys"), 0);
    CHECK_EQ(scan(LP_DIALECT_SQLITE, "COMMIT"), LP_SQL_ENDS_TRANSACTION);
    CHECK_EQ(scan(LP_DIALECT_SQLITE, "ROLLBACK"), LP_SQL_ENDS_TRANSACTION | LP_SQL_ROLLBACK);
}

TEST(the_length_ends_the_sql_and_a_nul_does_not, ONCE)
{
    static const char text[] = "SELECT '\0'; LOCK TABLES t READ";
    CHECK_EQ(lp_sql_scan(LP_DIALECT_MYSQL, text, 0), 0);
    CHECK_EQ(lp_sql_scan(LP_DIALECT_MYSQL, text, 10), 0);
    CHECK_EQ(lp_sql_scan(LP_DIALECT_MYSQL, text, sizeof text - 1), LP_SQL_SESSION);
}

TEST(sql_that_cannot_be_read_pins, ONCE)
{
    const uint32_t unsure = LP_SQL_SESSION | LP_SQL_INSERT;
    CHECK_EQ(lp_sql_scan(LP_DIALECT_POSTGRES, NULL, 0), unsure);
    CHECK_EQ(scan(LP_DIALECT_SQLITE + 1, "SELECT 1"), unsure);
    CHECK_EQ(scan(LP_DIALECT_SQLITE, "SELECT 'a"), unsure);
}
