SET GLOBAL innodb_flush_log_at_trx_commit = 0;
-- MariaDB passes FOUND_ROWS() from one connection to the next that gets its cached thread.
SET GLOBAL thread_cache_size = 0;
SET SESSION lock_wait_timeout = 30;

CREATE TABLE accounts (id int PRIMARY KEY, balance bigint);
-- Resetting InnoDB's counter would take longer than a program, and its deletes would lock other tasks' rows.
CREATE TABLE notes (id int AUTO_INCREMENT PRIMARY KEY, body varchar(30)) ENGINE = MEMORY;
CREATE TABLE names (name varchar(30) PRIMARY KEY);
CREATE TABLE letters (letter varchar(30), place int);
CREATE TABLE watched (body varchar(30));
CREATE TABLE seeded (pair varbinary(60));

CREATE DATABASE other;
CREATE TABLE other.letters AS SELECT 'other' AS letter, 9 AS place;
GRANT ALL ON lanepool.* TO tenant@'127.0.0.1';
GRANT ALL ON other.* TO tenant@'127.0.0.1';

CREATE DATABASE vault;
CREATE TABLE vault.secrets AS SELECT 'for auditors' AS body;
CREATE ROLE auditor;
GRANT SELECT ON vault.* TO auditor;
GRANT auditor TO tenant@'127.0.0.1';

CREATE PROCEDURE add_note() INSERT INTO notes (body) VALUES ('by a procedure');
CREATE PROCEDURE two_results() BEGIN SELECT 1 AS one; SELECT 2 AS two; END;
CREATE PROCEDURE run(code text) BEGIN SET @code = code; PREPARE plan FROM @code; EXECUTE plan; END;

-- Each of these changes the session in a way that its caller's SQL does not show.
CREATE FUNCTION set_label(label varchar(30)) RETURNS int BEGIN SET @label = label; RETURN 1; END;
CREATE FUNCTION set_zone() RETURNS int BEGIN SET time_zone = '+11:00'; RETURN 1; END;
CREATE FUNCTION take_lock(name varchar(30)) RETURNS int RETURN GET_LOCK(name, 0);
CREATE FUNCTION make_scratch() RETURNS int BEGIN CREATE TEMPORARY TABLE scratch (n int); RETURN 1; END;
CREATE TRIGGER watch AFTER INSERT ON watched FOR EACH ROW SET @label = NEW.body, @total = IFNULL(@total, 0) + 1;
