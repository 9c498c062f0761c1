#include <algorithm>

#include "sizing/admission/admission.hpp"
#include "sizing/pod/boost.hpp"
#include "sizing/pod/injected.hpp"
#include "sizing/pod/limit_removal.hpp"
#include "sizing/pod/pod_size.hpp"
#include "sizing/pod/previous_size.hpp"
#include "sizing/pod/remedy.hpp"

namespace plumb::sizing {
namespace {

void append_item(std::string& list, std::string_view separator, std::string_view item) {
  if (!list.empty()) list += separator;
  list += item;
}

/// The notes that upstream prints for this change.
bool is_listed(SizeNote note, const kube::ContainerChange& change) {
  return note != SizeNote::scaled_to_pod_range &&
         (!is_about_unscaled_limit(note) || change.resources.limits != kube::ResourceList{});
}

std::string list_updates(const kube::ContainerChange& change, const kube::ResourceList& removed,
                         const SizeNotes& notes) {
  std::string items;
  for (const auto note : all_size_notes) {
    for (const auto resource : all_resources) {
      const bool is_void = removed[resource] && note == SizeNote::limit_kept_by_rule;
      if (notes.has(resource, note) && is_listed(note, change) && !is_void) {
        append_item(items, ", ", describe(resource, note));
      }
    }
  }
  const auto list_written = [&](const kube::ResourceList& values, std::string_view side) {
    for (const auto resource : all_resources) {
      if (!values[resource]) continue;
      append_item(items, ", ", name_of(resource));
      items += side;
    }
  };
  list_written(change.resources.requests, " request");
  list_written(change.resources.limits, " limit");
  list_written(removed, " limit removed");
  return items;
}

kube::Annotation updates_annotation(const kube::Vpa& vpa, const kube::PodPatch& patch,
                                    const PodSize& size) {
  std::string parts;
  for (const auto& change : patch.changes) {
    const auto sized = std::ranges::find(size.containers, change.index, &ContainerSize::index);
    const auto notes = sized == size.containers.end() ? SizeNotes{} : sized->notes;
    const auto removal =
        std::ranges::find(patch.removals, change.index, &kube::ContainerChange::index);
    const auto removed =
        removal == patch.removals.end() ? kube::ResourceList{} : removal->resources.limits;
    append_item(
        parts, "; ",
        fmt::format("container {}: {}", change.index, list_updates(change, removed, notes)));
  }
  return {std::string{updates_annotation_key},
          fmt::format("Pod resources updated by {}: {}", vpa.meta.key.name, parts)};
}

kube::Annotation observed_annotation(const kube::Pod& pod) {
  std::string names;
  for (const auto& container : pod.containers) {
    if (container.role != kube::ContainerRole::init && !container.is_injected)
      append_item(names, ", ", container.name.view());
  }
  return {std::string{kube::observed_containers_annotation}, std::move(names)};
}

/// Each container that loses a limit has a change, which does not write that limit.
void add_removals(kube::PodPatch& patch, std::vector<kube::ContainerChange> removals) {
  auto& changes = patch.changes;
  for (const auto& [index, removed] : removals) {
    auto change = std::ranges::lower_bound(changes, index, {}, &kube::ContainerChange::index);
    if (change == changes.end() || change->index != index) change = changes.insert(change, {index});
    for (const auto resource : all_resources) {
      if (removed.limits[resource]) change->resources.limits[resource].reset();
    }
  }
  patch.removals = std::move(removals);
}

kube::Verdict left_unsized(const kube::Vpa& vpa, std::string_view why) {
  return {.outcome = kube::Verdict::Outcome::error,
          .warnings = {fmt::format("VPA {} did not size this pod: {}", vpa.meta.key, why)}};
}

}  // namespace

kube::Verdict admit_pod(const kube::Pod& pod, const kube::Vpa& stated,
                        const NamespaceLimits& limits, const AdmissionRules& rules,
                        const QuotaAccount& quotas, const std::optional<OwnNode>& node,
                        const kube::ServerFeatures& server, const PodFloors& floors) {
  const auto capped = under_previous_size(stated);
  const auto& vpa = capped ? *capped : stated;
  if (!vpa.defect.empty()) return left_unsized(vpa, vpa.defect.view());
  const auto size = vpa.spec.mode() == kube::UpdateMode::off
                        ? PodSize{}
                        : size_pod(pod, vpa.spec, vpa.recommendation(), limits, floors);
  kube::Verdict verdict{kube::Verdict::Outcome::applied};
  kube::PodPatch patch{size.changes()};
  const auto leave_unsized = [&](std::string_view why) {
    verdict = left_unsized(vpa, why);
    patch.changes.clear();
  };
  const auto violation =
      size.violation ? size.violation : drop_injected(pod, patch.changes, limits);
  if (violation) leave_unsized(describe(*violation));
  const auto origin = size.find_with(SizeNote::pinned) ? SizedBy::pin : SizedBy::recommendation;
  const auto with_remedy = [&](const auto& cause, std::string_view remedy) {
    return fmt::format("{}; {}", describe(cause), remedy_when(origin, remedy));
  };
  const auto lack_of_room = [&](const kube::PodPatch& tried) -> std::optional<std::string> {
    if (const auto excess = quotas.check_new(pod, tried.changes))
      return with_remedy(*excess, remedy_for(*excess));
    if (const auto shortage = find_shortage(pod, tried.changes, node))
      return with_remedy(*shortage, shortage_remedy);
    return std::nullopt;
  };
  if (const auto lack = lack_of_room(patch)) leave_unsized(*lack);
  if (vpa.spec.has_boost()) {
    auto boosted = add_boosts(patch, pod, vpa.spec, limits, rules.max_cpu_boost);
    if (!boosted) return left_unsized(vpa, boosted.error().message);
    if (server.can_resize(pod)) {
      if (!lack_of_room(*boosted)) patch = std::move(*boosted);
    } else if (!boosted->annotations.empty()) {
      verdict.warnings.push_back(fmt::format(
          "VPA {} gave this pod no startup boost, because it could not be removed later: {}",
          vpa.meta.key, why_not_resizable(server)));
    }
  }
  add_removals(patch, limits_to_remove(pod, vpa.spec, floors, quotas));
  if (!patch.changes.empty()) patch.annotations.push_back(updates_annotation(vpa, patch, size));
  patch.annotations.push_back(observed_annotation(pod));
  verdict.action = std::move(patch);
  return verdict;
}

kube::Verdict admit_undecodable(const kube::UndecodableObject& object) {
  if (object.type == kube::UndecodableObject::Type::pod) {
    return {.outcome = kube::Verdict::Outcome::error,
            .warnings = {"the VPA webhook left this pod as it is: " + object.error.message}};
  }
  const kube::FieldError error{
      .type = kube::FieldError::Type::internal, .field = ".", .detail = object.error.message};
  return {kube::Verdict::Outcome::error, kube::Denial{{error}}};
}

}  // namespace plumb::sizing
