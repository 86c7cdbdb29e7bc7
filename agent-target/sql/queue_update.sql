-- Closes the entries $1 whose rows have loaded, and gives the others their new cause.
UPDATE longhaul.ReplQueue q
SET Applied = t.SQLState IS NULL, Outcome = CASE WHEN t.SQLState IS NULL THEN 'loaded' END,
    SQLState = coalesce(t.SQLState, q.SQLState), Message = coalesce(t.Message, q.Message),
    Detail = CASE WHEN t.SQLState IS NULL THEN q.Detail ELSE t.Detail END
FROM unnest($1::int8[], $2::text[], $3::text[], $4::text[]) AS t (Sequence, SQLState, Message, Detail)
WHERE q.Sequence = t.Sequence AND NOT q.Applied
RETURNING q.Sequence
