# For `promtool test rules`. Three jobs make no progress, and only one of them has no excuse.
rule_files: [../../deploy/alerts.yml]
tests:
  - interval: 1m
    input_series:
      - {series: 'longhaul_target_last_progress_timestamp_seconds{instance="stuck"}', values: 0x20}
      - {series: 'longhaul_target_stage{instance="stuck", stage="copying rows"}', values: 1x20}
      - {series: 'longhaul_target_link_down{instance="stuck"}', values: 0x20}
      - {series: 'longhaul_target_last_progress_timestamp_seconds{instance="cut"}', values: 0x20}
      - {series: 'longhaul_target_stage{instance="cut", stage="copying rows"}', values: 1x20}
      - {series: 'longhaul_target_link_down{instance="cut"}', values: 1x20}
      - {series: 'longhaul_target_last_progress_timestamp_seconds{instance="indexing"}', values: 0x20}
      - {series: 'longhaul_target_stage{instance="indexing", stage="building indexes and constraints"}', values: 1x20}
      - {series: 'longhaul_target_link_down{instance="indexing"}', values: 0x20}
    promql_expr_test:
      - expr: count by (alertname, instance) (ALERTS{alertstate="firing"})
        eval_time: 20m
        exp_samples:
          - {labels: '{alertname="LonghaulCopyStalled", instance="stuck"}', value: 1}
          - {labels: '{alertname="LonghaulLinkDown", instance="cut"}', value: 1}
