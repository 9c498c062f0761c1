# Prometheus rules for the scrape job `plumb`. The chart puts its own job's name in that place.
groups:
  - name: plumb
    rules:
      - alert: PlumbHasNoLeader
        expr: absent(plumb_leader{job="plumb"} == 1)
        for: 5m
        labels: {severity: critical}
        annotations:
          summary: No replica of Plumb is the leader, or none is scraped
          description: >-
            Recommendations are not updated, even after OOM kills. Check that Plumb's pods are
            Ready, and run plumb doctor.

      - alert: PlumbEvictionsPaused
        expr: max by (job, namespace) (plumb_updates_paused{job="plumb"}) == 1
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: Plumb has paused evictions because its webhook does not work
          description: >-
            New pods are probably not being sized either. plumb doctor tries the webhook through
            the API server, and names the remedy.

      - alert: PlumbTrialsPaused
        expr: max by (job, namespace) (plumb_trials_paused{job="plumb"}) == 1
        labels: {severity: warning}
        annotations:
          summary: Plumb starts no trials, because over 20% of the last hour's have failed
          description: >-
            The failed trials are rolled back. Look for a common cause with kubectl get events -A
            --field-selector reason=DecreaseRolledBack.

      - alert: PlumbRecommendationsStale
        # A leader that has never read usage has no timestamp.
        expr: >-
          max by (job, namespace) (plumb_leader{job="plumb"}) == 1
          unless
          time() - max by (job, namespace) (plumb_usage_read_timestamp_seconds{job="plumb"}) < 600
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: Plumb has not read usage for over ten minutes
          description: Recommendations stay as they are. See whether kubectl top pods works.

      - alert: PlumbRecommendationsUnwritten
        expr: max by (job, namespace) (plumb_recommendation_lag_seconds{job="plumb"}) > 600
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: Changed recommendations wait over ten minutes to be written
          description: >-
            If plumb_status_writes_total counts failures, the log says why. Otherwise raise
            --kube-api-qps.

      - alert: PlumbCheckpointsUnsaved
        # Routine saves take up to 30 minutes for every 10,000 VPAs.
        expr: >-
          max by (job, namespace) (plumb_oldest_unsaved_checkpoint_age_seconds{job="plumb"})
          > 3600 * clamp_min(
          sum by (job, namespace) (vpa_recommender_vpa_objects_count{job="plumb"}) / 10000, 1)
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: Plumb is far behind with saving history
          description: >-
            A crash would lose what is unsaved. If plumb_checkpoint_writes_total counts failures,
            the log says why.

      - alert: PlumbCertificateExpiresSoon
        expr: >-
          min by (job, namespace) (plumb_certificate_expiry_timestamp_seconds{job="plumb"})
          - time() < 7 * 86400
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: The webhook's certificate expires within a week
          description: >-
            It should have been replaced by now. Look for certificate_secret_failed and
            certificate_reload_failed in the log, or at whatever issues the files.
