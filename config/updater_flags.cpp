#include "config/flag_groups.hpp"

namespace plumb {
namespace {

class UpdaterFlags final : public FlagGroup {
 public:
  UpdaterFlags(flags::FlagSet& flags, const Command& command)
      : is_all_in_one_(command.is_all_in_one()) {
    if (command.is_all_in_one()) {
      settings_.actions_per_second = 0.5;
      settings_.burst = 10;
      settings_.limits_resizes_per_node = true;
      settings_.resizes_need_webhook_lease = false;
      settings_.rules.minimum_holds_all_resizes = false;
      settings_.rules.quick_oom_threshold = longest_flag_duration;
    } else {
      settings_.rules.nodes_on_demand = sizing::NodesOnDemand::unknown;
    }
    settings_.checks_webhook = true;
    auto& rules = settings_.rules;
    flags.group("Updater");
    add_duration(flags, "updater-interval", settings_.interval, 10ms,
                 "Time between checks of VPAs that have not changed");
    flags
        .add("min-replicas", rules.min_replicas,
             "Do not disrupt a workload that has fewer replicas than this. A VPA's minReplicas "
             "overrides it")
        .at_least(0);
    flags
        .add("eviction-tolerance", rules.tolerance,
             "The fraction of a workload's pods that may be unavailable at once. At least one pod "
             "is always allowed")
        .at_least(0)
        .at_most(1);
    flags.add("eviction-rate-limit", settings_.actions_per_second,
              "Maximum evictions per second. Resizes have a separate limit of the same size. If "
              "this is not set, plumb run allows more resizes that restart nothing in a large "
              "cluster. 0 or less means no limit");
    flags
        .add(
            "eviction-rate-burst", settings_.burst,
            "Number of evictions, and of resizes, that may exceed --eviction-rate-limit in a burst")
        .at_least(1);
    flags
        .add("pod-update-threshold", rules.update_threshold,
             "A pod within the recommended bounds is updated only if its requests would change by "
             "at least this fraction")
        .at_least(0);
    add_duration(
        flags, "in-recommendation-bounds-eviction-lifetime-threshold", rules.lifetime_threshold, 0s,
        "A pod within the recommended bounds is updated only after it has run for this long");
    add_duration(
        flags, "evict-after-oom-threshold", rules.quick_oom_threshold, 0s,
        "Update a pod at once if a container is OOM-killed sooner than this after its start");
    flags.add("in-place-skip-disruption-budget", rules.resizes_skip_budget,
              "Resizes that restart no container ignore --eviction-tolerance and --min-replicas");
    add_duration(flags, "in-place-deferred-timeout", rules.deferred_timeout, 0s,
                 "Evict instead if a resize is deferred for this long");
    add_duration(flags, "in-place-progress-timeout", rules.in_progress_timeout, 0s,
                 "Evict instead if a resize is in progress for this long");
    if (command.is_all_in_one()) {
      flags
          .add("nodes-on-demand", nodes_on_demand_,
               "Whether a node autoscaler adds nodes for Pending pods: auto, true or false. "
               "Without one, a pod is evicted only if some node has room. auto looks for Karpenter "
               "and the cluster autoscaler")
          .one_of({"auto", "true", "false"});
    }
    add_duration(
        flags, "unschedulable-timeout", rules.unschedulable_timeout, 0s,
        "Go back to the previous size if a pod with the new size is unschedulable for this long");
    flags.add("use-admission-controller-status", settings_.needs_webhook_lease,
              "Evict only while a webhook keeps renewing its Lease");
    flags.add("probe-webhook", settings_.checks_webhook,
              "Every interval and before evicting, check with a dry run that the API server "
              "reaches the webhook");
  }

  Result<> apply(const flags::FlagSet& flags, const Host&, Options& options) override {
    // `--use-admission-controller-status=false` means that there is no webhook to check either.
    if (!flags.was_set("probe-webhook")) settings_.checks_webhook = settings_.needs_webhook_lease;
    settings_.scales_resizes_with_nodes = is_all_in_one_ && !flags.was_set("eviction-rate-limit");
    if (nodes_on_demand_ != "auto") {
      settings_.rules.nodes_on_demand =
          nodes_on_demand_ == "true" ? sizing::NodesOnDemand::yes : sizing::NodesOnDemand::no;
    }
    settings_.rules.longest_retry = std::min<Duration>(settings_.interval, 1min);
    options.settings.updater = settings_;
    return {};
  }

 private:
  bool is_all_in_one_;
  UpdaterSettings settings_;
  std::string nodes_on_demand_ = "auto";
};

}  // namespace

FlagGroupPtr declare_updater_flags(flags::FlagSet& flags, const Command& command) {
  return std::make_unique<UpdaterFlags>(flags, command);
}

}  // namespace plumb
