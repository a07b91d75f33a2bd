# Prometheus alert rules for 'hopover serve' and 'hopover backlog --listen'. See serve.md.
groups:
  - name: hopover
    rules:
      - alert: HopoverConsumerStuck
        expr: hopover_oldest_due_age_seconds > 120 and hopover_delivered_per_second == 0
        for: 2m
        labels: { severity: critical }
        annotations:
          summary: "{{ $labels.subscriber }} acks nothing of {{ $labels.route }} on {{ $labels.broker }}, although messages are due"

      # One customer's destination, or the live side beside a shadow that still works.
      - alert: HopoverDestinationStuck
        expr: hopover_stuck_lanes > 0
        for: 2m
        labels: { severity: critical }
        annotations:
          summary: "Nothing is acked any more on a destination on {{ $labels.broker }}; the report names it"

      - alert: HopoverBacklogGrowing
        expr: hopover_backlog_messages{due="true"} > 1000 and deriv(hopover_backlog_messages{due="true"}[10m]) > 0
        for: 15m
        labels: { severity: warning }
        annotations:
          summary: "The due backlog of {{ $labels.subscriber }} on {{ $labels.route }} keeps growing on {{ $labels.broker }}"

      # It lasts until the loss has left the window.
      - alert: HopoverMessagesLost
        expr: hopover_copies{outcome=~"lost|overdue"} > 0
        labels: { severity: critical }
        annotations:
          summary: "{{ $value }} copies of {{ $labels.route }} are {{ $labels.outcome }} on {{ $labels.broker }}"

      # With work waiting, so that the end of a blast does not set it off.
      - alert: HopoverThroughputDropped
        expr: >-
          avg_over_time(hopover_delivered_per_second[5m]) < 0.5 * avg_over_time(hopover_delivered_per_second[30m] offset 5m)
          and hopover_oldest_due_age_seconds > 60
        for: 5m
        labels: { severity: warning }
        annotations:
          summary: "{{ $labels.subscriber }} handles {{ $labels.route }} on {{ $labels.broker }} at under half its earlier rate"

      # The rules above see nothing new without it.
      - alert: HopoverEvidenceStale
        expr: time() - hopover_evidence_timestamp_seconds > 300 or absent(hopover_evidence_timestamp_seconds)
        for: 1m
        labels: { severity: warning }
        annotations:
          summary: "No journal has grown for five minutes; check 'hopover shadow', 'collect' and 'serve'"

  - name: hopover-backlog
    rules:
      - alert: PulsarSubscriptionBehind
        expr: hopover_pulsar_oldest_due_age_seconds > 600 and deriv(hopover_pulsar_backlog_due_messages[10m]) >= 0
        for: 5m
        labels: { severity: warning }
        annotations:
          summary: "{{ $labels.subscription }} on {{ $labels.topic }} has messages long due, and is not catching up"

      - alert: PulsarBacklogUncounted
        expr: time() - hopover_pulsar_survey_timestamp_seconds > 900
        labels: { severity: warning }
        annotations:
          summary: "'hopover backlog --listen' has not been able to count for 15 minutes"
