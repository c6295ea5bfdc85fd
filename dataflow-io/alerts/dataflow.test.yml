# promtool test rules dataflow.test.yml
#
# Beside each series that should raise an alert is one that should not.
rule_files: [dataflow.rules.yml]
evaluation_interval: 1m

tests:
  - name: a failure, and not an orderly end
    interval: 1m
    input_series:
      - { series: 'dataflow_graph_failed{instance="a"}', values: 0 0 1 }
      - { series: 'dataflow_graph_failed{instance="b"}', values: 0 0 0 }
    alert_rule_test:
      - { eval_time: 1m, alertname: DataflowGraphFailed }
      - eval_time: 2m
        alertname: DataflowGraphFailed
        exp_alerts:
          - exp_labels: { severity: critical, instance: a }
            exp_annotations: { summary: The graph has failed. }

  - name: loss and dead letters, and not conflation or filters
    interval: 1m
    input_series:
      - { series: 'dataflow_edge_discarded_total{edge="ticks", reason="overflow"}', values: 0x4 1x15 }
      - { series: 'dataflow_edge_discarded_total{edge="latest", reason="superseded"}', values: 0+9000x20 }
      - { series: 'dataflow_stage_discarded_total{stage="expire", reason="expired"}', values: 0x4 70x15 }
      - { series: 'dataflow_stage_discarded_total{stage="filter", reason="filtered"}', values: 0+9000x20 }
      - { series: 'dataflow_stage_discarded_total{stage="dead", reason="dead_lettered"}', values: 0x4 1x15 }
      - { series: 'dataflow_source_bypassed_total{source="orders", reason="lost"}', values: 0x4 9x15 }
      - { series: 'dataflow_source_bypassed_total{source="orders", reason="skipped"}', values: 0x20 }
      - { series: 'dataflow_source_bypassed_total{source="fills", reason="dead_lettered"}', values: 0x4 1x15 }
    alert_rule_test:
      - { eval_time: 4m, alertname: DataflowLosingItems }
      - { eval_time: 4m, alertname: DataflowRecordsLost }
      - { eval_time: 4m, alertname: DataflowDeadLetters }
      - eval_time: 6m
        alertname: DataflowLosingItems
        exp_alerts:
          - exp_labels: { severity: warning, edge: ticks, reason: overflow }
            exp_annotations: { summary: ticks is losing items (overflow). }
          - exp_labels: { severity: warning, stage: expire, reason: expired }
            exp_annotations: { summary: expire is losing items (expired). }
      - eval_time: 6m
        alertname: DataflowRecordsLost
        exp_alerts:
          - exp_labels: { severity: critical, source: orders, reason: lost }
            exp_annotations: { summary: orders has passed records unread (lost). }
      - eval_time: 6m
        alertname: DataflowDeadLetters
        exp_alerts:
          - exp_labels: { severity: warning, stage: dead, reason: dead_lettered }
            exp_annotations: { summary: dead has new dead letters. }
          - exp_labels: { severity: warning, source: fills, reason: dead_lettered }
            exp_annotations: { summary: fills has new dead letters. }
      - { eval_time: 15m, alertname: DataflowLosingItems }
      - { eval_time: 15m, alertname: DataflowRecordsLost }
      - { eval_time: 15m, alertname: DataflowDeadLetters }

  - name: a slow edge, and not one slow moment
    interval: 1m
    input_series:
      - { series: 'dataflow_edge_oldest_wait_seconds{edge="trades"}', values: 0+60x5 }
      - { series: 'dataflow_edge_oldest_wait_seconds{edge="quotes"}', values: 0 0 0 30 0 }
    alert_rule_test:
      - eval_time: 3m
        alertname: DataflowEdgeSlow
        exp_alerts:
          - exp_labels: { severity: warning, edge: trades }
            exp_annotations: { summary: Items wait for more than 10 s in trades. }

  - name: rising lag once for a group, and not a burst, a flat backlog or one that shrinks
    interval: 1m
    input_series:
      - { series: 'dataflow_partition_lag_records{job="j", instance="a", source="rising", partition="t/0"}', values: 0+600x20 }
      - { series: 'dataflow_partition_lag_records{job="j", instance="b", source="rising", partition="t/0"}', values: 0+600x20 }
      - { series: 'dataflow_partition_lag_records{job="j", source="burst", partition="t/0"}', values: 0x9 90000-9000x10 }
      - { series: 'dataflow_partition_lag_records{job="j", source="flat", partition="t/0"}', values: 90000+1x20 }
      - { series: 'dataflow_partition_lag_records{job="j", source="shrinking", partition="t/0"}', values: 90000-600x20 }
      - { series: 'dataflow_partition_lag_records{job="j", source="small", partition="t/0"}', values: 0+10x20 }
    alert_rule_test:
      - { eval_time: 8m, alertname: DataflowLagRising }
      - eval_time: 13m
        alertname: DataflowLagRising
        exp_alerts:
          - exp_labels: { severity: critical, job: j, source: rising }
            exp_annotations: { summary: The lag of rising has been rising for 10 minutes. }

  - name: a stuck partition, and not a slow one, an idle one or a gap
    interval: 1m
    input_series:
      - { series: 'dataflow_partition_lag_records{job="j", source="s", partition="stuck"}', values: 500x10 }
      - { series: 'dataflow_partition_done_records{job="j", source="s", partition="stuck"}', values: 70x10 }
      - { series: 'dataflow_partition_lag_records{job="j", source="s", partition="slow"}', values: 500x10 }
      - { series: 'dataflow_partition_done_records{job="j", source="s", partition="slow"}', values: 70+1x10 }
      - { series: 'dataflow_partition_lag_records{job="j", source="s", partition="idle"}', values: 0x4 500 0x5 }
      - { series: 'dataflow_partition_done_records{job="j", source="s", partition="idle"}', values: 70x5 570x5 }
      - { series: 'dataflow_partition_lag_records{job="j", source="s", partition="gap"}', values: 1x10 }
      - { series: 'dataflow_partition_done_records{job="j", source="s", partition="gap"}', values: 70x10 }
    alert_rule_test:
      - { eval_time: 2m, alertname: DataflowPartitionStuck }
      - eval_time: 5m
        alertname: DataflowPartitionStuck
        exp_alerts:
          - exp_labels: { severity: critical, job: j, source: s, partition: stuck }
            exp_annotations: { summary: s makes no progress on stuck. }

  - name: pending entries by count, and by age
    interval: 1m
    input_series:
      - { series: 'dataflow_source_pending_entries{job="j", source="many"}', values: 20000x10 }
      - { series: 'dataflow_source_oldest_pending_seconds{job="j", source="many"}', values: 2x10 }
      - { series: 'dataflow_source_pending_entries{job="j", source="old"}', values: 1x10 }
      - { series: 'dataflow_source_oldest_pending_seconds{job="j", source="old"}', values: 0+60x10 }
    alert_rule_test:
      - { eval_time: 4m, alertname: DataflowManyPendingEntries }
      - { eval_time: 4m, alertname: DataflowOldPendingEntry }
      - eval_time: 8m
        alertname: DataflowManyPendingEntries
        exp_alerts:
          - exp_labels: { severity: warning, job: j, source: many }
            exp_annotations: { summary: "The group of many has more than 10,000 pending entries." }
      - eval_time: 8m
        alertname: DataflowOldPendingEntry
        exp_alerts:
          - exp_labels: { severity: warning, job: j, source: old }
            exp_annotations: { summary: The group of old has a pending entry that is over 5 minutes old. }
