#include "cli/export/selection.hpp"

#include "cli/export/exported_size.hpp"

namespace plumb::cli::exporting {
namespace {

using TargetKey = std::pair<Name, kube::ObjectRef>;

TargetKey target_of(const sizing::VpaView& view) {
  return {view.key().ns,
          view.vpa->spec.target.value_or(kube::ObjectRef{{}, Name{"VPA"}, view.key().name})};
}

/// Of several VPAs on one target, the one that sizes its pods is used.
std::map<TargetKey, const Subject*> subjects_by_target(const Fleet& fleet) {
  const auto rank = [](const Subject& subject) {
    const auto& view = *subject.view;
    return std::tuple{view.outranked_by.empty(), view.vpa->spec.mode() != kube::UpdateMode::off,
                      view.older_vpa.empty()};
  };
  std::map<TargetKey, const Subject*> subjects;
  for (const auto& subject : fleet.subjects) {
    auto& best = subjects[target_of(*subject.view)];
    if (!best || rank(subject) > rank(*best)) best = &subject;
  }
  return subjects;
}

Result<std::set<TargetKey>> named_targets(const Fleet& fleet, const LiveObjects& live,
                                          const Selection& selection) {
  std::vector<kube::ObjectRef> known;
  known.reserve(live.templates.size());
  for (const auto& [key, one] : live.templates) known.push_back(key.second);
  std::set<TargetKey> targets;
  for (const auto& name : selection.names) {
    const auto view = find_vpa(name, selection.ns, fleet.snapshot.inventory, known);
    if (!view) return fail(view.error());
    const auto target = target_of(**view);
    for (const auto& one : fleet.uncovered) {
      if (one.workload == target.second)
        return fail("{} has no size to export ({})", one.workload, one.reason);
    }
    targets.insert(target);
  }
  return targets;
}

void add_hpa_edits(Workload& workload, Time now, Outcome& outcome) {
  const auto change = suggest_hpa_change(*workload.view, now);
  if (!change) return;
  for (const auto& edit : change->edits) {
    if (edit.hpa->spec.scaled_object.empty()) {
      workload.hpa_edits.push_back(edit);
    } else {
      outcome.refuse(fmt::format("{} {}", kube::kinds::hpa.name, edit.hpa->meta.key),
                     "KEDA writes it; " + edit.instruction());
    }
  }
}

bool names_a_kind(const std::string& word) {
  const auto arg = ResourceArg::parse(std::array{word, word});
  const auto is_it = [&](const kube::Kind* kind) { return kind->name == arg->kind; };
  return arg && (arg->kind.empty() || is_it(&kube::kinds::pod) ||
                 std::ranges::any_of(kube::kinds::workloads, is_it));
}

}  // namespace

Result<std::vector<ResourceArg>> parse_names(std::span<const std::string> words) {
  std::vector<std::string> kind;
  if (words.size() > 1 && names_a_kind(words.front())) kind.push_back(words.front());
  std::vector<ResourceArg> names;
  for (const auto& word : words.subspan(kind.size())) {
    auto name = ResourceArg::parse(kind + std::vector{word});
    if (!name) return fail(name.error());
    names.push_back(std::move(*name));
  }
  return names;
}

Result<std::vector<Workload>> select_workloads(const Fleet& fleet, const LiveObjects& live,
                                               const Selection& selection, Time now,
                                               Outcome& outcome) {
  const auto named = named_targets(fleet, live, selection);
  if (!named) return fail(named.error());
  std::vector<Workload> workloads;
  for (const auto& [target, subject] : subjects_by_target(fleet)) {
    if (!named->empty() && !named->contains(target)) continue;
    if (selection.is_proven_only && is_untried(*subject) && named->empty()) continue;
    auto workload = workload_of(*subject, live, now);
    if (selection.is_proven_only && is_untried(*subject)) workload = fail("its VPA is in mode Off");
    if (!workload) {
      (named->empty() ? outcome.notes : outcome.refusals)
          .push_back(fmt::format("{} {}/{} is left out: {}", target.second.kind, target.first,
                                 target.second.name, workload.error().message));
      continue;
    }
    if (workload->is_pinned)
      outcome.notes.push_back(workload->title() + " is pinned, so its size is that of the pin");
    if (selection.with_hpas) add_hpa_edits(*workload, now, outcome);
    workloads.push_back(std::move(*workload));
  }
  return workloads;
}

}  // namespace plumb::cli::exporting
