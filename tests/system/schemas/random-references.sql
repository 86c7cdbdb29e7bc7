-- Random schemas whose tables refer to each other in any direction, with random subset rules for them, and the rows
-- that those choose as plain SQL computes them. Every row of every table has a uid of its own.
CREATE SCHEMA truth;
CREATE SEQUENCE truth.uids;
CREATE TABLE truth.tables (name text, place int, kind text, size int);
-- What is of stage 1 is in the first rule file, and what is of a later stage is added to it. Foreign keys are of 0.
CREATE TABLE truth.rules (stage int, yaml text);
CREATE TABLE truth.seeds (stage int, uid int);
CREATE TABLE truth.steps (stage int, from_uid int, to_uid int);
CREATE TABLE truth.keys (parent text, parent_columns text, child text, child_columns text);

CREATE FUNCTION truth.pick(count int) RETURNS int LANGUAGE sql AS 'SELECT 1 + floor(random() * count)::int';

CREATE PROCEDURE truth.add_table(name text, place int) LANGUAGE plpgsql AS $$
DECLARE
    kind text := (ARRAY['plain', 'composite', 'unique', 'partitioned', 'keyless'])[truth.pick(5 - (place = 1)::int)];
    size int := 5 + truth.pick(60);
BEGIN
    EXECUTE format('CREATE TABLE %s (uid int, id int, a int, b text, code varchar(9), tag int %s) %s', name,
                   CASE kind WHEN 'composite' THEN ', PRIMARY KEY (a, b)' WHEN 'unique' THEN ', UNIQUE (code)'
                             WHEN 'keyless' THEN '' ELSE ', PRIMARY KEY (id)' END,
                   CASE kind WHEN 'partitioned' THEN 'PARTITION BY HASH (id)' END);
    FOR part IN 0 .. CASE kind WHEN 'partitioned' THEN 1 ELSE -1 END LOOP
        EXECUTE format('CREATE TABLE %s_%s PARTITION OF %1$s FOR VALUES WITH (MODULUS 2, REMAINDER %2$s)', name, part);
    END LOOP;
    EXECUTE format($i$INSERT INTO %s SELECT nextval('truth.uids'), g, g / 4, 'b' || g %% 4, 'c' || nullif(g, 3),
                                            nullif(truth.pick(40), 1)
                      FROM generate_series(1, %s) g ORDER BY random()$i$, name, size);
    INSERT INTO truth.tables VALUES (name, place, kind, size);
END $$;

CREATE PROCEDURE truth.add_steps(stage int, source text, source_columns text, target text, target_columns text)
LANGUAGE plpgsql AS $$
BEGIN
    EXECUTE format('INSERT INTO truth.steps SELECT %s, f.uid, t.uid FROM (SELECT uid, ROW(%s)::text AS key FROM %s '
                   'WHERE ROW(%2$s) IS NOT NULL) f JOIN (SELECT uid, ROW(%4$s)::text AS key FROM %5$s) t USING (key)',
                   stage, source_columns, source, target_columns, target);
END $$;

CREATE PROCEDURE truth.add_key(child text, parent truth.tables, number int) LANGUAGE plpgsql AS $$
DECLARE
    theirs text := CASE parent.kind WHEN 'composite' THEN 'a, b' WHEN 'unique' THEN 'code' ELSE 'id' END;
    ours text := format(CASE parent.kind WHEN 'composite' THEN 'n%s, t%1$s' WHEN 'unique' THEN 't%s' ELSE 'n%s' END,
                        number);
    wanted text := format('CASE WHEN random() < %s THEN 3 + truth.pick(%s) END', random(), parent.size - 3);
