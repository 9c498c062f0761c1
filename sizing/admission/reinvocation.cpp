#include "sizing/admission/reinvocation.hpp"

#include <algorithm>

#include "kube/api/boost_annotation.hpp"
#include "sizing/admission/admission.hpp"

namespace plumb::sizing {
namespace {

/// The values of `all` for which `other` has none.
kube::Requirements lacking_in(const kube::Requirements& other, kube::Requirements all) {
  for (const auto resource : all_resources) {
    if (other.requests[resource]) all.requests[resource].reset();
    if (other.limits[resource]) all.limits[resource].reset();
  }
  return all;
}

}  // namespace

bool is_reinvocation(const kube::Review& review, Time now) {
  // A creation takes a minute at most, and replicas' clocks differ. An older record was copied
  // from another pod.
  return review.record && std::chrono::abs(now - review.record->at) < 5min;
}

WebhookCall::WebhookCall(const kube::Review& review, Time now)
    : reviewed_(std::get<kube::Pod>(review.subject)), pod_(reviewed_), record_{review.uid, now} {
  if (!is_reinvocation(review, now)) return;
  record_ = {review.record->review, review.record->at};
  for (const auto& change : review.record->changes) undo(change);
  std::vector<kube::StringMap::Entry> kept;
  for (const auto& annotation : pod_.annotations) {
    if (std::ranges::count(stale_annotations_, annotation.first.view()) == 0)
      kept.push_back(annotation);
  }
  pod_.annotations = kube::StringMap{std::move(kept)};
}

void WebhookCall::undo(const kube::AdmissionRecord::Change& change) {
  auto& containers = pod_.containers.edit();
  const auto container = std::ranges::find(containers, change.container, &kube::Container::name);
  if (container == containers.end()) return;
  if (container->spec != change.after) {
    record_.changes.push_back(change);
    return;
  }
  container->spec = change.before;
  if (stale_annotations_.empty()) stale_annotations_.emplace_back(updates_annotation_key);
  stale_annotations_.push_back(kube::boost_annotation(change.container, {}).key);
}

std::optional<kube::Vpa> WebhookCall::without_overridden_containers(const kube::Vpa& vpa) const {
  if (record_.changes.empty()) return std::nullopt;
  auto limited = vpa;
  auto& policies = limited.spec.policies;
  for (const auto& change : record_.changes)
    policies.insert(policies.begin(), {.container = change.container, .off = true});
  return limited;
}

kube::PodPatch WebhookCall::finish(kube::PodPatch patch) const {
  const auto sized = kube::after_patch(pod_, patch);
  patch.removals.clear();
  auto record = record_;
  for (const auto& change : std::exchange(patch.changes, {})) {
    const auto& container = pod_.containers[change.index];
    record.changes.push_back({container.name, container.spec, sized.containers[change.index].spec});
  }
  for (std::size_t index = 0; index < sized.containers.size(); ++index) {
    const auto& after = sized.containers[index].spec;
    const auto& present = reviewed_.containers[index].spec;
    if (after == present) continue;
    patch.changes.push_back({index, after});
    patch.removals.push_back({index, lacking_in(after, present)});
  }
  for (const auto& key : stale_annotations_) {
    if (std::ranges::count(patch.annotations, key, &kube::Annotation::key) == 0)
      patch.removed_annotations.push_back(key);
  }
  patch.annotations.push_back(annotation_of(record));
  return patch;
}

}  // namespace plumb::sizing
