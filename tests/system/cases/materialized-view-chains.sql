-- Materialized views over each other, through views and through functions with unqualified names; one is not
-- populated and one belongs to another role. Event triggers would log or refuse every step that they saw.
CREATE TABLE sale (id int PRIMARY KEY, region text, amount int);
INSERT INTO sale SELECT g, 'r' || g % 7, g FROM generate_series(1, 500) g;
CREATE MATERIALIZED VIEW z_region AS SELECT region, sum(amount) AS total FROM sale GROUP BY 1;
CREATE UNIQUE INDEX ON z_region (region);
CREATE VIEW m_large AS SELECT * FROM z_region WHERE total > 17800;
CREATE MATERIALIZED VIEW a_top AS SELECT count(*) FROM m_large;
CREATE MATERIALIZED VIEW never_filled AS SELECT 1 / (count(*) - 500) FROM sale WITH NO DATA;
CREATE MATERIALIZED VIEW by_key AS SELECT id, region FROM sale GROUP BY id;
CREATE FUNCTION sales() RETURNS bigint LANGUAGE sql STABLE AS 'SELECT count(*) FROM sale';
CREATE MATERIALIZED VIEW by_function AS SELECT sales();
GRANT SELECT ON sale TO lobj_owner;
CREATE MATERIALIZED VIEW owned AS SELECT max(amount) FROM sale;
ALTER MATERIALIZED VIEW owned OWNER TO lobj_owner;
ALTER MATERIALIZED VIEW z_region CLUSTER ON z_region_region_idx;
COMMENT ON MATERIALIZED VIEW a_top IS 'the top';

CREATE TABLE ddl_log (tag text);
CREATE FUNCTION log_ddl() RETURNS event_trigger LANGUAGE plpgsql AS
    'BEGIN INSERT INTO public.ddl_log VALUES (tg_tag); END';
CREATE FUNCTION refuse_ddl() RETURNS event_trigger LANGUAGE plpgsql AS 'BEGIN RAISE ''frozen''; END';
CREATE EVENT TRIGGER logging ON ddl_command_end EXECUTE FUNCTION log_ddl();
ALTER EVENT TRIGGER logging ENABLE ALWAYS;
COMMENT ON EVENT TRIGGER logging IS 'audit';
CREATE EVENT TRIGGER resting ON sql_drop EXECUTE FUNCTION refuse_ddl();
ALTER EVENT TRIGGER resting DISABLE;
CREATE EVENT TRIGGER freezing ON ddl_command_start EXECUTE FUNCTION refuse_ddl();
