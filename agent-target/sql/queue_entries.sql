SELECT Sequence, SrcRecord, RowKey, RowData,
       jsonb_build_object('sequence', Sequence, 'rowid', SrcRecord, 'time', EventDate || 'T' || EventTime || 'Z',
                          'key', RowKey, 'data', RowData, 'message', Message, 'detail', Detail) AS json
FROM longhaul.ReplQueue
WHERE Sequence = ANY ($1::int8[])
ORDER BY Sequence
