# Prometheus alert rules for Punctual. Load them with rule_files, and tune the windows to your schedules.
#
# increase() ignores a series' first sample, so it cannot see what a new pod counted before its first scrape. Where a
# rule says "x unless last_over_time(x ...) or increase(x ...)", it takes a series that is new at its full value.
groups:
  - name: punctual
    rules:
      - alert: PunctualFiresMissed
        # Each miss is counted on one replica, so the sum is right for node and cluster tasks alike.
        expr: >-
          sum by (job, task, reason) (
            scheduling_task_missed_total unless last_over_time(scheduling_task_missed_total[1h] offset 10m)
            or increase(scheduling_task_missed_total[10m])
          ) > 0
        labels:
          severity: warning
        annotations:
          summary: "{{ $labels.task }} is missing fires ({{ $labels.reason }})"
          description: "It lost at least one in the last 10 minutes. The schedulingui endpoint shows the cause."

      - alert: PunctualTaskSilent
        # The limit is the task's own max-silence. A task without one never raises this alert.
        expr: max by (job, task) (scheduling_task_silence_exceeded) > 0
        for: 1m
        labels:
          severity: critical
        annotations:
          summary: "{{ $labels.task }} has had no success within its max-silence"

      - alert: PunctualTaskEnded
        expr: max by (job, task) (scheduling_task_ended) > 0
        labels:
          severity: critical
        annotations:
          summary: "A fault has ended {{ $labels.task }}"
          description: "It does not run again until you step in. Its endedBy has the cause."

      - alert: PunctualTaskUnattended
        # A replica that cannot reach the database reports 0, so any one that reports 1 is believed. The wait outlasts a
        # deploy that stops the old workers before it starts the new.
        expr: max by (job, task) (scheduling_task_unattended) > 0
        for: 5m
        labels:
          severity: critical
        annotations:
          summary: "No live replica runs {{ $labels.task }}"
          description: "The replicas that run it are gone or draining. The scheduling endpoint lists those that are alive."

      - alert: PunctualPoolStarved
        expr: max by (job, instance) (scheduling_queue_lag_seconds) > 10
        for: 1m
        labels:
          severity: warning
        annotations:
          summary: "Due tasks are waiting for a thread on {{ $labels.instance }}"
          description: "The oldest has waited {{ $value | humanizeDuration }}."

      - alert: PunctualTaskFailing
        # More than half, so that one failure of a nightly task counts and one of a per-second task does not.
        expr: >-
          sum by (job, task) (
            scheduling_task_runs_seconds_count{outcome!~"success|unknown"}
            unless last_over_time(scheduling_task_runs_seconds_count[1h] offset 15m)
            or increase(scheduling_task_runs_seconds_count{outcome!~"success|unknown"}[15m])
          ) / sum by (job, task) (
            scheduling_task_runs_seconds_count unless last_over_time(scheduling_task_runs_seconds_count[1h] offset 15m)
            or increase(scheduling_task_runs_seconds_count[15m])
          ) > 0.5
        for: 1m
        labels:
          severity: critical
        annotations:
          summary: "{{ $labels.task }} is failing"
          description: "{{ $value | humanizePercentage }} of its runs in the last 15 minutes did not succeed."
