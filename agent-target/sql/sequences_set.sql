-- Sets sequences as rows of sequences_match.sql say. Those that this role may not set wait in longhaul.Suspended until
-- they have got as far, and their statements are returned.
WITH denied AS MATERIALIZED (
    SELECT *, format('SELECT setval(%L, %s, %s)', sequence::regclass, last_value, is_called::text) AS statement
    FROM unnest($1::oid[], $2::int8[], $3::bool[], $4::int8[], $5::bool[])
         AS wanted (sequence, last_value, is_called, seqincrement, is_shared)
    WHERE CASE -- One that a table outside the run draws from too only goes forward.
               WHEN is_shared AND has_sequence_privilege(sequence, 'SELECT, USAGE')
                    AND sign(last_value::numeric - pg_sequence_last_value(sequence)) <> sign(seqincrement) THEN false
               WHEN NOT has_sequence_privilege(sequence, 'UPDATE') THEN true
               ELSE setval(sequence, last_value, is_called) IS NULL END
),
recorded AS (
    INSERT INTO longhaul.Suspended (Object, Stage, Restored, Restore)
    SELECT format('the position of sequence %s', sequence::regclass), 150, false,
           format('%s WHERE coalesce((pg_sequence_last_value(%L)::numeric - (%s)) * (%s) < 0, %s);', statement,
                  sequence::regclass, last_value, seqincrement, is_called::text)
    FROM denied
    ON CONFLICT (Object) DO UPDATE SET Restore = excluded.Restore
)
SELECT statement FROM denied
