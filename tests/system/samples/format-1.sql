-- The database of which format-1.lhset was extracted. Its rows take many of the batch format's encodings.
CREATE TYPE state AS ENUM ('new', 'paid');
CREATE TYPE pair AS (first int, second state);
CREATE TABLE customer (id serial PRIMARY KEY, name text, code text, token uuid, born date, tags text[], details jsonb);
CREATE TABLE sale (id bigint PRIMARY KEY, customer int REFERENCES customer, state state, quantity int,
                   price numeric(8, 2), weight float8, began timestamp, ended timestamp, note text,
                   total numeric GENERATED ALWAYS AS (quantity * price) STORED);
CREATE TABLE as_text (pair pair, kind regtype);
CREATE TABLE empty (id int);

INSERT INTO customer (name, code, token, born, tags, details)
SELECT 'Customer ' || chr(192 + g % 20), 'C-' || to_char(g, 'FM000000'), md5((g % 50)::text)::uuid,
       CASE WHEN g % 9 = 0 THEN date '1970-01-01' + g * 37 END, ARRAY['t' || g % 3], jsonb_build_object('n', g % 7)
FROM generate_series(1, 300) g;
INSERT INTO sale
SELECT g, 1 + g * 7 % 300, (ARRAY['new', 'paid'])[1 + g % 2]::state, 1 + g * g % 11, g * 13 % 997 / 4.0, g % 90 / 10.0,
       began, began + g % 60 * interval '1 s',
       (SELECT string_agg((ARRAY['quick', 'order', 'sent', 'late', 'by', 'post'])[1 + g * w * w % 97 % 6], ' ')
        FROM generate_series(1, 8) w)
FROM generate_series(1, 2500) g, LATERAL (SELECT timestamp '2026-01-01' + g * interval '17 min') AS t (began);
INSERT INTO as_text VALUES ((1, 'paid'), 'state'), (NULL, NULL);
SELECT lo_from_bytea(1001, repeat('a receipt ', 500)::bytea);
