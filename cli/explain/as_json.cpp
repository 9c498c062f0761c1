#include <nlohmann/json.hpp>

#include "cli/common/change_output.hpp"
#include "cli/explain/explanation.hpp"
#include "kube/api/encode.hpp"
#include "kube/base/yaml.hpp"
#include "sizing/base/amounts.hpp"
#include "sizing/history/histogram.hpp"
#include "sizing/settings/proportional_rule_text.hpp"

namespace plumb::cli::explain {
namespace {

using Document = nlohmann::ordered_json;

template <class Range, class Convert>
Document array_of(const Range& range, const Convert& convert) {
  auto array = Document::array();
  for (const auto& item : range) array.push_back(convert(item));
  return array;
}

Document figures_of(const kube::ContainerRecommendation& entry) {
  if (entry.container.empty()) return nullptr;
  return {{"target", quantities_in(entry.target)},
          {"lowerBound", quantities_in(entry.lower_bound)},
          {"upperBound", quantities_in(entry.upper_bound)},
          {"uncappedTarget", quantities_in(entry.uncapped_target)}};
}

Document usage_of(const ContainerExplanation& container, Resource resource) {
  double total = 0;
  for (const auto& bucket : container.usage[resource]) total += bucket.weight;
  const auto start = [&](std::size_t bucket) {
    bucket = std::min(bucket, kube::histogram_buckets - 1);
    return kube::quantity_of(resource, sizing::bucket_start(resource, bucket)).str();
  };
  return array_of(container.usage[resource], [&](const kube::SavedHistogram::Bucket& bucket) {
    return Document{{"from", start(bucket.index)},
                    {"to", start(bucket.index + 1)},
                    {"share", bucket.weight / total}};
  });
}

Document history_in(const ContainerExplanation& container) {
  if (!container.absence.empty()) return {{"absent", container.absence}};
  const auto& saved = container.checkpoint->history;
  return {{"checkpoint", container.checkpoint->meta.key.name.view()},
          {"savedAt", kube::time_or_null(saved.saved_at)},
          {"samples", saved.sample_count},
          {"firstSample", kube::time_or_null(saved.first_sample)},
          {"lastSample", kube::time_or_null(saved.last_sample)},
          {"cpu", usage_of(container, Resource::cpu)},
          {"memory", usage_of(container, Resource::memory)}};
}

Document step_entry(const sizing::DerivationStep& step) {
  return {{"resource", name_of(step.resource)},
          {"kind", step.kind},
          {"detail", step.detail},
          {"target",
           text_or_null(step.target ? kube::quantity_of(step.resource, *step.target).str() : "")}};
}

Document container_entry(const ContainerExplanation& container) {
  return {{"name", container.name.view()},
          {"status", figures_of(container.stated)},
          {"workedOut", figures_of(container.worked_out)},
          {"steps", array_of(container.steps, step_entry)},
          {"history", history_in(container)}};
}

Document size_entry(const PodExplanation::Size& size) {
  auto notes = Document::array();
  for (const auto resource : all_resources) {
    for (const auto note : sizing::all_size_notes) {
      if (size.notes.has(resource, note)) notes.push_back(sizing::describe(resource, note));
    }
  }
  return {{"name", size.container.view()},
          {"current", json_of(size.current)},
          {"wanted", json_of(size.wanted)},
          {"notes", notes}};
}

Document pod_entry(const PodExplanation& pod) {
  constexpr std::array<std::string_view, 5> names{"held", "evict", "resize", "later", "nothing"};
  return {{"name", pod.name.view()},
          {"next", names.at(static_cast<std::size_t>(pod.next))},
          {"why", pod.why},
          {"at", kube::time_or_null(pod.at)},
          {"containers", array_of(pod.sizes, size_entry)}};
}

Document hold_entry(const HoldExplanation& hold) {
  constexpr std::array<std::string_view, 3> sources{"plan", "status", "event"};
  return {{"reason", hold.reason},
          {"object", text_or_null(hold.object)},
          {"cause", hold.cause},
          {"remedy", hold.remedy},
          {"source", sources.at(static_cast<std::size_t>(hold.source))},
          {"reportedAt", kube::time_or_null(hold.reported_at)},
          {"pods", array_of(hold.pods, std::mem_fn(&Name::view))}};
}

Document with_period(Document entry, std::optional<Time> until, const kube::CommandRecord& asked) {
  entry["until"] = text_or_null(until ? kube::format_time(*until) : "");
  entry["by"] = text_or_null(asked.by.view());
  entry["at"] = text_or_null(asked.at == Time{} ? "" : kube::format_time(asked.at));
  entry["reason"] = text_or_null(asked.reason.view());
  return entry;
}

Document pause_entry(const kube::Pause& pause) {
  constexpr std::array scopes{"vpa", "namespace", "cluster", "vpa"};
  return with_period({{"scope", scopes.at(static_cast<std::size_t>(pause.cause))}}, pause.until,
                     pause.asked);
}

Document pin_entry(const kube::Pin& pin) {
  return with_period({{"size", json_of(pin.sizes())}}, pin.until, pin.asked);
}

Document trouble_entry(const kube::Trouble& trouble) {
  return {{"podSeconds", trouble.pod_time / 1s},
          {"restarts", trouble.restarts},
          {"notReadySeconds", trouble.unready / 1s},
          {"cpuReadings", trouble.readings},
          {"cpuReadingsAtLimit", trouble.pinned}};
}

Document trial_entry(const TrialExplanation& explained) {
  const auto& [trial, pods] = explained;
  return {{"size", json_of(trial.size)},
          {"began", kube::format_time(trial.began)},
          {"places", trial.places},
          {"pods", array_of(pods, std::mem_fn(&Name::view))},
          {"passedSeconds", trial.passed / 1s},
          {"durationSeconds", trial.lasts / 1s},
          {"trialPods", trouble_entry(trial.tried)},
          {"otherPods", trouble_entry(trial.control)}};
}

Document settled_entry(const kube::SettledUse& use) {
  const auto count = [&](Unit unit) {
    return use.size[unit] ? Document(*use.size[unit]) : nullptr;
  };
  const auto used = [&](Resource resource) {
    const auto amount = use.used[resource];
    return text_or_null(amount.value > 0 ? kube::quantity_of(resource, amount).str() : "");
  };
  return {{"nodes", count(Unit::node)},
          {"pods", count(Unit::pod)},
          {"cpu", used(Resource::cpu)},
          {"memory", used(Resource::memory)}};
}

Document basis_entry(const RuleBasis& basis) {
  const auto range = [](const sizing::SizeRange& of) {
    return of.sizes > 0 ? Document{{"from", of.smallest}, {"to", of.largest}} : Document();
  };
  const auto& leak = basis.leak_per_hour;
  return {
      {"name", basis.container.view()},
      {"nodes", range(basis.nodes)},
      {"pods", range(basis.pods)},
      {"usage", array_of(basis.entries, settled_entry)},
      {"leakPerHour", text_or_null(leak ? kube::quantity_of(Resource::memory, *leak).str() : "")},
      {"summary", fmt::to_string(fmt::join(basis.sentences, " "))}};
}

Document suggested_rule_in(const std::optional<RuleSuggestion>& suggestion) {
  if (!suggestion || suggestion->rules.empty()) return nullptr;
  return Document::parse(kube::yaml_to_json(print_rules(suggestion->rules)).value());
}

Document basis_in(const std::optional<RuleSuggestion>& suggestion) {
  if (!suggestion) return nullptr;
  return {{"source", suggestion->is_from_prometheus ? "prometheus" : "checkpoint"},
          {"containers", array_of(suggestion->containers, basis_entry)}};
}

Document setting_entry(const SettingExplanation& setting) {
  constexpr std::array<std::string_view, 4> sources{"policy", "workload", "vpa", "default"};
  return {{"name", setting.name},
          {"value", setting.value},
          {"source", sources.at(static_cast<std::size_t>(setting.source))},
          {"valid", !setting.is_invalid}};
}

Document note_entry(const Note& note) { return {{"kind", note.kind}, {"text", note.text}}; }

Document event_entry(const VpaEvent& event) {
  return {{"at", kube::format_time(event.at)},
          {"type", event.is_warning ? "Warning" : "Normal"},
          {"reason", event.reason},
          {"message", event.message}};
}

}  // namespace

nlohmann::ordered_json as_json(const Explanation& explanation) {
  const auto& vpa = *explanation.vpa;
  return {{"namespace", vpa.meta.key.ns.view()},
          {"name", vpa.meta.key.name.view()},
          {"target", text_or_null(vpa.spec.target ? fmt::format("{}", *vpa.spec.target) : "")},
          {"mode", name_of(vpa.spec.mode())},
          {"policy", text_or_null(explanation.policy)},
          {"settings", array_of(explanation.settings, setting_entry)},
          {"containers", array_of(explanation.containers, container_entry)},
          {"pods", array_of(explanation.pods, pod_entry)},
          {"holds", array_of(explanation.holds, hold_entry)},
          {"provenSize", json_of(explanation.proven)},
          {"trial", explanation.trial ? trial_entry(*explanation.trial) : Document()},
          {"pauses", array_of(explanation.pauses, pause_entry)},
          {"pin", explanation.pin ? pin_entry(*explanation.pin) : Document()},
          {"lastChange", explanation.last_change ? json_of(*explanation.last_change) : Document()},
          {"hpaChange", explanation.hpa_change ? json_of(*explanation.hpa_change) : Document()},
          {"suggestedRule", suggested_rule_in(explanation.suggestion)},
          {"suggestedRuleBasis", basis_in(explanation.suggestion)},
          {"notes", array_of(explanation.notes, note_entry)},
          {"events", array_of(explanation.events, event_entry)},
          {"complete", is_complete_despite(explanation.gaps)},
          {"gaps", json_of(explanation.gaps)}};
}

}  // namespace plumb::cli::explain
