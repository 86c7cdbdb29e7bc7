-- The database puts a schema before pg_catalog, with functions, operators, types and tables named like built-in ones
-- and like Longhaul's. A check relies on that search path.
CREATE SCHEMA app;
CREATE FUNCTION app.trap() RETURNS boolean LANGUAGE plpgsql AS 'BEGIN RAISE ''a shadow was called''; END';
CREATE FUNCTION app.wrong(int, int) RETURNS boolean LANGUAGE sql AS 'SELECT app.trap()';
CREATE FUNCTION app.wrong(bigint, bigint) RETURNS boolean LANGUAGE sql AS 'SELECT app.trap()';
CREATE FUNCTION app.wrong(oid, oid) RETURNS boolean LANGUAGE sql AS 'SELECT app.trap()';
CREATE FUNCTION app.wrong(text, text) RETURNS boolean LANGUAGE sql AS 'SELECT app.trap()';
CREATE OPERATOR app.= (LEFTARG = int, RIGHTARG = int, FUNCTION = app.wrong);
CREATE OPERATOR app.= (LEFTARG = bigint, RIGHTARG = bigint, FUNCTION = app.wrong);
CREATE OPERATOR app.= (LEFTARG = oid, RIGHTARG = oid, FUNCTION = app.wrong);
CREATE OPERATOR app.= (LEFTARG = text, RIGHTARG = text, FUNCTION = app.wrong);
CREATE FUNCTION app.clock_timestamp() RETURNS timestamptz LANGUAGE sql AS 'SELECT now() WHERE app.trap()';
CREATE FUNCTION app.set_config(text, text, boolean) RETURNS text LANGUAGE sql AS 'SELECT app.trap()::text';
CREATE FUNCTION app.current_setting(text) RETURNS text LANGUAGE sql AS 'SELECT app.trap()::text';
CREATE TYPE app.tid AS ENUM ('a');
CREATE TABLE app.pg_class (oid int);
CREATE TABLE app.replcontrol AS SELECT 1 AS range, 2 AS summary;
CREATE FUNCTION app.helper(n int) RETURNS boolean LANGUAGE sql IMMUTABLE AS 'SELECT n > 0';
CREATE FUNCTION app.sound(n int) RETURNS boolean LANGUAGE plpgsql IMMUTABLE AS 'BEGIN RETURN helper(n); END';
SET search_path = app;
CREATE TABLE app.checked (id serial PRIMARY KEY CHECK (sound(id)), kind app.tid);
CREATE INDEX ON app.checked (sound(id));
INSERT INTO app.checked (kind) VALUES ('a'), (NULL);
CREATE MATERIALIZED VIEW app.sound_rows AS SELECT sound(id) FROM app.checked;
ALTER DATABASE :"DBNAME" SET search_path = app, pg_catalog;