BEGIN
    EXECUTE format('ALTER TABLE %s ADD n%s bigint, ADD t%2$s text', child, number);
    EXECUTE format('UPDATE %s SET n%s = %s', child, number, wanted);
    EXECUTE format(CASE parent.kind
                       WHEN 'composite' THEN $u$UPDATE %s SET n%s = n%2$s / 4, t%2$s = 'b' || nullif(n%2$s %% 4, 0)$u$
                       ELSE $u$UPDATE %s SET t%s = 'c' || n%2$s$u$ END, child, number);
    EXECUTE format('ALTER TABLE %s ADD FOREIGN KEY (%s) REFERENCES %s (%s)', child, ours, parent.name, theirs);
    IF random() < 0.5 THEN
        EXECUTE format('CREATE INDEX ON %s (%s)', child, ours);
    END IF;
    INSERT INTO truth.keys VALUES (parent.name, theirs, child, ours);
    CALL truth.add_steps(0, child, ours, parent.name, theirs);
END $$;

CREATE PROCEDURE truth.add_table_rule(stage int, chosen truth.tables) LANGUAGE plpgsql AS $$
DECLARE
    condition text := CASE WHEN random() < 0.9 THEN format('id %% 9 = %s', truth.pick(8)) END;
    most int := CASE WHEN chosen.kind NOT IN ('unique', 'keyless') AND random() < 0.4 THEN truth.pick(3) END;
BEGIN
    INSERT INTO truth.rules VALUES (stage, concat('table: ', chosen.name, ', where: ' || condition, ', limit: ' || most));
    EXECUTE format('INSERT INTO truth.seeds SELECT %s, uid FROM %s WHERE %s ORDER BY %s LIMIT %L', stage, chosen.name,
                   coalesce(condition, 'true'), CASE chosen.kind WHEN 'composite' THEN 'a, b' ELSE 'id' END, most);
END $$;

CREATE PROCEDURE truth.add_link_rule(stage int, key truth.keys) LANGUAGE plpgsql AS $$
DECLARE
    alone bool := count(*) = 1 FROM truth.keys k WHERE (k.parent, k.child) = (key.parent, key.child);
BEGIN
    IF random() < 0.25 THEN
        key := (key.child, 'tag', key.parent, 'tag');
        alone := false;
    END IF;
    INSERT INTO truth.rules VALUES (stage, format('from: %s, to: %s', key.parent, key.child) ||
        CASE WHEN alone THEN '' ELSE format(', from_columns: [%s], to_columns: [%s]', key.parent_columns, key.child_columns) END);
    CALL truth.add_steps(stage, key.parent, key.parent_columns, key.child, key.child_columns);
END $$;

CREATE PROCEDURE truth.add_schema(schema text, stages int) LANGUAGE plpgsql AS $$
DECLARE
    count int := 1 + truth.pick(4);
    chosen truth.tables;
    key truth.keys;
BEGIN
    EXECUTE format('CREATE SCHEMA %s', schema);
    FOR place IN 1 .. count LOOP
        CALL truth.add_table(schema || '.t' || place, place);
    END LOOP;
    FOR number IN 1 .. count + truth.pick(3) LOOP
        SELECT * INTO chosen FROM truth.tables WHERE name LIKE schema || '.%' AND kind <> 'keyless' ORDER BY random();
        CALL truth.add_key(schema || '.t' || truth.pick(count), chosen, number);
    END LOOP;
    FOR stage IN 1 .. stages LOOP
        SELECT * INTO chosen FROM truth.tables WHERE name LIKE schema || '.%' ORDER BY random();
        SELECT * INTO key FROM truth.keys WHERE child LIKE schema || '.%' ORDER BY random();
        IF stage = 1 OR random() < 0.4 THEN
            CALL truth.add_table_rule(stage, chosen);
        END IF;
        IF random() < 0.7 THEN
            CALL truth.add_link_rule(stage, key);
        END IF;
    END LOOP;
END $$;

CREATE FUNCTION truth.closure(last_stage int) RETURNS SETOF int LANGUAGE sql AS $$
    WITH RECURSIVE chosen (uid) AS (
        SELECT uid FROM truth.seeds WHERE stage <= last_stage
        UNION
        SELECT to_uid FROM chosen JOIN truth.steps ON from_uid = uid AND stage <= last_stage
    )
    TABLE chosen
$$;
