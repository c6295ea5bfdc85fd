# Alert rules for dataflow. Copy this file, and list it under `rule_files`. The thresholds suit a
# pipeline whose items should be through in seconds. docs/operations.md has a section for each alert.
#
# Every member of a group reports the whole group's partitions and pending list, so those rules take
# the maximum over a job's instances. They suppose that one job is one group.
groups:
  - name: dataflow
    rules:
      - alert: DataflowGraphFailed
        expr: dataflow_graph_failed == 1
        labels:
          severity: critical
        annotations:
          summary: The graph has failed.

      - alert: DataflowLosingItems
        expr: |
          rate(dataflow_edge_discarded_total{reason=~"overflow|rejected|shed|failed"}[5m]) > 0
          or
          rate(dataflow_stage_discarded_total{reason=~"overflow|rejected|expired|shed|failed"}[5m]) > 0
        labels:
          severity: warning
        annotations:
          summary: "{{ or $labels.edge $labels.stage }} is losing items ({{ $labels.reason }})."

      - alert: DataflowRecordsLost
        expr: rate(dataflow_source_bypassed_total{reason=~"lost|skipped"}[5m]) > 0
        labels:
          severity: critical
        annotations:
          summary: "{{ $labels.source }} has passed records unread ({{ $labels.reason }})."

      - alert: DataflowDeadLetters
        expr: |
          rate(dataflow_stage_discarded_total{reason="dead_lettered"}[5m]) > 0
          or
          rate(dataflow_source_bypassed_total{reason="dead_lettered"}[5m]) > 0
        labels:
          severity: warning
        annotations:
          summary: "{{ or $labels.stage $labels.source }} has new dead letters."

      - alert: DataflowEdgeSlow
        expr: dataflow_edge_oldest_wait_seconds > 10
        for: 2m
        labels:
          severity: warning
        annotations:
          summary: "Items wait for more than 10 s in {{ $labels.edge }}."

      - record: job_source_partition:dataflow_partition_lag_records:max
        expr: max by (job, source, partition) (dataflow_partition_lag_records)

      - record: job_source_partition:dataflow_partition_done_records:max
        expr: max by (job, source, partition) (dataflow_partition_done_records)

      - record: job_source:dataflow_partition_lag_records:sum
        expr: sum by (job, source) (job_source_partition:dataflow_partition_lag_records:max)

      # It grows by more than 1% of itself in five minutes, so noise on a flat backlog is no rise.
      - alert: DataflowLagRising
        expr: |
          job_source:dataflow_partition_lag_records:sum > 1000
          and
          300 * deriv(job_source:dataflow_partition_lag_records:sum[5m])
            > 0.01 * job_source:dataflow_partition_lag_records:sum
        for: 10m
        labels:
          severity: critical
        annotations:
          summary: "The lag of {{ $labels.source }} has been rising for 10 minutes."

      # A lag of a few records can be no records at all: transactions leave gaps in the offsets.
      - alert: DataflowPartitionStuck
        expr: |
          job_source_partition:dataflow_partition_lag_records:max >= 10
          and
          changes(job_source_partition:dataflow_partition_done_records:max[3m]) == 0
        for: 3m
        labels:
          severity: critical
        annotations:
          summary: "{{ $labels.source }} makes no progress on {{ $labels.partition }}."

      - alert: DataflowManyPendingEntries
        expr: max by (job, source) (dataflow_source_pending_entries) > 10000
        for: 5m
        labels:
          severity: warning
        annotations:
          summary: "The group of {{ $labels.source }} has more than 10,000 pending entries."

      - alert: DataflowOldPendingEntry
        expr: max by (job, source) (dataflow_source_oldest_pending_seconds) > 300
        for: 1m
        labels:
          severity: warning
        annotations:
          summary: "The group of {{ $labels.source }} has a pending entry that is over 5 minutes old."
