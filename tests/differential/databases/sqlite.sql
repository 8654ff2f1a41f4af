-- In this mode a reader and a writer do not exclude each other.
PRAGMA journal_mode = WAL;

CREATE TABLE accounts (id INTEGER PRIMARY KEY, balance INTEGER);
CREATE TABLE notes (id INTEGER PRIMARY KEY, body TEXT);
CREATE TABLE names (name TEXT PRIMARY KEY);
CREATE TABLE letters (letter TEXT, place INTEGER);
CREATE TABLE children (account INTEGER REFERENCES accounts);
CREATE TABLE watched (body TEXT);

CREATE TRIGGER watch AFTER INSERT ON watched BEGIN INSERT INTO notes (body) VALUES (NEW.body); END;
