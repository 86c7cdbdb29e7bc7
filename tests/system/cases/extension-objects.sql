-- Extensions in their own schema, with operator classes in keys and indexes, one that needs another, changed grants
-- on a member, and foreign tables as partition and child, which must not be read.
CREATE SCHEMA "Ext";
CREATE EXTENSION btree_gist SCHEMA "Ext";
CREATE EXTENSION pg_trgm SCHEMA "Ext";
CREATE EXTENSION citext SCHEMA "Ext";
CREATE EXTENSION earthdistance SCHEMA "Ext" CASCADE;
CREATE EXTENSION intarray;
CREATE EXTENSION lo;
CREATE EXTENSION file_fdw;
COMMENT ON EXTENSION citext IS 'for addresses';
REVOKE EXECUTE ON FUNCTION "Ext".similarity FROM PUBLIC;
CREATE TABLE person (email "Ext".citext PRIMARY KEY, home "Ext".earth, tags int[], photo lo);
CREATE INDEX ON person USING gin ((email::text) "Ext".gin_trgm_ops);
CREATE INDEX ON person USING gist (tags gist__intbig_ops (siglen = 32));
SET search_path = public, "Ext";
INSERT INTO person VALUES ('Ada@example.org', ll_to_earth(1, 2), '{1,2}', lo_from_bytea(730001, 'face'));
CREATE TRIGGER manage BEFORE UPDATE OR DELETE ON person FOR EACH ROW EXECUTE FUNCTION lo_manage(photo);
CREATE TABLE booking (email citext REFERENCES person, room int, during tsrange,
                      EXCLUDE USING gist (room WITH =, during WITH &&) DEFERRABLE);
INSERT INTO booking VALUES ('ADA@EXAMPLE.ORG', 1, '[2020-01-01,2020-01-02)'), (NULL, 1, '[2020-01-02,)');

CREATE SERVER files FOREIGN DATA WRAPPER file_fdw;
CREATE TABLE log (year int) PARTITION BY LIST (year);
CREATE TABLE log_here PARTITION OF log DEFAULT;
CREATE FOREIGN TABLE log_away PARTITION OF log FOR VALUES IN (1999) SERVER files OPTIONS (filename '/nonexistent');
INSERT INTO log VALUES (2020);
CREATE INDEX ON log (year);
CREATE TABLE note (body text);
CREATE FOREIGN TABLE note_away () INHERITS (note) SERVER files OPTIONS (filename '/nonexistent');
INSERT INTO note VALUES ('here');
