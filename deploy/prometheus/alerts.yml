# docs/reference/metrics.md says what to do about each.
# The workers of one app id should share a `job`.
groups:
  - name: newsalign
    rules:
      - record: job:newsalign_lag_records:sum
        expr: sum by (job) (newsalign_lag_records)
      - record: job:newsalign_waiting_comments:sum
        expr: sum by (job) (newsalign_waiting_comments)

      - alert: NewsalignLagGrowing
        expr: |
          job:newsalign_lag_records:sum > 1000
          and deriv(job:newsalign_lag_records:sum[10m]) > 0
        for: 15m
        labels: { severity: warning }
        annotations:
          summary: Records are arriving faster than the workers handle them.

      - alert: NewsalignLoopStalled
        expr: |
          timestamp(newsalign_last_turn_timestamp_seconds)
          - newsalign_last_turn_timestamp_seconds > 60
        for: 1m
        labels: { severity: critical }
        annotations:
          summary: The loop of {{ $labels.instance }} has stopped coming round.

      - alert: NewsalignNoWorkerReady
        expr: max by (job) (newsalign_ready) == 0 or absent(newsalign_ready)
        for: 10m
        labels: { severity: critical }
        annotations:
          summary: No worker is ready, so no comment is being aligned.

      - alert: NewsalignReadersBlocked
        expr: max by (job, topic) (newsalign_readers_blocked_seconds) > 60
        for: 1m
        labels: { severity: critical }
        annotations:
          summary: An open transaction stops the readers of {{ $labels.topic }}.

      - alert: NewsalignTransactionsFailing
        expr: |
          sum by (job) (rate(newsalign_transactions_total{result="aborted"}[5m]))
          > sum by (job) (rate(newsalign_transactions_total{result="committed"}[5m]))
        for: 10m
        labels: { severity: critical }
        annotations:
          summary: Most transactions are being aborted.

      - alert: NewsalignDeadLetters
        # increase() cannot see what a new or restarted worker counted before its first scrape.
        expr: |
          sum by (job, reason) (
            increase(newsalign_dead_letters_total[15m]) > 0
            or (newsalign_dead_letters_total > 0
              unless last_over_time(newsalign_dead_letters_total[1d] offset 15m))
            or (newsalign_dead_letters_total > 0
              and on (job, instance) time() - process_start_time_seconds < 15 * 60)
          )
        labels: { severity: warning }
        annotations:
          summary: Records were refused as {{ $labels.reason }}.

      - alert: NewsalignCommentsWithoutArticle
        expr: |
          job:newsalign_waiting_comments:sum - job:newsalign_waiting_comments:sum offset 1h > 20
        for: 15m
        labels: { severity: warning }
        annotations:
          summary: Comments are piling up for articles that have not come.

      - alert: NewsalignOffTopicJump
        expr: |
          sum by (job) (rate(newsalign_records_total{outcome="off_topic"}[30m]))
          / sum by (job) (rate(newsalign_records_total{outcome=~"aligned|off_topic"}[30m]))
          -
          sum by (job) (rate(newsalign_records_total{outcome="off_topic"}[1d] offset 1h))
          / sum by (job) (rate(newsalign_records_total{outcome=~"aligned|off_topic"}[1d] offset 1h))
          > 0.2
          and sum by (job) (increase(newsalign_records_total{outcome=~"aligned|off_topic"}[30m])) > 100
        for: 10m
        labels: { severity: warning }
        annotations:
          summary: The share of off-topic comments is over 20 points above the last day's.
