# Prometheus rules for the scrape job `plumb`. The chart replaces the job's name, the label
# `cluster`, and the start of each runbook_url.
#
# A new leader starts its gauges at 0. So that a failover does not restart an alert's `for`, the
# rules look at the last few minutes of every replica.
groups:
  - name: plumb
    rules:
      - alert: PlumbHasNoLeader
        # A cluster whose series have ended is remembered for a day.
        expr: >-
          group by (cluster, job, namespace) (last_over_time({__name__=~"up|plumb_leader", job="plumb"}[1d]))
          unless max by (cluster, job, namespace) (plumb_leader{job="plumb"}) == 1
          or absent_over_time(plumb_leader{job="plumb"}[1d]) and on () absent_over_time(up{job="plumb"}[1d])
        for: 5m
        labels: {severity: critical}
        annotations:
          summary: No replica of Plumb is the leader, or none is scraped
          description: >-
            Recommendations are not updated, even after OOM kills. Check that Plumb's pods are
            Ready, and run plumb doctor.
          runbook_url: docs/how-to/troubleshoot.md#plumbhasnoleader

      - alert: PlumbLeaderFlapping
        # One rolling upgrade makes this true for little more than ten minutes.
        expr: >-
          changes(max by (cluster, job, namespace) (plumb_leader_since_timestamp_seconds{job="plumb"} > 0)[10m:15s]) > 0
        for: 20m
        labels: {severity: warning}
        annotations:
          summary: Plumb's leader keeps changing
          description: >-
            A leader that loses the Lease also loses its unsaved history. plumb trace -A --since=1h
            --grep=Leading says why each one stopped.
          runbook_url: docs/how-to/troubleshoot.md#plumbleaderflapping

      - alert: PlumbReplicasMissing
        # Delete this rule if you run one replica. The chart does so.
        expr: count by (cluster, job, namespace) (plumb_leader{job="plumb"}) < 2
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: Only one replica of Plumb is left
          description: If it fails too, new pods are not sized, and nothing reacts to OOM kills.
          runbook_url: docs/how-to/troubleshoot.md#plumbreplicasmissing

      - alert: PlumbWebhookUnreachable
        expr: max by (cluster, job, namespace) (max_over_time(plumb_webhook_unreachable{job="plumb"}[5m])) == 1
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: The API server does not reach Plumb's webhook
          description: New pods keep the requests of their templates. plumb doctor names the remedy.
          runbook_url: docs/how-to/troubleshoot.md#plumbwebhookunreachable

      - alert: PlumbEvictionsPaused
        expr: max by (cluster, job, namespace) (max_over_time(plumb_updates_paused{job="plumb"}[5m])) == 1
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: Plumb has paused evictions because its webhook does not work
          description: >-
            New pods are probably not being sized either. plumb doctor tries the webhook through
            the API server, and names the remedy.
          runbook_url: docs/how-to/troubleshoot.md#plumbevictionspaused

      - alert: PlumbWritesFailing
        expr: max by (cluster, job, namespace, write) (max_over_time(plumb_failing_writes{job="plumb"}[5m])) > 0
        for: 12m
        labels: {severity: warning}
        annotations:
          summary: Plumb's {{ $labels.write }} requests keep failing
          description: plumb doctor quotes the refusal, and so does plumb trace -A --since=15m --grep=Failed.
          runbook_url: docs/how-to/troubleshoot.md#plumbwritesfailing

      - alert: PlumbActorFailing
        expr: sum by (cluster, job, namespace, actor) (increase(plumb_actor_restarts_total{job="plumb"}[5m])) > 0
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: Plumb's actor {{ $labels.actor }} keeps failing
          description: plumb trace -A --since=15m --grep=ActorFailed names the VPA and the error.
          runbook_url: docs/how-to/troubleshoot.md#plumbactorfailing

      - alert: PlumbWorkloadOomKilled
        # Kills go on for 15 minutes, with no pause of 15 minutes between two of them.
        expr: >-
          time() - max by (cluster, job, namespace, vpa_namespace, vpa_name)
          (max_over_time(plumb_last_oom_kill_timestamp_seconds{job="plumb"}[15m])) < 15 * 60
        for: 30m
        labels: {severity: warning}
        annotations:
          summary: Pods of the VPA {{ $labels.vpa_namespace }}/{{ $labels.vpa_name }} keep being OOM-killed
          description: plumb trace {{ $labels.vpa_name }} -n {{ $labels.vpa_namespace }} --since=1h shows each kill, and what Plumb did.
          runbook_url: docs/how-to/troubleshoot.md#plumbworkloadoomkilled

      - alert: PlumbOomKilledWhilePausedOrPinned
        expr: >-
          max by (cluster, job, namespace, vpa_namespace, vpa_name)
          (max_over_time(plumb_oom_killed_while_paused_or_pinned{job="plumb"}[2m])) == 1
        labels: {severity: warning}
        annotations:
          summary: Pods of the paused or pinned VPA {{ $labels.vpa_namespace }}/{{ $labels.vpa_name }} are OOM-killed
          description: Plumb gives them no more memory. plumb explain {{ $labels.vpa_name }} -n {{ $labels.vpa_namespace }} says who paused or pinned it.
          runbook_url: docs/how-to/troubleshoot.md#plumboomkilledwhilepausedorpinned

      - alert: PlumbPausedForAWeek
        # The range bridges failovers and upgrades, which would start the week again.
        expr: >-
          max by (cluster, job, namespace, scope, vpa_namespace, vpa_name)
          (max_over_time(plumb_paused{job="plumb"}[15m])) == 1
        for: 7d
        labels: {severity: warning}
        annotations:
          summary: The {{ $labels.scope }} {{ $labels.vpa_namespace }} {{ $labels.vpa_name }} has been paused for a week
          description: Its pods get no increase, not even after an OOM kill. plumb doctor says who paused it, and why.
          runbook_url: docs/how-to/troubleshoot.md#plumbpausedforaweek

      - alert: PlumbTrialsPaused
        expr: max by (cluster, job, namespace) (max_over_time(plumb_trials_paused{job="plumb"}[5m])) == 1
        labels: {severity: warning}
        annotations:
          summary: Plumb starts no trials, because over 20% of the last hour's have failed
          description: >-
            The failed trials are rolled back. Look for a common cause with kubectl get events -A
            --field-selector reason=DecreaseRolledBack.
          runbook_url: docs/how-to/troubleshoot.md#plumbtrialspaused

      - alert: PlumbRecommendationsStale
        # A leader that has never taken a sample in has no timestamp.
        expr: >-
          max by (cluster, job, namespace) (max_over_time(plumb_leader{job="plumb"}[5m])) == 1
          unless time() - max by (cluster, job, namespace)
          (max_over_time(plumb_usage_read_timestamp_seconds{job="plumb"}[10m])) < 10 * 60
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: Plumb has taken in no usage sample for over ten minutes
          description: Recommendations stay as they are. See whether kubectl top pods works.
          runbook_url: docs/how-to/troubleshoot.md#plumbrecommendationsstale

      - alert: PlumbRecommendationsUnwritten
        # A new leader's lag needs ten minutes to reach the limit again.
        expr: max by (cluster, job, namespace) (max_over_time(plumb_recommendation_lag_seconds{job="plumb"}[13m])) > 10 * 60
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: Changed recommendations wait over ten minutes to be written
          description: plumb trace -A --since=15m --grep=StatusWrittenLate says what they wait for.
          runbook_url: docs/how-to/troubleshoot.md#plumbrecommendationsunwritten

      - alert: PlumbCheckpointsUnsaved
        # Routine saves take up to 30 minutes for 10,000 VPAs, and up to an hour for any larger fleet.
        expr: >-
          max by (cluster, job, namespace) (max_over_time(plumb_oldest_unsaved_checkpoint_age_seconds{job="plumb"}[5m]))
          > 60 * 60 * clamp(max_over_time(
          sum by (cluster, job, namespace) (vpa_recommender_vpa_objects_count{job="plumb"})[10m:1m]) / 10000, 1, 2)
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: Plumb is far behind with saving history
          description: A crash would lose what is unsaved. Run plumb doctor.
          runbook_url: docs/how-to/troubleshoot.md#plumbcheckpointsunsaved

      - alert: PlumbCertificateExpiresSoon
        expr: >-
          min by (cluster, job, namespace) (plumb_certificate_expiry_timestamp_seconds{job="plumb"})
          - time() < 7 * 86400
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: The webhook's certificate expires within a week
          description: >-
            It should have been replaced by now. Look for certificate_secret_failed and
            certificate_reload_failed in the log, or at whatever issues the files.
          runbook_url: docs/how-to/troubleshoot.md#plumbcertificateexpiressoon
