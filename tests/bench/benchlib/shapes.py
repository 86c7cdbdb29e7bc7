"""Databases of awkward shapes, at any size. Each has a script that makes it and one that changes a little of it."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Shape:
    """The scripts are for psql, which gets the number of `unit` as :scale."""

    name: str
    unit: str
    usual_size: int
    make: str
    change: str


READINGS = """
CREATE TABLE readings (id int PRIMARY KEY, taken timestamptz, value numeric(8, 2), label text);
INSERT INTO readings
SELECT n, timestamptz '2024-01-01' + n * interval '1 s', random() * 1000, 'sensor ' || n % 500
FROM generate_series(1, :scale) n;
"""
CHANGE_READINGS = "UPDATE readings SET value = value + 1 WHERE id % 1000 = 1;"

TABLES = r"""
SELECT format($$CREATE TABLE t%1$s (id serial PRIMARY KEY, label text);
                INSERT INTO t%1$s (label) SELECT md5(n || '/%1$s') FROM generate_series(1, 100) n$$, n)
FROM generate_series(1, :scale) n \gexec
"""
CHANGE_TABLES = (
    r"SELECT format('UPDATE t%s SET label = id WHERE id = 1', n) FROM generate_series(1, :scale, 2) n \gexec"
)

PARTITIONS = r"""
CREATE TABLE events (day int, id int, label text, PRIMARY KEY (day, id)) PARTITION BY LIST (day);
SELECT format('CREATE TABLE events_%1$s PARTITION OF events FOR VALUES IN (%1$s)', n)
FROM generate_series(1, :scale) n \gexec
INSERT INTO events SELECT day, id, md5(day || '/' || id)
FROM generate_series(1, :scale) day, generate_series(1, 100) id;
"""

COLUMNS = r"""
SELECT format('CREATE TABLE wide AS SELECT n AS id, %s FROM generate_series(1, %s) n',
              string_agg(format('(random() * %1$s)::int AS c%1$s', n), ', '), :scale)
FROM generate_series(2, 1600) n \gexec
"""

VALUES = """
CREATE TABLE documents (id int PRIMARY KEY, body text);
INSERT INTO documents
SELECT n, (SELECT string_agg('word' || (random() * random() * 20000)::int, ' ') FROM generate_series(n, n + 115000))
FROM generate_series(1, :scale) n;
"""

OBJECTS = r"""
SELECT $$SELECT count(lo_from_bytea(0, repeat(md5(random()::text), 30)::bytea)) FROM generate_series(1, 1000)$$
FROM generate_series(1000, :scale, 1000) \gexec
"""
CHANGE_OBJECTS = "SELECT count(lo_put(oid, 0, 'changed')) FROM pg_largeobject_metadata WHERE oid::bigint % 100 = 0;"

NOISE = """
CREATE TABLE secrets (id int PRIMARY KEY, sealed bytea);
INSERT INTO secrets
SELECT n, (SELECT string_agg(sha512((n || '/' || part)::bytea), '') FROM generate_series(1, 8) part)
FROM generate_series(1, :scale) n;
"""

# aclitem has no binary form, so the table travels as text.
TEXT = READINGS + "ALTER TABLE readings ADD rights aclitem DEFAULT 'postgres=r/postgres';"

ROWS = Shape("rows", "rows", 200_000, READINGS, CHANGE_READINGS)
SHAPES = [
    Shape("tiny", "rows", 1, READINGS, CHANGE_READINGS),
    ROWS,
    Shape("text", "rows in COPY's text format", 100_000, TEXT, CHANGE_READINGS),
    Shape("noise", "incompressible rows", 20_000, NOISE, "UPDATE secrets SET sealed = '' WHERE id % 1000 = 1;"),
    Shape("columns", "rows of 1,600 columns", 1000, COLUMNS, "UPDATE wide SET c2 = c2 + 1 WHERE id % 1000 = 1;"),
    Shape("values", "values of 1 MB", 10, VALUES, "UPDATE documents SET body = body || '.' WHERE id % 100 = 1;"),
    Shape("objects", "large objects", 10_000, OBJECTS, CHANGE_OBJECTS),
    Shape("partitions", "partitions", 100, PARTITIONS, "UPDATE events SET label = id WHERE id = 1 AND day % 2 = 1;"),
    Shape("tables", "tables", 1000, TABLES, CHANGE_TABLES),
]
