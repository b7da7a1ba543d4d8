# Suggested alerts. Name this file under rule_files in prometheus.yml. See docs/running.md.
groups:
  - name: teamlore
    rules:
      - alert: TeamlorePartDown
        expr: teamlore_region_up == 0 or teamlore_database_up == 0 or teamlore_broker_up == 0
        for: 2m
        annotations: {summary: A part is down}
      - alert: TeamloreRequestsFail
        expr: sum(rate(teamlore_http_requests_total{status=~"5.."}[5m])) / sum(rate(teamlore_http_requests_total[5m])) > 0.02
        for: 5m
        annotations: {summary: Requests fail}
      - alert: TeamloreAgentsWait
        expr: histogram_quantile(0.95, sum by (le) (rate(teamlore_http_request_duration_seconds_bucket{route="/mcp"}[10m]))) > 1
        for: 10m
        annotations: {summary: Agents wait}
      - alert: TeamloreWorkerStopped
        expr: time() - teamlore_last_pulse_timestamp_seconds > 300
        for: 5m
        annotations: {summary: The worker or the scheduler has stopped}
      - alert: TeamloreIndexingStuck
        expr: teamlore_indexing_backlog_age_seconds > 900 and delta(teamlore_indexing_backlog[15m]) >= 0
        for: 15m
        annotations: {summary: Indexing is stuck}
      - alert: TeamloreTasksFail
        expr: increase(teamlore_tasks_total{outcome="failed"}[15m]) > 3
        annotations: {summary: Tasks fail}
      - alert: TeamloreBackupsOld
        expr: time() - teamlore_last_backup_timestamp_seconds > 172800
        for: 1h
        annotations: {summary: Backups are old}
