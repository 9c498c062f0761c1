rule_files: [../../deploy/helm/plumb/files/alerts.yaml]
evaluation_interval: 1m

tests:
  - name: a healthy installation fires nothing, through a failover and with a large fleet
    interval: 1m
    input_series:
      - {series: 'plumb_leader{job="plumb", pod="a"}', values: 1x30 0x30}
      - {series: 'plumb_leader{job="plumb", pod="b"}', values: 0x32 1x28}
      - {series: 'plumb_usage_read_timestamp_seconds{job="plumb", pod="a"}', values: 0+60x30 1800x30}
      - {series: 'plumb_usage_read_timestamp_seconds{job="plumb", pod="b"}', values: _x33 1980+60x28}
      - {series: 'plumb_leader_since_timestamp_seconds{job="plumb", pod="a"}', values: 1x30 0x30}
      - {series: 'plumb_leader_since_timestamp_seconds{job="plumb", pod="b"}', values: 0x32 1980x28}
      - {series: 'plumb_updates_paused{job="plumb"}', values: 0x20 1x5 0x35}
      - {series: 'plumb_webhook_unreachable{job="plumb"}', values: 0x20 1x2 0x38}
      - {series: 'plumb_failing_writes{job="plumb", write="status"}', values: 0x20 9x3 0x37}
      - {series: 'plumb_actor_restarts_total{job="plumb", actor="term"}', values: 0x20 1x40}
      - {series: 'plumb_last_oom_kill_timestamp_seconds{job="plumb", vpa_name="web"}', values: 0+60x9 540x50}
      - {series: 'plumb_recommendation_lag_seconds{job="plumb"}', values: 200x60}
      - {series: 'vpa_recommender_vpa_objects_count{job="plumb"}', values: 30000x60}
      - {series: 'plumb_oldest_unsaved_checkpoint_age_seconds{job="plumb"}', values: 5400x60}
      - {series: 'plumb_certificate_expiry_timestamp_seconds{job="plumb"}', values: 10000000x60}
    promql_expr_test:
      - {expr: 'count_over_time(ALERTS{alertstate="firing"}[1h])', eval_time: 60m, exp_samples: []}

  - name: standbys alone are no leader, and that is the only alert
    interval: 1m
    input_series:
      - {series: 'plumb_leader{job="plumb", pod="a"}', values: 0x30}
      - {series: 'plumb_usage_read_timestamp_seconds{job="plumb", pod="a"}', values: 0x30}
      - {series: 'plumb_leader{job="plumb", pod="b"}', values: 0x30}
      - {series: 'plumb_leader{job="another"}', values: 1x30}
    promql_expr_test:
      - expr: &firing count by (alertname) (ALERTS{alertstate="firing"})
        eval_time: 30m
        exp_samples: [{labels: '{alertname="PlumbHasNoLeader"}', value: 1}]

  - name: so is nothing to scrape
    interval: 1m
    input_series:
      - {series: 'plumb_leader{job="plumb"}', values: 1x5 stale}
      - {series: 'plumb_usage_read_timestamp_seconds{job="plumb"}', values: 0+60x5 stale}
    promql_expr_test:
      - {expr: *firing, eval_time: 10m, exp_samples: []}
      - expr: *firing
        eval_time: 12m
        exp_samples: [{labels: '{alertname="PlumbHasNoLeader"}', value: 1}]

  - name: a leader that has never read usage has stale recommendations
    interval: 1m
    input_series:
      - {series: 'plumb_leader{job="plumb"}', values: 1x30}
    promql_expr_test:
      - expr: *firing
        eval_time: 6m
        exp_samples: [{labels: '{alertname="PlumbRecommendationsStale"}', value: 1}]

  - name: paused trials fire at once, because the pause lasts only an hour
    interval: 1m
    input_series:
      - {series: 'plumb_leader{job="plumb", pod="a"}', values: 1x5}
      - {series: 'plumb_usage_read_timestamp_seconds{job="plumb", pod="a"}', values: 0+60x5}
      - {series: 'plumb_trials_paused{job="plumb", pod="a"}', values: 0 0 1x3}
    promql_expr_test:
      - {expr: *firing, eval_time: 1m, exp_samples: []}
      - expr: *firing
        eval_time: 2m
        exp_samples: [{labels: '{alertname="PlumbTrialsPaused"}', value: 1}]

  - name: a pause fires after a week, through a failover, and an OOM kill during it at once
    interval: 2m
    input_series:
      - {series: 'plumb_leader{job="plumb", pod="a"}', values: 1x5100}
      - {series: 'plumb_leader{job="plumb", pod="b"}', values: 0x5100}
      - {series: 'plumb_usage_read_timestamp_seconds{job="plumb", pod="a"}', values: 0+120x5100}
      - {series: 'plumb_paused{job="plumb", pod="a", scope="cluster"}', values: 1x2000 stale}
      - {series: 'plumb_paused{job="plumb", pod="b", scope="cluster"}', values: _x2003 1x3097}
      - {series: 'plumb_oom_killed_while_paused_or_pinned{job="plumb", vpa_name="web"}', values: _x5 1x15 stale}
    promql_expr_test:
      - expr: *firing
        eval_time: 11m
        exp_samples: [{labels: '{alertname="PlumbOomKilledWhilePausedOrPinned"}', value: 1}]
      - {expr: *firing, eval_time: 167h, exp_samples: []}
      - expr: *firing
        eval_time: 169h
        exp_samples: [{labels: '{alertname="PlumbPausedForAWeek"}', value: 1}]

  - name: each lasting fault fires once for all replicas, and not at once
    interval: 1m
    input_series:
      - {series: 'plumb_leader{job="plumb", pod="a"}', values: 1x30}
      - {series: 'plumb_usage_read_timestamp_seconds{job="plumb", pod="a"}', values: 0x30}
      - {series: 'plumb_updates_paused{job="plumb", pod="a"}', values: 1x30}
      - {series: 'plumb_updates_paused{job="plumb", pod="b"}', values: 0x30}
      - {series: 'plumb_recommendation_lag_seconds{job="plumb", pod="a"}', values: 601+60x30}
      - {series: 'vpa_recommender_vpa_objects_count{job="plumb", pod="a"}', values: 10x30}
      - {series: 'plumb_oldest_unsaved_checkpoint_age_seconds{job="plumb", pod="a"}', values: 3601+60x30}
      - {series: 'plumb_certificate_expiry_timestamp_seconds{job="plumb", pod="a"}', values: 600000x30}
      - {series: 'plumb_certificate_expiry_timestamp_seconds{job="plumb", pod="b"}', values: 600000x30}
    promql_expr_test:
      - {expr: *firing, eval_time: 14m, exp_samples: []}
      - expr: *firing
        eval_time: 16m
        exp_samples:
          - {labels: '{alertname="PlumbReplicasMissing"}', value: 1}
          - {labels: '{alertname="PlumbEvictionsPaused"}', value: 1}
          - {labels: '{alertname="PlumbRecommendationsStale"}', value: 1}
          - {labels: '{alertname="PlumbRecommendationsUnwritten"}', value: 1}
          - {labels: '{alertname="PlumbCheckpointsUnsaved"}', value: 1}
          - {labels: '{alertname="PlumbCertificateExpiresSoon"}', value: 1}

  - name: a cluster without a leader is found among others, and so is one whose series have ended
    interval: 1m
    input_series:
      - {series: 'plumb_leader{cluster="fine", job="plumb", namespace="ops"}', values: 1x600}
      - {series: 'plumb_leader{cluster="standing-by", job="plumb", namespace="ops"}', values: 0x600}
      - {series: 'plumb_leader{cluster="gone", job="plumb", namespace="ops"}', values: 1x5 stale}
      - {series: 'up{cluster="unscraped", job="plumb", namespace="ops"}', values: 0x600}
    promql_expr_test:
      - expr: count by (cluster, namespace) (ALERTS{alertstate="firing", alertname="PlumbHasNoLeader"})
        eval_time: 10h
        exp_samples:
          - {labels: '{cluster="standing-by", namespace="ops"}', value: 1}
          - {labels: '{cluster="gone", namespace="ops"}', value: 1}
          - {labels: '{cluster="unscraped", namespace="ops"}', value: 1}

  - name: a job that has never had a target has no leader
    interval: 1m
    input_series:
      - {series: 'up{job="another"}', values: 1x10}
    promql_expr_test:
      - expr: *firing
        eval_time: 6m
        exp_samples: [{labels: '{alertname="PlumbHasNoLeader"}', value: 1}]

  - name: a rolling upgrade in which every replica leads once, and then its rollback, fire nothing
    interval: 1m
    input_series:
      - {series: 'plumb_leader{job="plumb", pod="a"}', values: 1x60}
      - {series: 'plumb_leader{job="plumb", pod="b"}', values: 0x60}
      - {series: 'plumb_usage_read_timestamp_seconds{job="plumb"}', values: 0+60x60}
      - {series: 'plumb_leader_since_timestamp_seconds{job="plumb"}', values: 1x10 2 3 4x4 5 6 7x40}
    promql_expr_test:
      - {expr: 'count_over_time(ALERTS{alertstate="firing"}[1h])', eval_time: 60m, exp_samples: []}

  - name: leading for one minute in five is flapping, and hides no other fault
    interval: 1m
    input_series:
      - {series: 'plumb_leader{job="plumb", pod="a"}', values: &one_in_five 1 0x3 1 0x3 1 0x3 1 0x3 1 0x3 1 0x3 1}
      - {series: 'plumb_leader{job="plumb", pod="b"}', values: 0x30}
      - {series: 'plumb_leader_since_timestamp_seconds{job="plumb"}', values: 1 0x3 2 0x3 3 0x3 4 0x3 5 0x3 6 0x3 7}
      - {series: 'plumb_updates_paused{job="plumb"}', values: *one_in_five}
      - {series: 'plumb_webhook_unreachable{job="plumb"}', values: *one_in_five}
      - {series: 'plumb_failing_writes{job="plumb", write="eviction"}', values: *one_in_five}
    promql_expr_test:
      - expr: *firing
        eval_time: 26m
        exp_samples:
          - {labels: '{alertname="PlumbLeaderFlapping"}', value: 1}
          - {labels: '{alertname="PlumbEvictionsPaused"}', value: 1}
          - {labels: '{alertname="PlumbWebhookUnreachable"}', value: 1}
          - {labels: '{alertname="PlumbWritesFailing"}', value: 1}
          - {labels: '{alertname="PlumbRecommendationsStale"}', value: 1}

  - name: faults fire on time and keep firing when the leader's pod is replaced
    interval: 1m
    input_series:
      - {series: 'plumb_leader{job="plumb", pod="a"}', values: 1x7 stale}
      - {series: 'plumb_leader{job="plumb", pod="b"}', values: 0x8 1x40}
      - {series: 'plumb_leader{job="plumb", pod="c"}', values: 0x50}
      - {series: 'plumb_usage_read_timestamp_seconds{job="plumb"}', values: 0+60x50}
      - {series: 'plumb_failing_writes{job="plumb", pod="a", write="checkpoint"}', values: 3x7 stale}
      - {series: 'plumb_failing_writes{job="plumb", pod="b", write="checkpoint"}', values: _x9 0 3x40}
      - {series: 'plumb_actor_restarts_total{job="plumb", pod="a", actor="vpa_updater"}', values: 1+1x7 stale}
      - {series: 'plumb_actor_restarts_total{job="plumb", pod="b", actor="vpa_updater"}', values: _x9 6+1x40}
      - {series: 'plumb_recommendation_lag_seconds{job="plumb", pod="a"}', values: 601+60x7 stale}
      - {series: 'plumb_recommendation_lag_seconds{job="plumb", pod="b"}', values: _x9 1+60x40}
      - {series: 'plumb_last_oom_kill_timestamp_seconds{job="plumb", pod="a", vpa_name="web"}', values: 0x4 300x2 stale}
      - {series: 'plumb_last_oom_kill_timestamp_seconds{job="plumb", pod="b", vpa_name="web"}', values: _x10 600x9 1200x9 1800x9}
    promql_expr_test:
      - expr: *firing
        eval_time: 15m
        exp_samples:
          - {labels: '{alertname="PlumbWritesFailing"}', value: 1}
          - {labels: '{alertname="PlumbActorFailing"}', value: 1}
          - {labels: '{alertname="PlumbRecommendationsUnwritten"}', value: 1}
      - expr: count_over_time(ALERTS{alertstate="firing", alertname="PlumbRecommendationsUnwritten"}[19m30s])
        eval_time: 35m
        exp_samples:
          - {labels: '{alertname="PlumbRecommendationsUnwritten", alertstate="firing", job="plumb", severity="warning"}', value: 20}
      - expr: count by (vpa_name) (ALERTS{alertstate="firing", alertname="PlumbWorkloadOomKilled"})
        eval_time: 31m
        exp_samples: [{labels: '{vpa_name="web"}', value: 1}]
