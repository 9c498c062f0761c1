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
      - {series: 'plumb_updates_paused{job="plumb"}', values: 0x20 1x5 0x35}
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
      - {series: 'plumb_leader{job="another"}', values: 1x30}
    promql_expr_test:
      - expr: &firing count by (alertname) (ALERTS{alertstate="firing"})
        eval_time: 30m
        exp_samples: [{labels: '{alertname="PlumbHasNoLeader"}', value: 1}]

  - name: so is nothing to scrape
    interval: 1m
    input_series:
      - {series: 'plumb_leader{job="plumb"}', values: 1x5 stale}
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
          - {labels: '{alertname="PlumbEvictionsPaused"}', value: 1}
          - {labels: '{alertname="PlumbRecommendationsStale"}', value: 1}
          - {labels: '{alertname="PlumbRecommendationsUnwritten"}', value: 1}
          - {labels: '{alertname="PlumbCheckpointsUnsaved"}', value: 1}
          - {labels: '{alertname="PlumbCertificateExpiresSoon"}', value: 1}
