#include "sizing/update/revisions.hpp"

#include <algorithm>
#include <map>
#include <tuple>

#include "kube/base/scanner.hpp"

namespace plumb::sizing {
namespace {

std::string_view revision_hash_of(const kube::Pod& pod) {
  return pod.labels.find("controller-revision-hash").value_or("");
}

bool has_live_pods(const PodGroup& group) {
  return std::ranges::any_of(group.pods, &kube::Pod::is_live);
}

/// The Jobs of a CronJob are no revisions of each other, nor need an operator's ReplicaSets be.
bool is_revision_of_its_owner(const PodGroup& group) {
  const auto* const workload = group.workload.get();
  return workload && workload->kind == &kube::kinds::replica_set && workload->controller &&
         (!workload->pod_policy.revision.empty() ||
          kube::builtin_kind(*workload->controller) == &kube::kinds::deployment);
}

/// A rollback gives an old ReplicaSet the highest number.
auto place_among_siblings(const PodGroup* group) {
  const auto& workload = *group->workload;
  return std::tuple{kube::parse_integer<std::int64_t>(workload.pod_policy.revision.view()),
                    workload.meta.created};
}

/// For a custom owner, which does not say what it would create.
std::string_view hash_that_appeared_last(const PodGroup& group) {
  std::map<std::string_view, Time> first_seen;
  for (const auto& pod : group.pods) {
    if (!pod->is_live() || revision_hash_of(*pod).empty()) continue;
    auto& first = first_seen.try_emplace(revision_hash_of(*pod), Time::max()).first->second;
    first = std::min(first, pod->meta.created);
  }
  const auto last =
      std::ranges::max_element(first_seen, {}, [](const auto& one) { return one.second; });
  return last == first_seen.end() ? "" : last->first;
}

}  // namespace

std::int64_t ordinal_of(const kube::Pod& pod) {
  const auto name = pod.meta.key.name.view();
  return kube::parse_integer<std::int32_t>(name.substr(name.rfind('-') + 1)).value_or(0);
}

Revisions::Revisions(const VpaView& view, const PodGroup& group) : group_(group) {
  if (is_revision_of_its_owner(group)) {
    follow_siblings(view);
    return;
  }
  find_newest_hashes();
  const auto is_older = [this](const auto& pod) { return pod->is_live() && !is_newest(*pod); };
  if (std::ranges::none_of(group.pods, is_older)) return;
  for (const auto& pod : group.pods) {
    if (is_newest(*pod)) note_progress(*pod, group);
  }
}

void Revisions::follow_siblings(const VpaView& view) {
  std::vector<const PodGroup*> siblings;
  for (const auto& other : view.groups) {
    if (is_revision_of_its_owner(other) && has_live_pods(other) &&
        other.workload->controller == group_.workload->controller) {
      siblings.push_back(&other);
    }
  }
  if (siblings.size() < 2) return;
  const auto& newest = *std::ranges::max(siblings, {}, place_among_siblings);
  for (const auto& pod : newest.pods) note_progress(*pod, newest);
}

/// A DaemonSet names only its template's generation, which a rollback changes too. So its older
/// pods are up to date if they have the hash of one of that generation.
void Revisions::find_newest_hashes() {
  const auto& policy = group_.pod_policy();
  if (!kube::builtin_kind(group_.owner)) {
    if (const auto hash = hash_that_appeared_last(group_); !hash.empty())
      newest_hashes_.insert(hash);
    return;
  }
  if (policy.revision.empty() || policy.is_fully_updated) return;
  if (policy.ordinals) {
    newest_hashes_.insert(policy.revision.view());
    return;
  }
  for (const auto& pod : group_.pods) {
    if (pod->labels.find("pod-template-generation") == policy.revision.view())
      newest_hashes_.insert(revision_hash_of(*pod));
  }
}

bool Revisions::is_newest(const kube::Pod& pod) const {
  const auto hash = revision_hash_of(pod);
  if (!hash.empty() && newest_hashes_.contains(hash)) return true;
  const auto& policy = group_.pod_policy();
  if (const auto generation = pod.labels.find("pod-template-generation");
      generation && is_daemon(pod)) {
    return policy.revision.empty() || policy.is_fully_updated || policy.revision == *generation;
  }
  return hash.empty() || newest_hashes_.empty();
}

void Revisions::note_progress(const kube::Pod& pod, const PodGroup& group) {
  if (!pod.is_live()) return;
  last_progress_ = std::max({last_progress_, {pod.meta.created}, group.available_from(pod)});
}

bool Revisions::would_keep(const kube::Pod& pod) const {
  const auto& ordinals = group_.pod_policy().ordinals;
  if (!ordinals || ordinal_of(pod) >= ordinals->partition) return is_newest(pod);
  const auto hash = revision_hash_of(pod);
  return hash.empty() || ordinals->current_revision.empty() || ordinals->current_revision == hash;
}

}  // namespace plumb::sizing
