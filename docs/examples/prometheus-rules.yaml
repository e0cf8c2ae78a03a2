# For a scrape job named "evtspool". Set the ages and the sizes to suit the site.
groups:
  - name: evtspool
    rules:
      - alert: EvtspoolDown
        # A standby has no open port, so it is enough that one target answers.
        expr: absent(up{job="evtspool"} == 1)
        for: 1m
        labels: { severity: critical }
        annotations:
          summary: No evtspool answers, and it cannot send mail about that itself.
      - alert: EvtspoolNotMoving
        expr: evtspool_ready == 0
        for: 5m
        labels: { severity: critical }
        annotations:
          summary: Tasks are not moving on {{ $labels.instance }}. /readyz says why.
      - alert: EvtspoolDestinationDown
        expr: evtspool_destination_up == 0 unless evtspool_destination_paused == 1
        for: 2m
        labels: { severity: critical }
        annotations:
          summary: "{{ $labels.destination }} is down; events wait in the spool."
      - alert: EvtspoolLeftPaused
        expr: evtspool_destination_paused == 1
        for: 4h
        labels: { severity: warning }
        annotations:
          summary: "{{ $labels.destination }} is still paused. The command resume ends that."
      - alert: EvtspoolEventsParked
        expr: evtspool_events{state=~"crash|failed"} > 0
        labels: { severity: critical }
        annotations:
          summary: "{{ $value }} events of {{ $labels.group }} are in .{{ $labels.state }} and wait for a person."
      - alert: EvtspoolErrors
        expr: increase(evtspool_errors_total{state="error"}[10m]) > 0
        for: 15m
        labels: { severity: warning }
        annotations:
          summary: Events of {{ $labels.group }} keep failing.
      - alert: EvtspoolBacklog
        expr: evtspool_oldest_age_seconds{state="evt"} > 900
        for: 5m
        labels: { severity: warning }
        annotations:
          summary: Events of {{ $labels.group }} have been waiting to run for over 15 minutes.
      - alert: EvtspoolOldTask
        # This age includes tasks that an agent holds or that are set for a later time.
        expr: evtspool_oldest_age_seconds{state="waiting"} > 86400
        labels: { severity: warning }
        annotations:
          summary: A task of {{ $labels.group }} is more than a day old.
      - alert: EvtspoolDiskFilling
        expr: evtspool_disk_free_bytes < 1e9
        for: 5m
        labels: { severity: warning }
        annotations:
          summary: The spool's disk has {{ $value | humanize }}B free. Below the reserve, new tasks are refused.
      - alert: EvtspoolKafkaLag
        expr: sum by (topic) (evtspool_kafka_lag_messages) > 1000
        for: 10m
        labels: { severity: warning }
        annotations:
          summary: "{{ $value }} messages of {{ $labels.topic }} are not yet in the spool."
