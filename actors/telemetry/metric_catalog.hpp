#pragma once

#include <array>
#include <span>

/// Every metric that Plumb exports. Those named `vpa_*` are upstream's, with its labels and
/// buckets.
namespace plumb::metric {

struct Counter {
  const char* name;
  const char* help;
};

struct Gauge {
  const char* name;
  const char* help;
};

struct Histogram {
  const char* name;
  const char* help;
  std::span<const double> buckets;
};

namespace buckets {

constexpr std::array<double, 17> doubling_from(double bound) {
  std::array<double, 17> bounds{};
  for (auto& each : bounds) {
    each = bound;
    bound *= 2;
  }
  return bounds;
}

inline constexpr auto step =
    std::to_array<double>({.01, .02, .05, .1, .2, .5, 1,   2,   5,   10,  20, 30,
                           40,  50,  60,  70, 80, 90, 100, 120, 150, 240, 300});
inline constexpr auto first = std::to_array<double>(
    {1, 2, 5, 7.5, 10, 20, 30, 40, 50, 60, 90, 120, 150, 180, 240, 300, 600, 900, 1800});
inline constexpr auto request = std::to_array<double>(
    {.01, .02, .05, .1, .2, .3, .4, .5, .6, .7, .8, .9, 1, 2, 5, 10, 20, 30, 60, 120, 300});
inline constexpr auto relative = std::to_array<double>(
    {-1,  -.75, -.5, -.25, -.1, -.05, -.025, -.01, -.005, -.0025, -.001, 0,  .001, .0025, .005,
     .01, .025, .05, .1,   .25, .5,   .75,   1,    2.5,   5,      10,    25, 50,   100});
inline constexpr auto message = std::to_array<double>({1e-5, 1e-4, .001, .01, .1, 1, 10});
inline constexpr auto cores = doubling_from(0.01);
inline constexpr auto bytes = doubling_from(1e6);

}  // namespace buckets

// clang-format off

// The recommender
inline constexpr Gauge vpa_objects{"vpa_recommender_vpa_objects_count", "VPAs that this recommender handles"};
inline constexpr Gauge container_histories{"vpa_recommender_aggregate_container_states_count", "Usage histories, one for each workload and container name"};
inline constexpr Histogram first_recommendation{"vpa_recommender_recommendation_latency_seconds", "Age of a VPA at its first recommendation", buckets::first};
inline constexpr Histogram recommender_steps{"vpa_recommender_execution_latency_seconds", "Time taken by each step of the recommender", buckets::step};
inline constexpr Counter usage_reads{"vpa_recommender_metric_server_responses", "Reads of the metrics API"};
inline constexpr Counter prometheus_requests{"vpa_recommender_prometheus_client_api_requests_count", "Answered requests for history"};
inline constexpr Histogram prometheus_latency{"vpa_recommender_prometheus_client_api_requests_duration_seconds", "Time taken by requests for history", buckets::request};
inline constexpr Counter request_lookups{"vpa_resources_get_resources_count", "Readings of a container's requests, by where they were found"};
inline constexpr Histogram usage_to_target{"vpa_quality_usage_recommendation_relative_diffs", "Usage minus target, divided by target", buckets::relative};
inline constexpr Counter samples_without_target{"vpa_quality_usage_sample_missing_recommendation_count", "Samples taken while there was no target"};
inline constexpr Histogram cpu_spare{"vpa_quality_cpu_recommendation_over_usage_diffs_cores", "CPU target minus usage, where the target was higher", buckets::cores};
inline constexpr Histogram cpu_short{"vpa_quality_cpu_recommendation_lower_equal_usage_diffs_cores", "CPU usage minus target, where the target was not higher", buckets::cores};
inline constexpr Histogram memory_spare{"vpa_quality_mem_recommendation_over_usage_diffs_bytes", "Memory target minus usage, where the target was higher", buckets::bytes};
inline constexpr Histogram memory_short{"vpa_quality_mem_recommendation_lower_equal_usage_diffs_bytes", "Memory usage minus target, where the target was not higher", buckets::bytes};
inline constexpr Histogram cpu_targets{"vpa_quality_cpu_recommendations_cores", "The CPU target at each sample", buckets::cores};
inline constexpr Histogram memory_targets{"vpa_quality_mem_recommendations_bytes", "The memory target at each sample", buckets::bytes};
inline constexpr Histogram target_changes{"vpa_quality_relative_recommendation_changes", "Relative change of a target in one interval", buckets::relative};
inline constexpr Counter samples{"plumb_samples_total", "Container samples taken into a VPA's history"};
inline constexpr Counter ooms{"plumb_oom_kills_total", "OOM kills taken into a VPA's history"};
inline constexpr Counter rejected_inputs{"plumb_inputs_rejected_total", "Samples, OOM kills and times in a pod's status that were rejected as invalid"};
inline constexpr Gauge usage_read_at{"plumb_usage_read_timestamp_seconds", "When a sample was last taken in, or a read found that no pod needs one"};
inline constexpr Gauge last_oom{"plumb_last_oom_kill_timestamp_seconds", "When a container of a VPA was last OOM-killed, for an hour after that"};
inline constexpr Gauge released_requests{"plumb_released_requests", "What the templates of pods with a VPA request, less what the pods request, in cores or bytes"};
inline constexpr Gauge status_lag{"plumb_recommendation_lag_seconds", "How long the oldest unwritten target or condition has waited"};
inline constexpr Counter status_writes{"plumb_status_writes_total", "Writes of a VPA's status"};
inline constexpr Counter checkpoint_writes{"plumb_checkpoint_writes_total", "Writes and deletions of checkpoints"};
inline constexpr Counter rejected_checkpoints{"plumb_checkpoints_rejected_total", "Checkpoints that could not be read"};
inline constexpr Gauge oldest_unsaved{"plumb_oldest_unsaved_checkpoint_age_seconds", "How long the oldest change to a history has been unsaved"};

// The updater
inline constexpr Gauge controlled_pods{"vpa_updater_controlled_pods_total", "Live pods that a VPA controls"};
inline constexpr Gauge evictable_pods{"vpa_updater_evictable_pods_total", "Pods due for a new size by eviction"};
inline constexpr Gauge vpas_with_evictable{"vpa_updater_vpas_with_evictable_pods_total", "VPAs with a pod due for eviction"};
inline constexpr Gauge vpas_with_evicted{"vpa_updater_vpas_with_evicted_pods_total", "VPAs with an eviction in the last interval"};
inline constexpr Counter evictions{"vpa_updater_evicted_pods_total", "Evictions"};
inline constexpr Counter failed_evictions{"vpa_updater_failed_eviction_attempts_total", "Evictions that the API server did not accept"};
inline constexpr Gauge resizable_pods{"vpa_updater_in_place_updatable_pods_total", "Pods due for a new size in an in-place mode"};
inline constexpr Gauge vpas_with_resizable{"vpa_updater_vpas_with_in_place_updatable_pods_total", "VPAs with a pod due for a resize"};
inline constexpr Gauge vpas_with_resized{"vpa_updater_vpas_with_in_place_updated_pods_total", "VPAs with a resize in the last interval"};
inline constexpr Counter resizes{"vpa_updater_in_place_updated_pods_total", "Resizes and ends of boosts"};
inline constexpr Counter failed_resizes{"vpa_updater_failed_in_place_update_attempts_total", "Resizes that the API server did not accept"};
inline constexpr Counter infeasible_skips{"vpa_updater_in_place_infeasible_skip_pods_total", "Pods held for an infeasible resize, added at each interval"};
inline constexpr Histogram updater_steps{"vpa_updater_execution_latency_seconds", "Time taken by each step of the updater", buckets::step};
inline constexpr Gauge held_pods{"plumb_held_pods", "Pods that need a new size and are held, by their VPA's main reason"};
inline constexpr Gauge updates_paused{"plumb_updates_paused", "1 while evictions are paused in any namespace because the webhook is not working"};
inline constexpr Gauge webhook_unreachable{"plumb_webhook_unreachable", "1 while the dry run of each interval does not get through the webhook"};
inline constexpr Counter skipped_intervals{"plumb_updater_paused_intervals_total", "Intervals that began with evictions paused because the webhook was not working"};
inline constexpr Counter unchanged_replacements{"plumb_unchanged_replacements_total", "Rounds of eviction whose replacements lacked the new size"};

// Decreases
inline constexpr Counter started_trials{"plumb_trials_started_total", "Trials of a smaller size that have reached a pod"};
inline constexpr Counter passed_trials{"plumb_trials_passed_total", "Trials whose size all pods may now get"};
inline constexpr Counter rollbacks{"plumb_decreases_rolled_back_total", "Failed trials, and decreases that an OOM kill undid, by reason"};
inline constexpr Gauge trials_paused{"plumb_trials_paused", "1 while no trial starts because too many have failed"};
inline constexpr Gauge paused{"plumb_paused", "1 for each VPA, namespace or cluster that a person has paused"};
inline constexpr Gauge pinned{"plumb_pinned", "1 for each VPA whose size is pinned"};
inline constexpr Gauge killed_while_paused{"plumb_oom_killed_while_paused_or_pinned", "1 for each paused or pinned VPA with an OOM kill in the last 30 minutes"};
inline constexpr Counter rescues{"plumb_rescues_total", "Times that one pod was given more because it neared its limit"};

// Proportional rules
inline constexpr Gauge cluster_size{"plumb_cluster_size", "The nodes, cores, pods and containers that proportional rules count"};
inline constexpr Gauge rule_amount{"plumb_proportional_rule_amount", "What a proportional rule gives, in cores or bytes"};

// Policies
inline constexpr Counter policy_writes{"plumb_policy_vpa_writes_total", "VPAs that were created, patched or deleted for SizingPolicies"};

// A dry run
inline constexpr Counter dry_run_actions{"plumb_dry_run_actions_total", "Evictions and resizes that Plumb would have started without --dry-run"};
inline constexpr Histogram dry_run_differences{"plumb_dry_run_target_differences", "Relative difference between Plumb's target and the one in the status, where they differ", buckets::relative};

// The webhook
inline constexpr Counter admitted_pods{"vpa_admission_controller_admission_pods_total", "Reviews of pods"};
inline constexpr Histogram admission_latency{"vpa_admission_controller_admission_latency_seconds", "Time taken by a review", buckets::request};
inline constexpr Histogram admission_steps{"vpa_admission_controller_execution_latency_seconds", "Time taken by each step of a review", buckets::step};
inline constexpr Gauge certificate_expiry{"plumb_certificate_expiry_timestamp_seconds", "When the serving certificate expires"};
inline constexpr Counter certificate_reloads{"plumb_certificate_reloads_total", "Changes of the serving certificate"};

// Actors and tracing
inline constexpr Gauge actor_mailbox{"plumb_actor_mailbox_depth", "Messages that wait for actors of one kind"};
inline constexpr Counter actor_messages{"plumb_actor_messages_total", "Messages sent to actors of one kind"};
inline constexpr Gauge actor_queue{"plumb_actor_queue_depth", "Writes, requests or VPAs that wait inside actors of one kind"};
inline constexpr Counter actor_busy{"plumb_actor_busy_seconds_total", "Time that actors of one kind took to handle messages"};
inline constexpr Histogram actor_wait{"plumb_actor_wait_seconds", "Time in the mailbox, sampled for one message in 17", buckets::message};
inline constexpr Histogram actor_handling{"plumb_actor_handling_seconds", "Time taken to handle a message, sampled for one in 17", buckets::message};
inline constexpr Gauge decision_bytes{"plumb_trace_decisions_bytes", "Memory that the recent decisions take"};
inline constexpr Counter spans{"plumb_trace_spans_total", "Spans recorded"};
inline constexpr Counter exported_spans{"plumb_trace_spans_exported_total", "Spans that the OTLP collector accepted"};
inline constexpr Counter dropped_spans{"plumb_trace_spans_dropped_total", "Spans that did not reach the OTLP collector, or that it refused"};

// Every role
inline constexpr Gauge leader{"plumb_leader", "1 on the replica that leads"};
inline constexpr Gauge leader_since{"plumb_leader_since_timestamp_seconds", "When this replica became the leader; 0 on a standby"};
inline constexpr Counter leader_transitions{"plumb_leader_transitions_total", "Times that this replica began or ceased to lead"};
inline constexpr Counter actor_restarts{"plumb_actor_restarts_total", "Actors that failed and were started again"};
inline constexpr Gauge failing_writes{"plumb_failing_writes", "VPAs whose last write of that kind failed"};
inline constexpr Counter api_requests{"plumb_api_requests_total", "Requests to the API server; the code is 0 without a reply"};
inline constexpr Gauge api_rate{"plumb_api_rate_limit", "The present limit on requests to the API server, per second"};
inline constexpr Gauge api_queue{"plumb_api_queued_requests", "Requests that wait for the rate limit"};
inline constexpr Counter unreadable_objects{"plumb_unreadable_objects_total", "Objects that could not be decoded"};
inline constexpr Counter dropped_events{"plumb_events_dropped_total", "Kubernetes events that were not recorded"};
inline constexpr Gauge build_info{"plumb_build_info", "Always 1; the label gives the version"};
inline constexpr Counter process_cpu{"process_cpu_seconds_total", "User and system CPU time"};
inline constexpr Gauge process_memory{"process_resident_memory_bytes", "Resident memory"};
inline constexpr Gauge process_start{"process_start_time_seconds", "When the process started"};

// clang-format on

}  // namespace plumb::metric
