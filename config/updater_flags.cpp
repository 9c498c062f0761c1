#include "config/flag_groups.hpp"

namespace plumb {
namespace {

class UpdaterFlags final : public FlagGroup {
 public:
  UpdaterFlags(flags::FlagSet& flags, const Command& command) {
    if (command.is_all_in_one()) {
      settings_.actions_per_second = 0.5;
      settings_.burst = 10;
      settings_.resizes_need_webhook_lease = false;
      settings_.rules.minimum_holds_all_resizes = false;
      settings_.rules.quick_oom_threshold = longest_flag_duration;
    } else {
      settings_.rules.nodes_on_demand = sizing::NodesOnDemand::unknown;
    }
    settings_.checks_webhook = true;
    auto& rules = settings_.rules;
    const auto span = [&](std::string_view name, Duration& value, std::string_view help) {
      flags.add(name, value, help).at_least(0s).at_most(longest_flag_duration);
    };
    flags.group("Updater");
    flags
        .add("updater-interval", settings_.interval,
             "Time between checks of VPAs that have not changed")
        .at_least(10ms)
        .at_most(longest_flag_duration);
    flags
        .add("min-replicas", rules.min_replicas,
             "Disrupt no pod of a smaller group, unless its VPA says otherwise")
        .at_least(0);
    flags
        .add("eviction-tolerance", rules.tolerance,
             "The part of a group that may be unavailable. One pod always may")
        .at_least(0)
        .at_most(1);
    flags.add("eviction-rate-limit", settings_.actions_per_second,
              "Evictions a second, and as many resizes. 0 or less is no limit");
    flags.add("eviction-rate-burst", settings_.burst, "How many may exceed that rate at once")
        .at_least(1);
    flags
        .add("pod-update-threshold", rules.update_threshold,
             "The least relative change for a pod within its bounds")
        .at_least(0);
    span("in-recommendation-bounds-eviction-lifetime-threshold", rules.lifetime_threshold,
         "The least age for a pod within its bounds");
    span("evict-after-oom-threshold", rules.quick_oom_threshold,
         "Update a pod at once if a container is OOM-killed sooner than this after its start");
    flags.add("in-place-skip-disruption-budget", rules.resizes_skip_budget,
              "Resizes that restart nothing ignore the tolerance and the minimum");
    span("in-place-deferred-timeout", rules.deferred_timeout,
         "Evict instead if a resize is deferred for this long");
    span("in-place-progress-timeout", rules.in_progress_timeout,
         "Evict instead if a resize is in progress for this long");
    if (command.is_all_in_one()) {
      flags
          .add("nodes-on-demand", nodes_on_demand_,
               "Whether Pending pods get new nodes. If not, a pod is evicted only if some node has "
               "room. auto looks for Karpenter and the cluster autoscaler")
          .one_of({"auto", "true", "false"});
    }
    span("unschedulable-timeout", rules.unschedulable_timeout,
         "Go back to the previous size if a pod at the new one finds no node for this long");
    flags.add("use-admission-controller-status", settings_.needs_webhook_lease,
              "Evict nothing unless a webhook has renewed its Lease recently");
    flags.add(
        "probe-webhook", settings_.checks_webhook,
        "Evict nothing unless a dry run has just gone through the API server and the webhook");
  }

  Result<> apply(const flags::FlagSet& flags, const Host&, Options& options) override {
    // Whoever has told upstream to do without a webhook means the probe as well.
    if (!flags.was_set("probe-webhook")) settings_.checks_webhook = settings_.needs_webhook_lease;
    if (nodes_on_demand_ != "auto") {
      settings_.rules.nodes_on_demand =
          nodes_on_demand_ == "true" ? sizing::NodesOnDemand::yes : sizing::NodesOnDemand::no;
    }
    settings_.rules.longest_retry = std::min<Duration>(settings_.interval, 1min);
    options.settings.updater = settings_;
    return {};
  }

 private:
  UpdaterSettings settings_;
  std::string nodes_on_demand_ = "auto";
};

}  // namespace

FlagGroupPtr declare_updater_flags(flags::FlagSet& flags, const Command& command) {
  return std::make_unique<UpdaterFlags>(flags, command);
}

}  // namespace plumb
