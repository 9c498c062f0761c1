#include "sizing/recommender/hpa_conditions.hpp"

#include <set>

#include "kube/base/readable.hpp"
#include "sizing/base/conditions.hpp"
#include "sizing/estimators/post_processor.hpp"
#include "sizing/hpa/hpa_rule.hpp"

namespace plumb::sizing {
namespace {

/// Keeps a message short, whatever the number of HPAs, metrics and containers.
std::string joined(std::vector<std::string> parts, std::string_view separator) {
  constexpr std::size_t most = 8;
  if (const auto all = parts.size(); all > most) {
    parts.resize(most);
    parts.push_back(fmt::format("and {} more", all - most));
  }
  return fmt::to_string(fmt::join(parts, separator));
}

std::string_view word_for(Resource resource) {
  return resource == Resource::cpu ? "CPU" : "memory";
}

std::string what_it_scales_on(const kube::HpaMetric& metric) {
  const auto where =
      metric.container.empty() ? "" : fmt::format(" in container {}", metric.container);
  if (metric.is_utilization()) {
    return fmt::format("{}% {} utilization{}", metric.utilization_percent,
                       word_for(metric.resource), where);
  }
  return fmt::format("an average of {} of {}{}",
                     kube::readable(metric.resource, metric.average_value),
                     word_for(metric.resource), where);
}

bool is_controlled(const kube::HpaMetric& metric, const VpaView& view) {
  const auto* const pod = view.newest_pod();
  const auto& spec = view.vpa->spec;
  return !pod || std::ranges::any_of(containers_counted_by(metric, *pod), [&](const auto* one) {
    const auto& policy = spec.policy_for(one->name);
    return spec.sizes(*one) && !policy.off && policy.controlled[metric.resource];
  });
}

/// `app: cpu 200m, proxy: cpu 50m`
std::string amounts_of(const kube::HpaMetric& metric, std::span<const HpaSize> sizes) {
  std::vector<std::string> each;
  for (const auto& size : sizes) {
    const auto amount = size.requests[metric.resource];
    if (amount.value > 0 && metric.counts(size.container))
      each.push_back(fmt::format("{}: {} {}", size.container, name_of(metric.resource),
                                 kube::readable(metric.resource, amount)));
  }
  return joined(std::move(each), ", ");
}

std::string words_for_cpu(const kube::HpaMetric& metric, const VpaView& view,
                          std::span<const HpaSize> sizes) {
  const auto amounts = amounts_of(metric, sizes);
  auto words = amounts.empty()
                   ? "CPU is left alone until it can be sized from the demand of all pods"
                   : fmt::format("CPU is sized from the demand of all pods ({})", amounts);
  if (std::ranges::any_of(sizes, &HpaSize::is_learning)) {
    words += fmt::format(", and is not lowered before that has been watched for {}",
                         kube::readable(view.settings->decreases.min_history));
  }
  if (view.vpa->spec.has_boost()) words += ", and a startup boost ends when the pod is Ready";
  return words;
}

std::string consequence_of(const JudgedMetric& judged, const VpaView& view,
                           std::span<const HpaSize> sizes) {
  const auto& metric = *judged.metric;
  if (const auto* const pod = view.newest_pod(); pod && containers_counted_by(metric, *pod).empty())
    return "but the pods have no such container, so they are sized as usual";
  if (!is_controlled(metric, view)) return "which this VPA does not control";
  switch (judged.rule) {
    case HpaCase::no_cpu_request:
      return fmt::format(
          "which cannot work, because container {} has no CPU request. CPU is left alone until "
          "you add a request",
          judged.container);
    case HpaCase::different_pods:
      return fmt::format(
          "but not the same pods as this VPA has, so CPU is left alone. To size it, let the VPA "
          "target {}",
          judged.hpa->spec.target);
    case HpaCase::memory_utilization: {
      const auto raised = amounts_of(metric, sizes);
      return fmt::format(
          "so the memory request is left alone, except after an OOM kill{}",
          raised.empty() ? ""
                         : fmt::format(" or where pods have outgrown the template ({})", raised));
    }
    case HpaCase::cpu_utilization:
      return "so " + words_for_cpu(metric, view, sizes);
    case HpaCase::average_value:
      return fmt::format("so {} is sized as usual, and its limit is not lowered below {}",
                         word_for(metric.resource),
                         kube::readable(metric.resource, limit_to_reach(metric)));
    case HpaCase::other_metric:
      break;
  }
  return "which does not depend on a container's request, so pods are sized as usual";
}

std::string sentence_for(const JudgedMetric& judged, const VpaView& view,
                         std::span<const HpaSize> sizes) {
  const auto& [meta, spec] = *judged.hpa;
  const auto who = fmt::format(
      "the HorizontalPodAutoscaler {}{}", meta.key.name,
      spec.scaled_object.empty() ? "" : fmt::format(" of the ScaledObject {}", spec.scaled_object));
  if (!judged.metric) return who + " scales on other metrics, so pods are sized as usual";
  return fmt::format("{} scales on {}, {}", who, what_it_scales_on(*judged.metric),
                     consequence_of(judged, view, sizes));
}

/// The resources that both autoscalers act on.
std::set<std::string_view> share_with(const kube::Hpa& hpa, kube::Recommendation& recommendation,
                                      const VpaView& view, Derivation* derivation) {
  const bool yields = view.settings->hpa_mode == HpaMode::yield;
  std::set<std::string_view> shared;
  for (const auto& metric : hpa.spec.metrics) {
    for (auto& entry : recommendation) {
      if (!metric.is_utilization() || !metric.counts(entry.container) ||
          !view.vpa->spec.policy_for(entry.container).controlled[metric.resource]) {
        continue;
      }
      shared.insert(name_of(metric.resource));
      if (yields) remove_resource(entry, metric.resource);
      if (const StepRecorder recorder{derivation, entry.container, metric.resource}) {
        recorder.add(
            yields ? "leftToHpa" : "hpaConflict",
            fmt::format("the HorizontalPodAutoscaler {} scales on this, so {}", hpa.meta.key.name,
                        yields ? "nothing is recommended" : "it conflicts with the VPA"));
      }
    }
  }
  return shared;
}

}  // namespace

kube::Condition sized_for_hpa(const VpaView& view, std::span<const HpaSize> sizes) {
  constexpr auto reasons =
      std::to_array<std::string_view>({"NoCpuRequest", "DifferentPods", "MemoryUtilization",
                                       "CpuUtilization", "AverageValue", "OtherMetrics"});
  auto judged = judge_metrics(view);
  std::ranges::stable_sort(judged, {}, &JudgedMetric::rule);
  std::vector<std::string> sentences;
  sentences.reserve(judged.size());
  for (const auto& one : judged) sentences.push_back(sentence_for(one, view, sizes));
  auto message = joined(std::move(sentences), "; ");
  if (view.vpa->spec.mode() == kube::UpdateMode::off) message += ". In mode Off, no pod is changed";
  return condition("SizedForHpa", true, reasons.at(static_cast<std::size_t>(judged.front().rule)),
                   message, sizes.empty() ? Name{} : encode_hpa_sizes(sizes));
}

std::optional<kube::Condition> yield_or_conflict(kube::Recommendation& recommendation,
                                                 const VpaView& view, Derivation* derivation) {
  const auto mode = view.settings->hpa_mode;
  if (mode == HpaMode::fit || view.vpa->spec.mode() == kube::UpdateMode::off) return std::nullopt;
  std::vector<std::string> conflicts;
  for (const auto& [hpa, scales_same_pods] : view.hpas) {
    const auto shared = share_with(*hpa, recommendation, view, derivation);
    if (shared.empty()) continue;
    conflicts.push_back(
        fmt::format("the HorizontalPodAutoscaler {} scales on the utilization of {}",
                    hpa->meta.key.name, fmt::join(shared, " and ")));
  }
  if (conflicts.empty()) return std::nullopt;
  const bool yields = mode == HpaMode::yield;
  return condition("HpaConflict", true, yields ? "LeftToHpa" : "SameResource",
                   fmt::format("{}, {}", joined(std::move(conflicts), ", and "),
                               yields ? "so the VPA makes no recommendation for that"
                                      : "so it conflicts with the VPA. Set the annotation "
                                        "plumb.vpa/hpa to Fit or Yield"));
}

}  // namespace plumb::sizing
