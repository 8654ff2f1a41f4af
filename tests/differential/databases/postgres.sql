CREATE ROLE auditor;
GRANT auditor TO tenant;
ALTER ROLE tenant NOINHERIT;

CREATE TABLE accounts (id int PRIMARY KEY, balance bigint);
CREATE TABLE notes (id serial PRIMARY KEY, body text);
CREATE TABLE names (name text PRIMARY KEY);
CREATE TABLE letters (letter text, place int);
CREATE TABLE watched (body text);
CREATE TABLE seeded (pair text);
CREATE SEQUENCE tickets;

CREATE SCHEMA other;
CREATE TABLE other.letters AS SELECT 'other' AS letter, 9 AS place;

CREATE TABLE documents AS SELECT 'tenant ' || n AS owner, 'secret ' || n AS body FROM generate_series(1, 3) AS n;
ALTER TABLE documents ENABLE ROW LEVEL SECURITY;
CREATE POLICY own ON documents USING (owner = current_setting('app.tenant', true) OR current_user = 'auditor');

GRANT USAGE ON SCHEMA other TO PUBLIC;
GRANT ALL ON ALL TABLES IN SCHEMA public, other TO PUBLIC;
GRANT ALL ON ALL SEQUENCES IN SCHEMA public TO PUBLIC;

CREATE TABLE secrets AS SELECT 'for auditors' AS body;
GRANT SELECT ON secrets TO auditor;

-- Each of these changes the session in a way that its caller's SQL does not show.
CREATE FUNCTION configure(name text, value text) RETURNS text LANGUAGE sql AS 'SELECT set_config(name, value, false)';
CREATE FUNCTION take_lock(key int) RETURNS bool LANGUAGE sql AS 'SELECT pg_try_advisory_lock(key)';
CREATE FUNCTION seed() RETURNS void LANGUAGE sql AS 'SELECT setseed(0.5)';
CREATE FUNCTION add_note() RETURNS void LANGUAGE sql AS $$ INSERT INTO notes (body) VALUES ('by a function') $$;
CREATE FUNCTION run(statement text) RETURNS void LANGUAGE plpgsql AS 'BEGIN EXECUTE statement; END';
CREATE FUNCTION watch() RETURNS trigger LANGUAGE plpgsql AS $$
BEGIN
    PERFORM set_config('app.tenant', NEW.body, false), nextval('tickets');
    RETURN NEW;
END $$;
CREATE TRIGGER watch AFTER INSERT ON watched FOR EACH ROW EXECUTE FUNCTION watch();
