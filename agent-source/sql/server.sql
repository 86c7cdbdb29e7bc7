SELECT pg_is_in_recovery() AND NOT current_setting('hot_standby_feedback')::bool AS lacks_feedback
