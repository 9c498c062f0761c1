#include "sizing/decrease/usual_size.hpp"

#include "kube/api/boost_annotation.hpp"
#include "sizing/decrease/recent_use.hpp"
#include "sizing/decrease/rollback.hpp"
#include "sizing/decrease/templates.hpp"
#include "sizing/decrease/trial_pods.hpp"

namespace plumb::sizing {
namespace {

bool is_among(const std::vector<kube::PodFloor>& floors, const kube::Pod& pod) {
  return !floors.empty() &&
         std::ranges::binary_search(floors, slot_of(pod), {}, &kube::PodFloor::slot);
}

bool has_size_on_trial(const kube::Pod& pod, const VpaView& view, const kube::SizeRecord& record) {
  const auto& [trial, rollback] = std::tie(record.trial, record.rollback);
  if (trial && (is_trial_pod(pod, *trial) || is_trial_pod(pod, *trial, SizeSource::kubelet)))
    return true;
  // Only a pin gives other pods a size that has failed.
  return rollback && !rollback->tried.empty() && !view.settings->pin &&
         needs_restoring(pod, *rollback);
}

kube::Sizes without_endless_limits(const kube::Sizes& sizes) {
  kube::Sizes plain;
  for (auto [name, size] : sizes) {
    for (const auto resource : all_resources) {
      if (size[resource].limit >= no_limit[resource]) size[resource].limit = {};
    }
    plain[name] = size;
  }
  return plain;
}

}  // namespace

std::vector<const kube::Pod*> usual_pods(const VpaView& view, const kube::SizeRecord* record) {
  std::vector<const kube::Pod*> pods;
  view.for_each_controlled_pod([&](const kube::Pod& pod) {
    if (!pod.is_live() || pod.node.empty() || pod.containers.size() > kube::most_containers) return;
    if (!record || !has_size_on_trial(pod, view, *record)) pods.push_back(&pod);
  });
  if (!record) return pods;
  const auto has_own_size = [&](const kube::Pod* pod) {
    return is_among(record->busy_pods, *pod) || is_among(record->rescued_pods, *pod);
  };
  if (!std::ranges::all_of(pods, has_own_size)) std::erase_if(pods, has_own_size);
  return pods;
}

kube::Sizes sizes_of(const kube::Pod& pod, const kube::Sizes& otherwise) {
  kube::Sizes sizes;
  for (const auto& container : pod.containers) {
    if (container.role == kube::ContainerRole::init) continue;
    auto& size = sizes[container.name] = size_in_force(pod, container);
    if (kube::is_boosted(pod, container.name)) size.cpu = otherwise.of(container.name).cpu;
  }
  return without_endless_limits(sizes);
}

kube::Sizes largest_of(std::span<const kube::Pod* const> pods, const kube::Sizes& otherwise) {
  kube::Sizes largest;
  for (const auto* const pod : pods) {
    for (auto [name, size] : sizes_of(*pod, otherwise)) {
      for (const auto resource : all_resources) {
        if (size[resource].limit.value <= 0) size[resource].limit = no_limit[resource];
      }
      largest.raise(name, size);
    }
  }
  return without_endless_limits(largest);
}

kube::Sizes usual_size(const VpaView& view, const kube::SizeRecord* record) {
  kube::Sizes known;
  if (record)
    known = record->reached.empty() ? without_endless_limits(record->proven) : record->reached;
  auto largest = largest_of(usual_pods(view, record), known);
  for (const auto& [name, size] : known) {
    if (!largest.has(name)) largest[name] = size;
  }
  return largest;
}

}  // namespace plumb::sizing
