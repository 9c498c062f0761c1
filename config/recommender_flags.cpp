#include "config/flag_groups.hpp"
#include "sizing/base/amounts.hpp"
#include "sizing/settings/estimator_choice.hpp"

namespace plumb {
namespace {

class RecommenderFlags final : public FlagGroup {
 public:
  RecommenderFlags(flags::FlagSet& flags, const Command& command) {
    flags.group("Recommender");
    flags.add("recommender-name", name_, "Handle the VPAs that name this recommender");
    flags.add("recommender-interval", settings_.interval, "Time between reads of usage")
        .at_least(10ms)
        .at_most(longest_flag_duration);
    flags
        .add("update-worker-count", writes_in_flight_,
             "Writes of status, and of checkpoints, in flight at once")
        .at_least(1);
    flags.add("memory-saver", settings_.memory_saver,
              "Keep no usage of workloads that have no VPA");
    flags.add("use-external-metrics", uses_external_, "Read usage from external.metrics.k8s.io");
    for (const auto resource : all_resources) {
      flags.add(fmt::format("external-metrics-{}-metric", name_of(resource)), external_[resource],
                fmt::format("The external metric for {}", name_of(resource)));
    }
    flags.add("container-name-label", settings_.container_label,
              "The label that names the container, in external metrics and in Prometheus");
    flags.group("Estimation");
    flags
        .add("estimator", estimator_,
             "For VPAs without the annotation plumb.vpa/estimator: histogram or adaptive")
        .one_of({"histogram", "adaptive"});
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
      options.mistakes.push_back(
          {"--external-metrics-cpu-metric and --external-metrics-memory-metric need "
           "--use-external-metrics",
           "they are ignored"});
    }
    // As upstream has it, a step of zero rounds nothing.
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
               fmt::format("The percentile of {} usage behind the {}", name, figure))
          .at_least(0)
          .at_most(1);
    };
    percentile("target", rules.target_percentile[resource], "target");
    percentile("recommendation-lower-bound", rules.lower_percentile[resource], "lower bound");
    percentile("recommendation-upper-bound", rules.upper_percentile[resource], "upper bound");
    flags
        .add(fmt::format("confidence-interval-{}", name), rules.confidence_interval[resource],
             fmt::format("The history at which the upper bound of {} is twice its estimate", name))
        .above(0s);
    flags
        .add(fmt::format("{}-histogram-decay-half-life", name), rules.history.half_life[resource],
             fmt::format("The age at which a sample of {} counts half", name))
        .at_least(1ms)
        .at_most(longest_flag_duration);
    flags
        .add(fmt::format("container-recommendation-max-allowed-{}", name),
             rules.max_allowed[resource],
             fmt::format("The most {} for a container whose policy has no maxAllowed", name))
        .at_least(kube::Quantity{});
  }

  void declare_memory_history(flags::FlagSet& flags) {
    auto& history = settings_.rules.history;
    flags
        .add("memory-aggregation-interval", history.memory_window,
             "Memory counts by its peak in each window of this length")
        .at_least(1s)
        .at_most(longest_flag_duration);
    flags
        .add("memory-aggregation-interval-count", history.windows_kept,
             "Windows after which a container that no pod has is forgotten")
        .at_least(1);
    flags
        .add("oom-bump-up-ratio", history.oom_bump_ratio,
             "An OOM kill counts as this many times the memory used")
        .at_least(1);
    flags.add("oom-min-bump-up-bytes", history.oom_min_bump_bytes, "And as at least this much more")
        .at_least(0);
  }

  void declare_finishing(flags::FlagSet& flags) {
    auto& rules = settings_.rules;
    flags.add("recommendation-margin-fraction", rules.margin, "Headroom added to each percentile")
        .at_least(0);
    flags
        .add("pod-recommendation-min-cpu-millicores", rules.pod_min_millicores,
             "The least CPU for a pod")
        .at_least(0);
    flags
        .add("pod-recommendation-min-memory-mb", rules.pod_min_mebibytes,
             "The least memory for a pod, in MiB")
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

  /// What changes upstream's numbers is on by default only where Plumb has all the roles.
  void declare_safeguards(flags::FlagSet& flags, const Command& command) {
    auto& rules = settings_.rules;
    rules.caps_to_nodes = command.is_all_in_one();
    rules.history.young_pods_only_raise = command.is_all_in_one();
    if (command.is_all_in_one()) rules.oom_floor_lasts = 24h * 8;
    flags.group("Safeguards");
    flags
        .add("oom-floor-duration", rules.oom_floor_lasts,
             "For this long after an OOM kill, the memory target is at least the bumped size. 0 is "
             "no floor")
        .at_least(0s)
        .at_most(longest_flag_duration);
    flags.add_custom("largest-node", "SIZE", rules.caps_to_nodes ? "auto" : "off",
                     "Cap a pod's sum to the largest node that it may use: auto, off, or a larger "
                     "node that could be added, such as cpu=64,memory=256Gi",
                     [this](std::string_view text) { return read_largest_node(text); });
    flags.add(
        "yield-to-hpa", rules.yields_to_hpa,
        "Recommend nothing for a resource on whose utilisation an HPA scales the same workload");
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
