-- Large objects as rows: for each, one that describes it and then its pieces. large_objects_select fills in the braces.
SELECT m.oid::int8 << 32 | part.item, part.start, part.data, part.owner, part.acl, part.comment
FROM (SELECT * FROM {objects} AS served
      WHERE oid BETWEEN '{after_page}' AND '{last_page}' ORDER BY oid) AS m,
LATERAL (
    SELECT 0::int8, NULL::int8, NULL::bytea, pg_get_userbyid(m.lomowner)::text, m.lomacl::text,
           (SELECT description FROM pg_description
            WHERE objoid = m.oid AND classoid = 'pg_largeobject'::regclass AND objsubid = 0)
    UNION ALL
    SELECT start / 1024 + 1, start, data, NULL, NULL, NULL FROM ({pieces}) AS piece (start, data)
) AS part (item, start, data, owner, acl, comment)
WHERE (m.oid::int8, part.item) > ({after_page}, {after_item}) AND (m.oid::int8, part.item) <= ({last_page}, {last_item})
