INSERT INTO longhaul.SchemaStep
SELECT * FROM unnest($1::int[], $2::int[], $3::int[], $4::text[], $5::text[], $6::text[], $7::text[], $8::int[], $9::text[],
                     $10::text[], $11::text[], $12::text[])
