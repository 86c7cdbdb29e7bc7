-- The columns of the tables $1, in order, with what their types mean for COPY.
WITH RECURSIVE attribute AS (
    SELECT * FROM pg_attribute WHERE attrelid = ANY ($1::oid[]) AND attnum > 0 AND NOT attisdropped
),
-- Each column type with every type inside it. `outermost` holds until something other than a domain is entered.
part (top, type, modifier, outermost) AS (
    SELECT DISTINCT atttypid, atttypid, -1, true FROM attribute
    UNION
    SELECT p.top, inside.type, inside.modifier, p.outermost AND t.typtype = 'd'
    FROM part p
    JOIN pg_type t ON t.oid = p.type
    CROSS JOIN LATERAL (
        SELECT t.typbasetype, greatest(t.typtypmod, p.modifier) WHERE t.typtype = 'd'
        UNION ALL
        SELECT t.typelem, p.modifier WHERE t.typelem <> 0 AND t.typlen = -1
        UNION ALL
        SELECT atttypid, atttypmod FROM pg_attribute WHERE attrelid = t.typrelid AND attnum > 0 AND NOT attisdropped
        UNION ALL
        -- Not every version has rngmultitypid.
        SELECT rngsubtype, -1 FROM pg_range r
        WHERE t.typtype IN ('r', 'm') AND t.oid IN (rngtypid, (to_jsonb(r) ->> 'rngmultitypid')::oid)
    ) inside (type, modifier)
),
summary AS MATERIALIZED (
    SELECT p.top,
           min(p.type::int8) FILTER (WHERE p.outermost AND t.typtype <> 'd')::oid AS base,
           min(p.modifier) FILTER (WHERE p.outermost AND t.typtype <> 'd') AS modifier,
           bool_or(p.outermost AND t.typtype = 'e') AS is_enum,
           bool_or(t.typsend::oid = 0 OR t.typreceive::oid = 0
                   -- These hold OIDs, or have values that can be sent and not received.
                   OR t.typnamespace = 'pg_catalog'::regnamespace AND t.typname ~ '^(reg.*|.*2vector|oidvector|tsquery|xml)$'
                   -- Arrays and composites carry their members' type OIDs, which are fixed only below 10000.
                   OR NOT p.outermost AND p.type >= 10000) AS needs_text,
           string_agg(format_type(p.type, p.modifier) || coalesce(' (' || field.names || ')', ''), ', '
                      ORDER BY format_type(p.type, p.modifier) COLLATE "C")
               FILTER (WHERE t.typtype = 'c' OR NOT p.outermost AND p.modifier >= 0) AS shape,
           array_agg(p.type) FILTER (WHERE t.typtype = 'd') AS domains
    FROM part p
    JOIN pg_type t ON t.oid = p.type
    CROSS JOIN LATERAL (
        SELECT string_agg(quote_ident(attname) || ' ' || format_type(atttypid, atttypmod), ', ' ORDER BY attnum)
        FROM pg_attribute WHERE attrelid = t.typrelid AND attnum > 0 AND NOT attisdropped
    ) field (names)
    GROUP BY p.top
)
SELECT a.attrelid AS relation, a.attname AS name, format_type(s.base, -1) AS type, s.base AS type_oid,
       greatest(a.atttypmod, s.modifier) AS modifier, a.attgenerated <> '' AS generated, s.is_enum, s.needs_text,
       s.shape, s.domains, a.attnotnull AND NOT a.atthasdef AND a.attidentity = '' AND s.domains IS NULL AS required
FROM attribute a
JOIN summary s ON s.top = a.atttypid
ORDER BY a.attrelid, a.attnum
