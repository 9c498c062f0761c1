#include "sizing/inventory/cluster_counter.hpp"

#include <algorithm>
#include <ranges>

namespace plumb::sizing {
namespace {

/// Zero for a pod that does not count.
std::int64_t containers_counted_in(const kube::Pod* pod) {
  if (!pod || pod->has_finished()) return 0;
  return std::ssize(pod->containers) + pod->ephemeral_containers;
}

std::int64_t millicores_of(const kube::Node* node) {
  constexpr Amount beyond_any_node{100'000'000};
  return node ? std::clamp(node->cpu_capacity, Amount{}, beyond_any_node).value : 0;
}

}  // namespace

void ClusterCounter::replace(const kube::Node* old, const kube::Node* fresh) {
  nodes_ += (fresh ? 1 : 0) - (old ? 1 : 0);
  cpu_.value += millicores_of(fresh) - millicores_of(old);
}

void ClusterCounter::add_pod(std::int64_t containers, int sign) {
  pods_ += containers > 0 ? sign : 0;
  containers_ += sign * containers;
}

void ClusterCounter::replace(const kube::Pod* old, const kube::Pod* fresh) {
  add_pod(containers_counted_in(old), -1);
  add_pod(containers_counted_in(fresh), +1);
}

void ClusterCounter::set_ignored(const kube::ObjectKey& key, const kube::Pod* pod) {
  if (const auto old = ignored_.extract(key)) add_pod(old.mapped(), -1);
  const auto containers = containers_counted_in(pod);
  if (containers > 0) ignored_.emplace(key, containers);
  add_pod(containers, +1);
}

std::vector<kube::PodPtr> ClusterCounter::ignored_pods() const {
  std::vector<kube::PodPtr> pods;
  pods.reserve(ignored_.size());
  for (const auto& [key, containers] : ignored_)
    pods.push_back(std::get<kube::PodPtr>(kube::placeholder(kube::kinds::pod, key)));
  return pods;
}

void ClusterCounter::set_complete(const kube::Kind& kind, bool is_complete) {
  if (&kind == &kube::kinds::node) has_all_nodes_ = is_complete;
  if (&kind == &kube::kinds::pod) has_all_pods_ = is_complete;
}

void ClusterCounter::follow(const kube::ObjectKey& key, const VpaSettings& settings) {
  followers_.erase(key);
  if (!settings.recommender.is_add_on()) return;
  auto& uses = followers_[key];
  for (const auto& one : settings.recommender.proportional_rules.value_or(RuleSet{})) {
    for (const auto unit : all_units) uses[unit] |= one.rule.terms[unit].has_value();
  }
}

ClusterSize ClusterCounter::size() const {
  ClusterSize size;
  // Plumb itself runs on some node, so a count of zero nodes is treated as unknown.
  if (has_all_nodes_ && nodes_ > 0) {
    size[Unit::node] = nodes_;
    size[Unit::core] = (cpu_.value + 999) / 1000;
  }
  if (has_all_pods_) {
    size[Unit::pod] = pods_;
    size[Unit::container] = containers_;
  }
  return size;
}

std::shared_ptr<const ClusterSize> ClusterCounter::size_for(const kube::ObjectKey& vpa) const {
  return followers_.contains(vpa) ? std::make_shared<const ClusterSize>(size()) : nullptr;
}

std::vector<kube::ObjectKey> ClusterCounter::take_affected() {
  std::vector<kube::ObjectKey> affected;
  const auto before = std::exchange(announced_, size());
  if (before == announced_) return affected;
  for (const auto& follower : followers_) {
    const auto has_moved = [&](Unit unit) {
      return follower.second[unit] && before[unit] != announced_[unit];
    };
    if (std::ranges::any_of(all_units, has_moved)) affected.push_back(follower.first);
  }
  return affected;
}

std::vector<kube::ObjectKey> ClusterCounter::take_outdated() {
  if (std::exchange(announced_to_all_, size()) == size()) return {};
  const auto keys = std::views::keys(followers_);
  return {keys.begin(), keys.end()};
}

}  // namespace plumb::sizing
