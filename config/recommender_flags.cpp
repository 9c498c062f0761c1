#include "config/flag_groups.hpp"
#include "sizing/base/amounts.hpp"
#include "sizing/settings/estimator_names.hpp"

namespace plumb {
namespace {

class RecommenderFlags final : public FlagGroup {
 public:
  RecommenderFlags(flags::FlagSet& flags, const Command& command) {
    flags.group("Recommender");
    flags.add("recommender-name", name_, "Handle the VPAs that name this recommender");
    add_duration(flags, "recommender-interval", settings_.interval, 10ms,
                 "Time between reads of usage");
    flags
        .add(
            "update-worker-count", writes_in_flight_,
            "Maximum number of concurrent writes, each of statuses, checkpoints and policies' VPAs")
        .at_least(1);
    flags.add("memory-saver", settings_.memory_saver,
              "Do not track the usage of workloads that have no VPA");
    flags.add("use-external-metrics", uses_external_, "Read usage from external.metrics.k8s.io");
    for (const auto resource : all_resources) {
      flags.add(fmt::format("external-metrics-{}-metric", name_of(resource)), external_[resource],
                fmt::format("The external metric for {}", name_of(resource)));
    }
    flags.add("container-name-label", settings_.container_label,
              "The label that names the container in external metrics. If it is given, also in "
              "Prometheus");
    flags.group("Estimation");
    flags
        .add("estimator", estimator_,
             fmt::format("The estimator for VPAs without the annotation plumb.vpa/estimator: {}",
                         fmt::join(sizing::estimator_names, " or ")))
        .one_of({sizing::estimator_names.begin(), sizing::estimator_names.end()});
    for (const auto resource : all_resources) declare_estimation(flags, resource);
    declare_memory_history(flags);
    declare_finishing(flags);
    declare_safeguards(flags, command);
  }

  Result<> apply(const flags::FlagSet& flags, const Host&, Options& options) override {
    if (name_.empty()) return fail("--recommender-name must not be empty");
    const bool names_a_metric = !external_.cpu.empty() || !external_.memory.empty();
    if (uses_external_ && !names_a_metric) {
      return fail(
          "--use-external-metrics needs --external-metrics-cpu-metric or "
          "--external-metrics-memory-metric");
    }
    if (uses_external_) {
      settings_.external_metrics = external_;
    } else if (names_a_metric && flags.was_set("use-external-metrics")) {
      options.notices.emplace_back(
          "the external metrics are not read with --use-external-metrics=false");
    } else if (names_a_metric) {
      options.usage_problems.push_back(
          {"--external-metrics-cpu-metric and --external-metrics-memory-metric need "
           "--use-external-metrics",
           "they are ignored"});
    }
    auto& longest_gap = settings_.rules.history.longest_sample_gap;
    longest_gap = std::max(longest_gap, 2 * settings_.interval);
    // As in upstream, a step of zero disables rounding.
    for (const auto resource : all_resources) {
      settings_.rules.round_up_to[resource] = {std::max<std::int64_t>(steps_[resource], 1)};
    }
    settings_.rules.estimator = sizing::estimator_named(estimator_).value();
    options.settings.scope.recommender = Name{name_};
    options.settings.writes_in_flight = writes_in_flight_;
    options.settings.recommender = settings_;
    return {};
  }

 private:
  void declare_estimation(flags::FlagSet& flags, Resource resource) {
    auto& rules = settings_.rules;
    const auto name = name_of(resource);
    const auto percentile = [&](std::string_view prefix, double& value, std::string_view figure) {
      flags
          .add(fmt::format("{}-{}-percentile", prefix, name), value,
               fmt::format("The percentile of {} usage that is used for the {}", name, figure))
          .at_least(0)
          .at_most(1);
    };
    percentile("target", rules.target_percentile[resource], "target");
    percentile("recommendation-lower-bound", rules.lower_percentile[resource], "lower bound");
    percentile("recommendation-upper-bound", rules.upper_percentile[resource], "upper bound");
    flags
        .add(fmt::format("confidence-interval-{}", name), rules.confidence_interval[resource],
             fmt::format("With this much history, the upper bound of {} is twice its estimate. The "
                         "bounds narrow as history grows",
                         name))
        .above(0s);
    add_duration(flags, fmt::format("{}-histogram-decay-half-life", name),
                 rules.history.half_life[resource], 1ms,
                 fmt::format("The age at which a {} sample has lost half of its weight", name));
    flags
        .add(fmt::format("container-recommendation-max-allowed-{}", name),
             rules.max_allowed[resource],
             fmt::format(
                 "The maximum {} recommendation for a container whose policy has no maxAllowed",
                 name))
        .at_least(kube::Quantity{});
  }

