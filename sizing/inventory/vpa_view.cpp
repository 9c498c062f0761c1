#include "sizing/inventory/vpa_view.hpp"

#include <algorithm>
#include <tuple>

namespace plumb::sizing {

const kube::PodPolicy& PodGroup::pod_policy() const {
  static const kube::PodPolicy unknown;
  return workload ? workload->pod_policy : unknown;
}

std::optional<Time> PodGroup::available_from(const kube::Pod& pod) const {
  if (!pod.ready_since) return std::nullopt;
  return *pod.ready_since + pod_policy().min_ready;
}

std::array<const kube::Pause*, 3> VpaView::pauses_at(Time now) const {
  const auto if_lasting = [&](const auto& pause) {
    return pause && pause->lasts_at(now) ? &*pause : nullptr;
  };
  return {if_lasting(settings->pause), if_lasting(namespace_pause), if_lasting(cluster_pause)};
}

const kube::Pause* VpaView::pause_at(Time now) const {
  for (const auto* const pause : pauses_at(now)) {
    if (pause) return pause;
  }
  return nullptr;
}

const kube::Pin* VpaView::pin_at(Time now) const {
  return settings->pin && settings->pin->lasts_at(now) ? &*settings->pin : nullptr;
}

const kube::Checkpoint* VpaView::checkpoint_of(const Name& container) const {
  const auto found = std::ranges::find(checkpoints, container, &kube::Checkpoint::container);
  return found == checkpoints.end() ? nullptr : found->get();
}

std::size_t VpaView::pod_count() const {
  std::size_t count = 0;
  for (const auto& group : groups) count += group.pods.size();
  return count;
}

bool VpaView::has_started_pods() const {
  return std::ranges::any_of(groups, [](const PodGroup& group) {
    return std::ranges::any_of(group.pods, [](const kube::PodPtr& pod) {
      return pod->phase != kube::PodPhase::pending || pod->was_oom_killed();
    });
  });
}

bool VpaView::has_container(const Name& name) const {
  return std::ranges::any_of(groups, [&](const PodGroup& group) {
    return std::ranges::any_of(group.pods,
                               [&](const kube::PodPtr& pod) { return pod->find(name); });
  });
}

const kube::Pod* VpaView::newest_pod() const {
  const kube::Pod* newest = nullptr;
  for_each_pod([&](const kube::Pod& pod) {
    if (!newest || std::tie(pod.meta.created, pod.meta.key.name) >
                       std::tie(newest->meta.created, newest->meta.key.name))
      newest = &pod;
  });
  return newest;
}

PodIds::PodIds(const VpaView& view) {
  view.for_each_pod([&](const kube::Pod& pod) { ids_.push_back(id_of(pod)); });
  std::ranges::sort(ids_);
}

bool PodIds::operator()(PodId pod) const { return std::ranges::binary_search(ids_, pod); }

Oom oom_of(const kube::Pod& pod, const kube::Container& container) {
  const auto& kill = container.oom_kill.value();
  return {id_of(pod), container.name,       kill.finished,
          kill.size,  kube::OomCause::kill, start_of(pod)};
}

}  // namespace plumb::sizing
