# Replicas share a job. Their counters are summed; their gauges all read one store, so take the max.

groups:
  - name: seamwatch-agents
    rules:
      # seamwatch's own alerts need an event, so this is one that only Prometheus can raise. An
      # agent that has been silent for a day is taken to be retired.
      - alert: SeamwatchAgentStoppedReporting
        expr: |
          1800 < time() - max by (job, agent) (seamwatch_last_event_timestamp_seconds) < 86400
          and max by (job, agent) (seamwatch_sessions{state="open"}) > 0
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.agent }} has open sessions and has sent nothing for over 30 minutes."

      # The second half finds a series that was above zero when it was first scraped.
      - alert: SeamwatchUnobservedForgetting
        expr: |
          sum by (job, agent) (increase(seamwatch_unobserved_windows_total[15m])) > 0
          or sum by (job, agent) (
            seamwatch_unobserved_windows_total unless seamwatch_unobserved_windows_total offset 15m
          ) > 0
        labels: {severity: critical}
        annotations:
          summary: "Records or events of {{ $labels.agent }} are not accounted for."

      - alert: SeamwatchDriftRateHigh
        expr: |
          sum by (job, agent) (increase(seamwatch_verdicts_total{verdict="drifted"}[1h]))
          / (sum by (job, agent) (increase(seamwatch_verdicts_total{verdict=~"drifted|stable"}[1h])) >= 20)
          > 0.2
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: "Over a fifth of the boundaries of {{ $labels.agent }} drifted in the last hour."

  - name: seamwatch-service
    rules:
      - alert: SeamwatchDown
        expr: up{job="seamwatch"} == 0 or absent(up{job="seamwatch"})
        for: 5m
        labels: {severity: critical}
        annotations:
          summary: Prometheus cannot reach seamwatch.

      - alert: SeamwatchDatabaseDown
        expr: seamwatch_database_up == 0
        for: 2m
        labels: {severity: critical}
        annotations:
          summary: "{{ $labels.instance }} cannot read its database."

      - alert: SeamwatchRefusingEvents
        expr: |
          sum by (job) (rate(seamwatch_http_requests_total{route=~"/v1/(events|traces|logs)", status=~"429|5.."}[5m]))
          / sum by (job) (rate(seamwatch_http_requests_total{route=~"/v1/(events|traces|logs)"}[5m]))
          > 0.05
        for: 5m
        labels: {severity: critical}
        annotations:
          summary: Over 5% of the requests that bring events are turned away by overload or a fault.

      - alert: SeamwatchScoringBehind
        expr: max by (job) (seamwatch_scoring_lag_seconds) > 60
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: Events wait over a minute to be scored, so alerts are late.

      - alert: SeamwatchSessionsSetAside
        expr: max by (job) (seamwatch_sessions_set_aside) > 0
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: "Sessions that cannot be scored: {{ $value }}. Their `scoring_error` says why."

      # A pin that nobody could judge raises no alert of seamwatch's own, even if it was lost.
      - alert: SeamwatchJudgeFailing
        expr: |
          sum by (job, reason) (
            increase(seamwatch_pins_unknown_total{reason=~"queue_full|model_unavailable|bad_answer"}[1h])
          ) > 0
        labels: {severity: warning}
        annotations:
          summary: "Pins went unjudged in the last hour: {{ $labels.reason }}."

      - alert: SeamwatchDeliveriesLate
        expr: max by (job, receiver) (seamwatch_outbox_lag_seconds) > 900
        labels: {severity: critical}
        annotations:
          summary: "News of an alert has waited over 15 minutes for {{ $labels.receiver }}."

      - alert: SeamwatchDeliveriesDead
        expr: max by (job, receiver) (seamwatch_outbox_deliveries{state="dead"}) > 0
        labels: {severity: warning}
        annotations:
          summary: "Deliveries to {{ $labels.receiver }} that were given up on: {{ $value }}."
