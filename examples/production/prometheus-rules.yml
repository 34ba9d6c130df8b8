# Rules that watch the monitor itself. They expect its scrape job to be called "metricfold".
groups:
  - name: metricfold
    rules:
      - alert: MetricfoldDown
        expr: up{job="metricfold"} == 0 or absent(up{job="metricfold"})
        for: 2m
        labels:
          severity: critical
        annotations:
          summary: "The monitor cannot be scraped, so it may page nobody."
      - alert: MetricfoldStorageFailing
        expr: metricfold_storage_failing == 1
        for: 2m
        labels:
          severity: critical
        annotations:
          summary: "The monitor cannot write its state, or some of it is damaged."
      - alert: MetricfoldModelUnreadable
        expr: metricfold_model_unreadable == 1
        for: 2m
        labels:
          severity: critical
        annotations:
          summary: "The model {{ $labels.model }} cannot be read."
      - alert: MetricfoldReceiverFailing
        expr: metricfold_receiver_waiting > 0
        for: 10m
        labels:
          severity: critical
        annotations:
          summary: "The receiver {{ $labels.receiver }} does not take its notifications."
      - alert: MetricfoldNotificationsLost
        expr: increase(metricfold_receiver_failures_total[1h]) > 0
        labels:
          severity: critical
        annotations:
          summary: "Notifications for {{ $labels.receiver }} have been given up."
      - alert: MetricfoldSourceFailing
        expr: metricfold_source_failing == 1
        for: 5m
        labels:
          severity: critical
        annotations:
          summary: "The source {{ $labels.source }} of {{ $labels.model }} cannot be read."
      - alert: MetricfoldSourceFallingBehind
        expr: metricfold_source_lag > 100000 and deriv(metricfold_source_lag[15m]) > 0
        for: 15m
        labels:
          severity: warning
        annotations:
          summary: "The source {{ $labels.source }} of {{ $labels.model }} is falling behind."
      - alert: MetricfoldEntriesLost
        expr: increase(metricfold_source_trimmed_total[1h]) > 0
        labels:
          severity: warning
        annotations:
          summary: "Entries of {{ $labels.source }} were removed before the monitor read them."
      - alert: MetricfoldRecordsRejected
        expr: increase(metricfold_rejected_total[15m]) > 0.01 * increase(metricfold_predictions_total[15m])
        labels:
          severity: warning
        annotations:
          summary: "The model {{ $labels.model }} rejects over 1 record for every 100 predictions."
