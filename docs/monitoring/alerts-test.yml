# promtool test rules alerts-test.yml
rule_files:
  - alerts.yml

tests:
  - name: one burst of misses alerts, and the alert ends ten minutes later
    interval: 1m
    input_series:
      - series: scheduling_task_missed_total{job="shop", instance="a", task="heartbeat.send", reason="starved"}
        values: 0x14 60x20
      - series: scheduling_task_missed_total{job="shop", instance="a", task="report.build", reason="starved"}
        values: 0x35
    alert_rule_test:
      - { eval_time: 14m, alertname: PunctualFiresMissed, exp_alerts: [] }
      - eval_time: 15m
        alertname: PunctualFiresMissed
        exp_alerts:
          - exp_labels: { job: shop, task: heartbeat.send, reason: starved, severity: warning }
            exp_annotations:
              summary: heartbeat.send is missing fires (starved)
              description: It lost at least one in the last 10 minutes. The schedulingui endpoint shows the cause.
      - { eval_time: 26m, alertname: PunctualFiresMissed, exp_alerts: [] }

  - name: a restart that resets the counter is no miss
    interval: 1m
    input_series:
      - series: scheduling_task_missed_total{job="shop", instance="a", task="heartbeat.send", reason="starved"}
        values: 60x14 0x10
    alert_rule_test:
      - { eval_time: 17m, alertname: PunctualFiresMissed, exp_alerts: [] }

  - name: misses and a failure that a new pod has at its first scrape alert, and the alerts end
    interval: 1m
    input_series:
      - series: scheduling_task_missed_total{job="shop", instance="new", task="report.build", reason="downtime"}
        values: _x20 2x30
      - series: scheduling_task_runs_seconds_count{job="shop", instance="new", task="cache.warm", outcome="failure"}
        values: _x20 1x30
      - series: scheduling_task_runs_seconds_count{job="shop", instance="new", task="cache.warm", outcome="success"}
        values: _x20 0x30
    alert_rule_test:
      - eval_time: 20m
        alertname: PunctualFiresMissed
        exp_alerts:
          - exp_labels: { job: shop, task: report.build, reason: downtime, severity: warning }
            exp_annotations:
              summary: report.build is missing fires (downtime)
              description: It lost at least one in the last 10 minutes. The schedulingui endpoint shows the cause.
      - { eval_time: 31m, alertname: PunctualFiresMissed, exp_alerts: [] }
      - eval_time: 22m
        alertname: PunctualTaskFailing
        exp_alerts:
          - exp_labels: { job: shop, task: cache.warm, severity: critical }
            exp_annotations:
              summary: cache.warm is failing
              description: 100% of its runs in the last 15 minutes did not succeed.
      - { eval_time: 36m, alertname: PunctualTaskFailing, exp_alerts: [] }

  - name: old misses do not alert again after a gap in the scrapes
    interval: 1m
    input_series:
      - series: scheduling_task_missed_total{job="shop", instance="a", task="heartbeat.send", reason="starved"}
        values: 60x20 _x20 60x20
    alert_rule_test:
      - { eval_time: 43m, alertname: PunctualFiresMissed, exp_alerts: [] }

  - name: a task that is silent on any replica alerts once
    interval: 1m
    input_series:
      - series: scheduling_task_silence_exceeded{job="shop", instance="a", task="backup.run"}
        values: 0x4 1x10
      - series: scheduling_task_silence_exceeded{job="shop", instance="b", task="backup.run"}
        values: 0x15
    alert_rule_test:
      - { eval_time: 5m, alertname: PunctualTaskSilent, exp_alerts: [] }
      - eval_time: 6m
        alertname: PunctualTaskSilent
        exp_alerts:
          - exp_labels: { job: shop, task: backup.run, severity: critical }
            exp_annotations:
              summary: backup.run has had no success within its max-silence

  - name: a task that a fault has ended alerts at once, and a hand-over is no failure
    interval: 1m
    input_series:
      - series: scheduling_task_ended{job="shop", instance="a", task="backup.run"}
        values: 0 0 1 1 1
      - series: scheduling_task_runs_seconds_count{job="shop", instance="a", task="inbox", outcome="unknown"}
        values: 0+60x4
    alert_rule_test:
      - { eval_time: 1m, alertname: PunctualTaskEnded, exp_alerts: [] }
      - eval_time: 2m
        alertname: PunctualTaskEnded
        exp_alerts:
          - exp_labels: { job: shop, task: backup.run, severity: critical }
            exp_annotations:
              summary: A fault has ended backup.run
              description: It does not run again until you step in. Its endedBy has the cause.
      - { eval_time: 4m, alertname: PunctualTaskFailing, exp_alerts: [] }

  - name: workers that stay away alert once for all web replicas, and a deploy does not
    interval: 1m
    input_series:
      - series: scheduling_task_unattended{job="shop", instance="web-a", task="settlement"}
        values: 0 0 1x8 0
      - series: scheduling_task_unattended{job="shop", instance="web-b", task="settlement"}
        values: 0 0 1x8 0
      - series: scheduling_task_unattended{job="shop", instance="cut-off", task="settlement"}
        values: 0x11
      - series: scheduling_task_unattended{job="shop", instance="web-a", task="report"}
        values: 0x4 1 1 1 0x4
    alert_rule_test:
      - { eval_time: 6m, alertname: PunctualTaskUnattended, exp_alerts: [] }
      - eval_time: 7m
        alertname: PunctualTaskUnattended
        exp_alerts:
          - exp_labels: { job: shop, task: settlement, severity: critical }
            exp_annotations:
              summary: No live replica runs settlement
              description: The replicas that run it are gone or draining. The scheduling endpoint lists those that are alive.
      - { eval_time: 11m, alertname: PunctualTaskUnattended, exp_alerts: [] }

  - name: a lasting wait for a thread alerts, and a passing one does not
    interval: 1m
    input_series:
      - series: scheduling_queue_lag_seconds{job="shop", instance="a"}
        values: 0 0 30 90 150 0
      - series: scheduling_queue_lag_seconds{job="shop", instance="b"}
        values: 0 0 0 30 0 0
    alert_rule_test:
      - eval_time: 3m
        alertname: PunctualPoolStarved
        exp_alerts:
          - exp_labels: { job: shop, instance: a, severity: warning }
            exp_annotations:
              summary: Due tasks are waiting for a thread on a
              description: The oldest has waited 1m 30s.
      - { eval_time: 5m, alertname: PunctualPoolStarved, exp_alerts: [] }

  - name: a nightly task's one timeout alerts, and neither a busy task's one failure nor an idle task does
    interval: 1m
    input_series:
      - series: scheduling_task_runs_seconds_count{job="shop", instance="a", task="backup.run", outcome="success"}
        values: 7x30
      - series: scheduling_task_runs_seconds_count{job="shop", instance="a", task="backup.run", outcome="timeout"}
        values: 0x19 1x10
      - series: scheduling_task_runs_seconds_count{job="shop", instance="a", task="heartbeat.send", outcome="success"}
        values: 0+60x30
      - series: scheduling_task_runs_seconds_count{job="shop", instance="a", task="heartbeat.send", outcome="failure"}
        values: 0x19 1x10
      - series: scheduling_task_runs_seconds_count{job="shop", instance="a", task="yearly.close", outcome="failure"}
        values: 0x30
    alert_rule_test:
      - { eval_time: 19m, alertname: PunctualTaskFailing, exp_alerts: [] }
      - eval_time: 22m
        alertname: PunctualTaskFailing
        exp_alerts:
          - exp_labels: { job: shop, task: backup.run, severity: critical }
            exp_annotations:
              summary: backup.run is failing
              description: 100% of its runs in the last 15 minutes did not succeed.
