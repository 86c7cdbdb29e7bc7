SELECT (SELECT count(*) FROM longhaul.Run WHERE State <> 'SUPERSEDED') AS runs,
       (SELECT count(*) FROM longhaul.ReplQueue WHERE NOT Applied) AS queued,
       (SELECT count(*) FROM longhaul.SchemaStep JOIN longhaul.Run r USING (RunID)
        WHERE SchemaStep.State = 'PENDING' AND r.State <> 'SUPERSEDED') AS pending
