# Example alert rules for Prometheus. Fit the thresholds to your link and your databases.
groups:
  - name: longhaul-source
    rules:
      # Only the source agent is always up. A target's metrics end with its job.
      - alert: LonghaulSourceDown
        expr: up{job="longhaul-source"} == 0
        for: 5m
        labels: {severity: critical}
        annotations:
          summary: The source agent on {{ $labels.instance }} does not answer.

      - alert: LonghaulLeaseOld
        expr: longhaul_source_oldest_lease_age_seconds > 6 * 3600
        labels: {severity: warning}
        annotations:
          summary: A snapshot of {{ $labels.export }} has been held for {{ $value | humanizeDuration }}.
          description: It holds back vacuum in the source database. "longhaul-target status" shows the time left.

      - alert: LonghaulLeasesLost
        expr: increase(longhaul_source_leases_lost_total[1h]) > 1
        labels: {severity: warning}
        annotations:
          summary: Leases of {{ $labels.export }} keep being lost.
          description: Each loss makes the target check what it has copied again. The source agent's log has the causes.

      - alert: LonghaulCertificateEnding
        expr: longhaul_source_certificate_expiry_timestamp_seconds - time() < 30 * 86400
        labels: {severity: warning}
        annotations:
          summary: The certificate of {{ $labels.instance }} has less than 30 days left.
          description: Renew it with "longhaul-source pair", and reload the source agent.

  - name: longhaul-target
    rules:
      - alert: LonghaulLinkDown
        expr: longhaul_target_link_down == 1
        for: 5m
        labels: {severity: critical}
        annotations:
          summary: The job on {{ $labels.instance }} cannot reach its source.
          description: It keeps trying for as long as --retry-for allows.

      # An index can take hours without a checkpoint, so only the stage that loads rows counts.
      - alert: LonghaulCopyStalled
        expr: >
          time() - longhaul_target_last_progress_timestamp_seconds > 900
          and ignoring (stage) longhaul_target_stage{stage="copying rows"}
          unless longhaul_target_link_down == 1
        labels: {severity: critical}
        annotations:
          summary: The job on {{ $labels.instance }} has committed no rows for {{ $value | humanizeDuration }}.
          description: Look for a lock that it waits for, in either database.

      - alert: LonghaulRowsRejected
        expr: longhaul_target_errors > 0
        labels: {severity: warning}
        annotations:
          summary: The target database of {{ $labels.instance }} has rejected {{ $value }} rows.
          description: The command "longhaul-target queue" shows why.

      - alert: LonghaulTablesFailed
        expr: longhaul_target_tables{state=~"failed|given up"} > 0
        labels: {severity: critical}
        annotations:
          summary: The job on {{ $labels.instance }} has {{ $value }} tables in the state "{{ $labels.state }}".
          description: Each table's log says why.
