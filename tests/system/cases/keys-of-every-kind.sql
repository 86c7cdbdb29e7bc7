-- Foreign keys to a bare unique index, across types, to a partition, with column lists in their actions and deferred;
-- constraint triggers, transition tables, and a partitioned index whose partition has a key of another name.
CREATE TABLE owner (tenant int, id bigint, code varchar(5));
CREATE UNIQUE INDEX z_bare ON owner (id, tenant);
ALTER TABLE owner ADD CONSTRAINT "UNIQUE" UNIQUE (code) DEFERRABLE INITIALLY DEFERRED;
CREATE TABLE pet (tenant int2, owner int,
                  FOREIGN KEY (tenant, owner) REFERENCES owner (tenant, id) ON DELETE SET NULL (owner));
CREATE TABLE node (id int PRIMARY KEY, parent int REFERENCES node MATCH FULL DEFERRABLE INITIALLY DEFERRED)
    PARTITION BY RANGE (id);
CREATE TABLE low (id int CONSTRAINT own_name PRIMARY KEY, parent int);
ALTER TABLE node ATTACH PARTITION low FOR VALUES FROM (0) TO (10);
CREATE TABLE high PARTITION OF node FOR VALUES FROM (10) TO (20);
CREATE TABLE leaf (id int REFERENCES high);
INSERT INTO owner VALUES (1, 1, 'a');
INSERT INTO pet VALUES (1, 1), (2, NULL);
INSERT INTO node VALUES (1, 11), (11, 1);
INSERT INTO leaf VALUES (11);
CREATE FUNCTION refuse() RETURNS trigger LANGUAGE plpgsql AS 'BEGIN RAISE ''fired''; END';
CREATE CONSTRAINT TRIGGER late AFTER INSERT ON pet FROM owner INITIALLY DEFERRED FOR EACH ROW EXECUTE FUNCTION refuse();
CREATE TRIGGER whole AFTER INSERT ON node REFERENCING NEW TABLE AS added EXECUTE FUNCTION refuse();
CREATE TRIGGER emptied BEFORE TRUNCATE ON leaf EXECUTE FUNCTION refuse();
CREATE VIEW pets AS TABLE pet;
CREATE TRIGGER instead INSTEAD OF INSERT ON pets FOR EACH ROW EXECUTE FUNCTION refuse();
