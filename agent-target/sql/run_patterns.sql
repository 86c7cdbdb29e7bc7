SELECT unnest(Tables) AS pattern, false AS excluding FROM longhaul.Run WHERE RunID = $1
UNION ALL
SELECT unnest(Excludes), true FROM longhaul.Run WHERE RunID = $1
