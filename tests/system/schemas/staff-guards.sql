-- Makes the tables of staff.sql a living target: other rows, and all that stands in the way of replacing them.
INSERT INTO team VALUES (1, 1, 'old'), (9, 9, 'old');
INSERT INTO person VALUES (1, 1, NULL, 'old'), (9, 77, 1, 'old');
INSERT INTO shift VALUES (1, 1), (2, 9);

-- A table that the source does not have.
CREATE TABLE badge (person int REFERENCES person ON DELETE CASCADE);
INSERT INTO badge VALUES (1);

ALTER TABLE team ADD CONSTRAINT "Led by" FOREIGN KEY (lead) REFERENCES person DEFERRABLE INITIALLY DEFERRED;
ALTER TABLE person ADD FOREIGN KEY (team) REFERENCES team ON UPDATE CASCADE NOT VALID;
ALTER TABLE person ADD FOREIGN KEY (boss) REFERENCES person MATCH FULL ON DELETE SET NULL;
ALTER TABLE shift ADD CONSTRAINT worked_by FOREIGN KEY (person) REFERENCES person;
COMMENT ON CONSTRAINT "Led by" ON team IS 'It''s half of a cycle.';
COMMENT ON CONSTRAINT worked_by ON shift_all IS 'The partition''s own comment.';

-- A sequence also counts what fired in a transaction that was rolled back.
CREATE SEQUENCE firings;
CREATE FUNCTION fire() RETURNS trigger LANGUAGE plpgsql SECURITY DEFINER AS
    $$ BEGIN PERFORM nextval('public.firings'); RETURN NEW; END $$;
CREATE TRIGGER plain BEFORE INSERT ON shift FOR EACH ROW EXECUTE FUNCTION fire();
CREATE TRIGGER always AFTER INSERT OR DELETE OR TRUNCATE ON person EXECUTE FUNCTION fire();
CREATE TRIGGER replica AFTER INSERT ON team FOR EACH ROW EXECUTE FUNCTION fire();
CREATE TRIGGER disabled AFTER INSERT ON team FOR EACH ROW EXECUTE FUNCTION fire();
ALTER TABLE person ENABLE ALWAYS TRIGGER always;
ALTER TABLE team ENABLE REPLICA TRIGGER replica, DISABLE TRIGGER disabled;

ALTER TABLE person ENABLE ROW LEVEL SECURITY, FORCE ROW LEVEL SECURITY;
CREATE POLICY nobody ON person USING (false);

ALTER TABLE team OWNER TO staff_owner;
ALTER TABLE person OWNER TO staff_owner;
ALTER TABLE shift OWNER TO staff_owner;
ALTER TABLE shift_all OWNER TO staff_owner;
ALTER TABLE badge OWNER TO staff_owner;
CREATE SCHEMA longhaul AUTHORIZATION staff_owner;
