#include "cli/common/hpa_change.hpp"

#include <nlohmann/json.hpp>

#include "cli/common/human.hpp"
#include "sizing/base/amounts.hpp"
#include "sizing/decrease/templates.hpp"
#include "sizing/hpa/hpa_rule.hpp"
#include "sizing/pod/boost.hpp"
#include "sizing/recommender/hpa_metrics.hpp"
#include "sizing/update/pod_sizer.hpp"

namespace plumb::cli {
namespace {

Amount cpu_request_of(const kube::Container& container) {
  return std::min(kube::amount_in(container.spec.requests, Resource::cpu),
                  sizing::largest_machine.cpu);
}

Amount cpu_request_of(const kube::Pod& pod) {
  Amount sum;
  for (const auto& container : pod.containers) {
    if (container.role != kube::ContainerRole::init) sum.value += cpu_request_of(container).value;
  }
  return std::min(sum, sizing::largest_machine.cpu);
}

/// The threshold at which the metric scales today. Nothing if the workload is idle or needs larger
/// pods, because Plumb then changes the request, and with it the threshold.
std::optional<Amount> threshold_if_busy(const sizing::JudgedMetric& judged, const kube::Pod& pod,
                                        std::int64_t pods, const sizing::VpaView& view) {
  const auto sizes = sizing::stated_hpa_sizes(view);
  Amount requested;
  Amount in_template;
  Amount fitted;
  for (const auto* const container : sizing::containers_counted_by(*judged.metric, pod)) {
    const auto own = cpu_request_of(*container);
    const auto for_hpa = sizing::size_for(sizes, container->name).requests.cpu;
    requested = sizing::plus(requested, own);
    fitted = sizing::plus(fitted, for_hpa.value > 0 ? for_hpa : own);
    in_template = sizing::plus(in_template,
                               std::min(sizing::next_request(pod, *container, Resource::cpu, view),
                                        sizing::largest_machine.cpu));
  }
  const bool is_busy = sizes.empty() ? pods > judged.hpa->spec.min_replicas
                                     : !sizing::is_large_decrease(in_template, fitted);
  if (!is_busy || sizing::is_large_decrease(std::max(in_template, fitted), requested))
    return std::nullopt;
  return std::min(Amount{requested.value * judged.metric->utilization_percent / 100},
                  sizing::largest_estimate);
}

sizing::VpaView after_edits(sizing::VpaView view, std::span<const HpaChange::Edit> edits) {
  for (auto& scaling : view.hpas) {
    auto edited = *scaling.hpa;
    for (const auto& [hpa, metric, average_value] : edits) {
      if (hpa != scaling.hpa) continue;
      auto& changed =
          *std::ranges::find(edited.spec.metrics, metric.index, &kube::HpaMetric::index);
      changed.utilization_percent = 0;
      changed.average_value = average_value;
    }
    scaling.hpa = std::make_shared<const kube::Hpa>(std::move(edited));
  }
  return view;
}

nlohmann::ordered_json edit_entry(const HpaChange::Edit& edit) {
  const auto& [meta, spec] = *edit.hpa;
  const bool is_keda = !spec.scaled_object.empty();
  nlohmann::ordered_json entry{{"kind", is_keda ? "ScaledObject" : kube::kinds::hpa.name},
                               {"name", is_keda ? spec.scaled_object.view() : meta.key.name.view()},
                               {"averageValue", edit.value()}};
  if (!edit.metric.container.empty()) entry["container"] = edit.metric.container.view();
  if (is_keda) return entry;
  entry["patch"][0] = {
      {"op", "replace"},
      {"path", fmt::format("/spec/metrics/{}/{}/target", edit.metric.index, edit.source_field())},
      {"value", {{"type", "AverageValue"}, {"averageValue", edit.value()}}}};
  return entry;
}

}  // namespace

std::string HpaChange::Edit::source_field() const {
  return metric.container.empty() ? "resource" : "containerResource";
}

std::string HpaChange::Edit::value() const { return fmt::format("{}m", average_value.value); }

/// KEDA would undo a change to its HPA.
std::string HpaChange::Edit::instruction() const {
  const auto& [meta, spec] = *hpa;
  if (spec.scaled_object.empty()) {
    return fmt::format(
        "in the HorizontalPodAutoscaler {}, set spec.metrics[{}].{}.target to {{type: "
        "AverageValue, averageValue: {}}}",
        meta.key.name, metric.index, source_field(), value());
  }
  const auto& container = metric.container;
  return fmt::format(
      R"(in the ScaledObject {}, give the cpu trigger{} metricType: AverageValue and )"
      R"(metadata.value: "{}")",
      spec.scaled_object, container.empty() ? "" : fmt::format(" of container {}", container),
      value());
}

std::string HpaChange::instruction() const {
  std::vector<std::string> each;
  std::ranges::transform(edits, std::back_inserter(each), &Edit::instruction);
  return fmt::to_string(fmt::join(each, ", and "));
}

std::optional<HpaChange> suggest_hpa_change(const sizing::VpaView& view, Time now) {
  if (!sizing::fits_to_hpas(view)) return std::nullopt;
  const kube::Pod* newest = nullptr;
  std::int64_t pods = 0;
  view.for_each_pod([&](const kube::Pod& pod) {
    if (!pod.is_live()) return;
    ++pods;
    if (!sizing::is_boosted(pod) && (!newest || pod.meta.created > newest->meta.created))
      newest = &pod;
  });
  if (!newest) return std::nullopt;

  HpaChange change;
  for (const auto& judged : sizing::judge_metrics(view)) {
    if (judged.rule != sizing::HpaCase::cpu_utilization) continue;
    const auto threshold = threshold_if_busy(judged, *newest, pods, view);
    if (threshold <= Amount{}) return std::nullopt;
    change.edits.push_back({judged.hpa, *judged.metric, *threshold});
  }
  if (change.edits.empty()) return std::nullopt;

  const auto edited = after_edits(view, change.edits);
  const auto size = sizing::PodSizer{edited, now}.size_of(*newest, {.skips_waiting = true});
  const auto resized = kube::after_changes(*newest, size.changes());
  view.for_each_pod([&](const kube::Pod& pod) {
    if (!pod.is_live()) return;
    change.requested.value += cpu_request_of(sizing::is_boosted(pod) ? *newest : pod).value;
  });
  const Amount left{pods * cpu_request_of(resized).value};
  change.freed.value = change.requested.value - left.value;
  return sizing::is_large_decrease(change.requested, left) ? std::optional{change} : std::nullopt;
}

std::string describe(const HpaChange& change) {
  return fmt::format("to free {} of the {} CPU that the pods request, with the same replicas: {}",
                     human(Resource::cpu, change.freed), human(Resource::cpu, change.requested),
                     change.instruction());
}

nlohmann::ordered_json json_of(const HpaChange& change) {
  nlohmann::ordered_json json{{"instruction", change.instruction()},
                              {"requestedMillicores", change.requested.value},
                              {"freedMillicores", change.freed.value}};
  for (const auto& edit : change.edits) json["edits"].push_back(edit_entry(edit));
  return json;
}

}  // namespace plumb::cli
