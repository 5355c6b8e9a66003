# promtool test rules rules.test.yml
#
# There are two replicas wherever adding them up could go wrong.

rule_files: [rules.yml]

tests:
  - name: an agent that falls silent with sessions open is reported once, for a day
    interval: 1m
    input_series:
      - {series: 'seamwatch_last_event_timestamp_seconds{job="seamwatch", instance="a", agent="silent"}', values: 0x1500}
      - {series: 'seamwatch_last_event_timestamp_seconds{job="seamwatch", instance="b", agent="silent"}', values: 0x1500}
      - {series: 'seamwatch_sessions{job="seamwatch", instance="a", agent="silent", state="open"}', values: 2x1500}
      - {series: 'seamwatch_last_event_timestamp_seconds{job="seamwatch", instance="a", agent="busy"}', values: 0+60x1500}
      - {series: 'seamwatch_sessions{job="seamwatch", instance="a", agent="busy", state="open"}', values: 2x1500}
      - {series: 'seamwatch_last_event_timestamp_seconds{job="seamwatch", instance="a", agent="done"}', values: 0x1500}
      - {series: 'seamwatch_sessions{job="seamwatch", instance="a", agent="done", state="open"}', values: 0x1500}
    alert_rule_test:
      - {alertname: SeamwatchAgentStoppedReporting, eval_time: 30m}
      - alertname: SeamwatchAgentStoppedReporting
        eval_time: 40m
        exp_alerts:
          - exp_labels: {job: seamwatch, agent: silent, severity: warning}
            exp_annotations: {summary: silent has open sessions and has sent nothing for over 30 minutes.}
      - {alertname: SeamwatchAgentStoppedReporting, eval_time: 24h30m}

  - name: an unobserved window is seen in an old series and in a new one
    interval: 1m
    input_series:
      - {series: 'seamwatch_unobserved_windows_total{job="seamwatch", instance="a", agent="old"}', values: 0x29 1x30}
      - {series: 'seamwatch_unobserved_windows_total{job="seamwatch", instance="b", agent="old"}', values: 0x60}
      - {series: 'seamwatch_unobserved_windows_total{job="seamwatch", instance="a", agent="new"}', values: _x30 1x30}
    alert_rule_test:
      - {alertname: SeamwatchUnobservedForgetting, eval_time: 25m}
      - alertname: SeamwatchUnobservedForgetting
        eval_time: 35m
        exp_alerts:
          - exp_labels: {job: seamwatch, agent: old, severity: critical}
            exp_annotations: {summary: Records or events of old are not accounted for.}
          - exp_labels: {job: seamwatch, agent: new, severity: critical}
            exp_annotations: {summary: Records or events of new are not accounted for.}
      - {alertname: SeamwatchUnobservedForgetting, eval_time: 55m}

  - name: the drift rate is that of all replicas together, and needs twenty verdicts
    interval: 1m
    input_series:
      - {series: 'seamwatch_verdicts_total{job="seamwatch", instance="a", agent="bad", verdict="drifted"}', values: 0+0.2x90}
      - {series: 'seamwatch_verdicts_total{job="seamwatch", instance="b", agent="bad", verdict="stable"}', values: 0+0.2x90}
      - {series: 'seamwatch_verdicts_total{job="seamwatch", instance="a", agent="fine", verdict="drifted"}', values: 0+1x90}
      - {series: 'seamwatch_verdicts_total{job="seamwatch", instance="b", agent="fine", verdict="stable"}', values: 0+9x90}
      - {series: 'seamwatch_verdicts_total{job="seamwatch", instance="a", agent="rare", verdict="drifted"}', values: 0+0.1x90}
    alert_rule_test:
      - alertname: SeamwatchDriftRateHigh
        eval_time: 90m
        exp_alerts:
          - exp_labels: {job: seamwatch, agent: bad, severity: warning}
            exp_annotations: {summary: Over a fifth of the boundaries of bad drifted in the last hour.}

  - name: a replica that is down or cut off from the database is named
    interval: 1m
    input_series:
      - {series: 'up{job="seamwatch", instance="a"}', values: 1x20}
      - {series: 'up{job="seamwatch", instance="b"}', values: 1x9 0x10}
      - {series: 'seamwatch_database_up{job="seamwatch", instance="a"}', values: 1 0 1x7 0x10}
    alert_rule_test:
      - {alertname: SeamwatchDown, eval_time: 12m}
      - alertname: SeamwatchDown
        eval_time: 16m
        exp_alerts:
          - exp_labels: {job: seamwatch, instance: b, severity: critical}
            exp_annotations: {summary: Prometheus cannot reach seamwatch.}
      - {alertname: SeamwatchDatabaseDown, eval_time: 1m}
      - alertname: SeamwatchDatabaseDown
        eval_time: 16m
        exp_alerts:
          - exp_labels: {job: seamwatch, instance: a, severity: critical}
            exp_annotations: {summary: a cannot read its database.}

  - name: overload counts as refusal and bad input does not
    interval: 1m
    input_series:
      - {series: 'seamwatch_http_requests_total{job="seamwatch", instance="a", route="/v1/events", status="200"}', values: 0+100x40}
      - {series: 'seamwatch_http_requests_total{job="seamwatch", instance="a", route="/v1/events", status="422"}', values: 0+50x40}
      - {series: 'seamwatch_http_requests_total{job="seamwatch", instance="b", route="/v1/events", status="429"}', values: 0x19 0+20x20}
    alert_rule_test:
      - {alertname: SeamwatchRefusingEvents, eval_time: 19m}
      - alertname: SeamwatchRefusingEvents
        eval_time: 35m
        exp_alerts:
          - exp_labels: {job: seamwatch, severity: critical}
            exp_annotations: {summary: Over 5% of the requests that bring events are turned away by overload or a fault.}

  - name: two replicas do not double the scoring lag or the sessions set aside
    interval: 1m
    input_series:
      - {series: 'seamwatch_scoring_lag_seconds{job="seamwatch", instance="a"}', values: 40x9 90x10}
      - {series: 'seamwatch_scoring_lag_seconds{job="seamwatch", instance="b"}', values: 40x9 90x10}
      - {series: 'seamwatch_sessions_set_aside{job="seamwatch", instance="a"}', values: 3x20}
      - {series: 'seamwatch_sessions_set_aside{job="seamwatch", instance="b"}', values: 3x20}
    alert_rule_test:
      - {alertname: SeamwatchScoringBehind, eval_time: 9m}
      - alertname: SeamwatchScoringBehind
        eval_time: 16m
        exp_alerts:
          - exp_labels: {job: seamwatch, severity: warning}
            exp_annotations: {summary: "Events wait over a minute to be scored, so alerts are late."}
      - alertname: SeamwatchSessionsSetAside
        eval_time: 16m
        exp_alerts:
          - exp_labels: {job: seamwatch, severity: warning}
            exp_annotations: {summary: "Sessions that cannot be scored: 3. Their `scoring_error` says why."}

  - name: a judge that fails is news, and one that is unsure is not
    interval: 1m
    input_series:
      - {series: 'seamwatch_pins_unknown_total{job="seamwatch", agent="a", reason="model_unavailable"}', values: 0x9 2x80}
      - {series: 'seamwatch_pins_unknown_total{job="seamwatch", agent="a", reason="unsure"}', values: 0+1x90}
    alert_rule_test:
      - {alertname: SeamwatchJudgeFailing, eval_time: 5m}
      - alertname: SeamwatchJudgeFailing
        eval_time: 15m
        exp_alerts:
          - exp_labels: {job: seamwatch, reason: model_unavailable, severity: warning}
            exp_annotations: {summary: "Pins went unjudged in the last hour: model_unavailable."}
      - {alertname: SeamwatchJudgeFailing, eval_time: 80m}

  - name: a failing receiver is named
    interval: 1m
    input_series:
      - {series: 'seamwatch_outbox_lag_seconds{job="seamwatch", instance="a", receiver="pager"}', values: 0+60x20}
      - {series: 'seamwatch_outbox_lag_seconds{job="seamwatch", instance="b", receiver="pager"}', values: 0+60x20}
      - {series: 'seamwatch_outbox_deliveries{job="seamwatch", instance="a", receiver="chat", state="dead"}', values: 2x20}
      - {series: 'seamwatch_outbox_deliveries{job="seamwatch", instance="b", receiver="chat", state="dead"}', values: 2x20}
      - {series: 'seamwatch_outbox_deliveries{job="seamwatch", instance="a", receiver="pager", state="pending"}', values: 5x20}
    alert_rule_test:
      - {alertname: SeamwatchDeliveriesLate, eval_time: 14m}
      - alertname: SeamwatchDeliveriesLate
        eval_time: 16m
        exp_alerts:
          - exp_labels: {job: seamwatch, receiver: pager, severity: critical}
            exp_annotations: {summary: News of an alert has waited over 15 minutes for pager.}
      - alertname: SeamwatchDeliveriesDead
        eval_time: 1m
        exp_alerts:
          - exp_labels: {job: seamwatch, receiver: chat, severity: warning}
            exp_annotations: {summary: "Deliveries to chat that were given up on: 2."}
