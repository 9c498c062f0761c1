#include "sizing/past/past_usage.hpp"

#include "kube/base/scanner.hpp"

namespace plumb::sizing {
namespace {

/// Prometheus spells `app.kubernetes.io/name` as `app_kubernetes_io_name`.
bool selects_in_prometheus(const Name& selector_text, const kube::StringMap& labels) {
  const auto selector = kube::Selector::parse(selector_text.view()).value_or(kube::Selector{});
  std::vector<kube::StringMap::Entry> entries;
  for (const auto& term : selector.terms()) {
    auto key = term.key.str();
    auto value = labels.find(key);
    std::ranges::replace_if(key, std::not_fn(kube::is_alphanumeric), '_');
    if (!value) value = labels.find(key);
    if (value) entries.emplace_back(term.key, *value);
  }
  return !selector.empty() && selector.matches(kube::StringMap{std::move(entries)});
}

}  // namespace

PastUsage::PastUsage(std::vector<PastWorkloadBuilder> wanted, const FindOwners& owners_in) {
  for (auto& builder : wanted) {
    const auto& view = builder.view();
    if (!view.vpa->spec.target) continue;
    const auto target = PodOwners::without_group(*view.vpa->spec.target);
    const auto [ns, is_new] = namespaces_.try_emplace(view.key().ns);
    if (is_new) ns->second.owners = owners_in(ns->first);
    ns->second.builders.emplace(target, std::move(builder));
  }
}

std::vector<kube::NamespaceToRead> PastUsage::namespaces(Pods pods) const {
  std::vector<kube::NamespaceToRead> all;
  for (const auto& [name, ns] : namespaces_) {
    auto& one = all.emplace_back(kube::NamespaceToRead{name});
    bool knows_names = pods == Pods::named_after_targets;
    for (const auto& [target, builder] : ns.builders) {
      const auto& view = builder.view();
      view.for_each_pod(
          [&](const kube::Pod& pod) { one.containers += std::ssize(pod.containers); });
      knows_names = knows_names && kube::builtin_kind(*view.vpa->spec.target);
      one.pod_prefixes.push_back(pod_name_prefix(target.name));
    }
    if (!knows_names) one.pod_prefixes.clear();
  }
  return all;
}

PastUsage::Namespace* PastUsage::find(const Name& ns) {
  const auto found = namespaces_.find(ns);
  return found == namespaces_.end() ? nullptr : &found->second;
}

void PastUsage::add_owner(const Name& ns, const kube::ObjectRef& child,
                          const kube::ObjectRef& owner) {
  if (auto* const found = find(ns)) found->owners.add(child, owner);
}

void PastUsage::add_labels(const kube::ObjectKey& pod, kube::StringMap labels, Time last_seen) {
  auto* const ns = find(pod.ns);
  if (!ns) return;
  if (auto& known = ns->labels[pod.name]; last_seen > known.second)
    known = {std::move(labels), last_seen};
}

std::vector<PastWorkloadBuilder*> PastUsage::Namespace::find_receivers(const Name& pod) {
  std::vector<PastWorkloadBuilder*> found;
  bool has_workload = false;
  for (const auto& ancestor : owners.ancestors_of(pod)) {
    has_workload |= owners.exists(ancestor);
    for (auto [at, end] = builders.equal_range(ancestor); at != end; ++at)
      found.push_back(&at->second);
  }
  const auto known = labels.find(pod);
  if (known == labels.end()) return found;
  for (auto& [target, builder] : builders) {
    // Plumb may not know what lies between a custom target and its pods.
    const auto& view = builder.view();
    if (has_workload && kube::builtin_kind(*view.vpa->spec.target)) continue;
    if (std::ranges::count(found, &builder) == 0 &&
        selects_in_prometheus(view.selector, known->second.first)) {
      found.push_back(&builder);
    }
  }
  return found;
}

bool PastUsage::add_usage(const kube::UsageSeries& series) {
  auto* const ns = find(series.pod.ns);
  if (!ns || series.points.empty() || series.container.empty()) return false;
  const auto [receivers, is_new] = ns->receivers.try_emplace(series.pod.name);
  if (is_new) receivers->second = ns->find_receivers(series.pod.name);
  bool is_used = false;
  for (auto* const builder : receivers->second) is_used |= builder->add(series);
  return is_used;
}

void PastUsage::finish(const Name& ns) {
  auto entry = namespaces_.extract(ns);
  if (!entry) return;
  for (auto& [target, builder] : entry.mapped().builders) {
    const auto vpa = builder.view().key();
    finished_[vpa] = std::move(builder).finish();
  }
}

}  // namespace plumb::sizing
