-- Views and functions that depend on each other in circles, views that need a primary key, security barriers,
-- rules that would redirect loaded rows, and defaults, checks and policies that refer to their own table.
CREATE TABLE account (id int PRIMARY KEY, name text);
INSERT INTO account VALUES (1, 'a'), (2, 'b');
CREATE VIEW grouped WITH (security_barrier) AS SELECT id, name FROM account GROUP BY id;
CREATE VIEW over_grouped WITH (security_invoker) AS SELECT * FROM grouped;
COMMENT ON COLUMN grouped.name IS 'needs the key';
GRANT SELECT (name) ON grouped TO lobj_owner;
CREATE TABLE keeps_view_rows (g grouped);
INSERT INTO keeps_view_rows SELECT grouped FROM grouped;
CREATE VIEW ring AS SELECT 1 AS n;
CREATE FUNCTION ring_rows() RETURNS SETOF ring LANGUAGE sql AS 'SELECT 1';
CREATE OR REPLACE VIEW ring AS SELECT n FROM ring_rows();
CREATE VIEW ping AS SELECT 1 AS n;
CREATE VIEW pong AS SELECT n FROM ping;
CREATE OR REPLACE VIEW ping AS SELECT n FROM pong;
CREATE VIEW checked AS SELECT * FROM account WHERE id > 0 WITH CASCADED CHECK OPTION;
ALTER VIEW checked ALTER name SET DEFAULT 'nobody';

CREATE TABLE diverted (id int);
INSERT INTO diverted VALUES (1);
CREATE RULE divert AS ON INSERT TO diverted DO INSTEAD (INSERT INTO account VALUES (NEW.id + 100); NOTIFY diverted);
CREATE RULE keep AS ON DELETE TO diverted DO INSTEAD NOTHING;
ALTER TABLE diverted ENABLE REPLICA RULE keep;
COMMENT ON RULE divert ON diverted IS 'elsewhere';

CREATE TABLE own (id int, total bigint);
CREATE FUNCTION own_count() RETURNS bigint LANGUAGE sql BEGIN ATOMIC SELECT count(*) FROM own; END;
CREATE FUNCTION own_is_sound(own) RETURNS boolean LANGUAGE sql IMMUTABLE RETURN $1.id > 0;
ALTER TABLE own ALTER total SET DEFAULT own_count(), ADD CHECK (own_is_sound(own));
INSERT INTO own (id) VALUES (1), (2);
CREATE INDEX ON own (own_is_sound(own));
CREATE POLICY few ON own AS RESTRICTIVE TO lobj_owner, regtypes_keeper USING (id IN (SELECT id FROM grouped));
ALTER TABLE own ENABLE ROW LEVEL SECURITY, FORCE ROW LEVEL SECURITY;