  void declare_memory_history(flags::FlagSet& flags) {
    auto& history = settings_.rules.history;
    add_duration(flags, "memory-aggregation-interval", history.memory_window, 1s,
                 "Plumb records the peak memory usage in each window of this length");
    flags
        .add("memory-aggregation-interval-count", history.windows_kept,
             "Number of windows after which Plumb drops the history of a container that is in no "
             "pod")
        .at_least(1);
    flags
        .add("oom-bump-up-ratio", history.oom_bump_ratio,
             "An OOM kill is recorded as a sample of this many times the memory in use")
        .at_least(1);
    flags
        .add("oom-min-bump-up-bytes", history.oom_min_bump_bytes,
             "The sample for an OOM kill is at least this many bytes above the memory in use")
        .at_least(0);
  }

  void declare_finishing(flags::FlagSet& flags) {
    auto& rules = settings_.rules;
    flags
        .add("recommendation-margin-fraction", rules.margin,
             "The fraction that is added to each percentile as a safety margin")
        .at_least(0);
    flags
        .add("pod-recommendation-min-cpu-millicores", rules.pod_min_millicores,
             "The minimum CPU recommendation for a pod, in millicores")
        .at_least(0);
    flags
        .add("pod-recommendation-min-memory-mb", rules.pod_min_mebibytes,
             "The minimum memory recommendation for a pod, in MiB")
        .at_least(0);
    flags.add("round-cpu-millicores", steps_.cpu, "Round CPU up to a multiple of this")
        .at_least(0)
        .at_most(sizing::largest_estimate.value);
    flags.add("round-memory-bytes", steps_.memory, "Round memory up to a multiple of this")
        .at_least(0)
        .at_most(sizing::largest_estimate.value);
    flags.add("humanize-memory", rules.humanize_memory,
              "Round memory up to a hundredth of its binary unit");
    flags.add("cpu-integer-post-processor-enabled", rules.whole_cpus_on_request,
              "Round CPU up to whole cores where a VPA's annotation asks for it");
  }

  /// Safeguards that change upstream's recommendations are on by default only in `plumb run`.
  void declare_safeguards(flags::FlagSet& flags, const Command& command) {
    auto& rules = settings_.rules;
    rules.caps_to_nodes = command.is_all_in_one();
    rules.history.young_pods_only_raise = command.is_all_in_one();
    if (command.is_all_in_one()) rules.oom_floor_lasts = 24h * 8;
    flags.group("Safeguards");
    add_duration(flags, "oom-floor-duration", rules.oom_floor_lasts, 0s,
                 "For this long after an OOM kill, the memory target stays at or above the sample "
                 "recorded for the kill. 0 disables the floor");
    flags.add_custom(
        "largest-node", "SIZE", rules.caps_to_nodes ? "auto" : "off",
        "Cap a pod's total recommendation to the largest node that it can run on: auto, off, or "
        "the size of a larger node that could be added, such as cpu=64,memory=256Gi",
        [this](std::string_view text) { return read_largest_node(text); });
    flags.add("yield-to-hpa", rules.yields_to_hpa,
              "Do not recommend a resource if an HPA scales the same workload on that resource's "
              "utilization. The annotation plumb.vpa/hpa overrides this for one VPA");
  }

  Result<> read_largest_node(std::string_view text) {
    auto& rules = settings_.rules;
    rules.caps_to_nodes = text != "off";
    rules.largest_node = {};
    if (text == "off" || text == "auto") return {};
    const auto invalid = [&] {
      return fail("{:?} is not auto, off, or a size such as cpu=64,memory=256Gi", text);
    };
    if (text.empty()) return invalid();
    for (const auto item : kube::split(text, ",")) {
      const auto sides = kube::split(item, "=");
      if (sides.size() != 2) return invalid();
      const auto resource = resource_named(kube::trim(sides[0]));
      const auto size = kube::Quantity::parse(kube::trim(sides[1]));
      if (!resource || !size || *size <= kube::Quantity{}) return invalid();
      rules.largest_node[*resource] = *size;
    }
    return {};
  }

  RecommenderSettings settings_;
  std::string name_{sizing::default_recommender};
  std::string estimator_{name_of(settings_.rules.estimator)};
  std::int64_t writes_in_flight_ = Settings{}.writes_in_flight;
  bool uses_external_ = false;
  PerResource<std::string> external_;
  PerResource<std::int64_t> steps_{1, 1};
};

}  // namespace

FlagGroupPtr declare_recommender_flags(flags::FlagSet& flags, const Command& command) {
  return std::make_unique<RecommenderFlags>(flags, command);
}

}  // namespace plumb
