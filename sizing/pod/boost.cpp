#include "sizing/pod/boost.hpp"

#include <algorithm>
#include <numeric>

#include "kube/api/boost_annotation.hpp"
#include "sizing/base/exact.hpp"
#include "sizing/pod/container_fit.hpp"
#include "sizing/pod/pod_size.hpp"

namespace plumb::sizing {
namespace {

Result<Amount> boosted_cpu(const kube::CpuBoost& boost, Amount base) {
  if (boost.type == kube::CpuBoost::Type::quantity) {
    if (!boost.quantity) return fail("a startup boost of type Quantity has no quantity");
    return saturated(WideAmount{base.value} + boost.quantity->milli());
  }
  if (boost.factor.value_or(0) < 1) {
    return fail("a startup boost of type Factor needs a factor of at least 1");
  }
  return saturated(WideAmount{base.value} * *boost.factor);
}

/// Raises the CPU of one container on top of the changes that a new pod already gets.
class ContainerBoost {
 public:
  /// `sized` is `pod` with those changes made, so that each attempt takes one pass over the
  /// containers.
  ContainerBoost(const kube::Pod& pod, const kube::Pod& sized, const kube::ContainerChange& change,
                 const kube::ContainerPolicy& policy, const NamespaceLimits& limits)
      : sized_(sized),
        limits_(limits),
        own_(kube::saved_resources(pod, pod.containers[change.index].name)
                 .value_or(pod.containers[change.index].spec)),
        // The limit may be one that a rule adds.
        fit_(Resource::cpu,
             own_.limits.cpu || !change.resources.limits.cpu ? own_ : change.resources, policy, {}),
        change_(change),
        least_limit_(change.resources.limits.cpu),
        qos_(qos_class(sized)),
        base_(kube::amount_in(change.resources.requests, Resource::cpu)) {
    if (base_.value <= 0) base_ = std::max(fit_.current_request(), Amount{});
  }

  /// The container's resources before any boost, including one from another VPA webhook.
  const kube::Requirements& own() const { return own_; }

  Amount base() const { return base_; }

  /// The change with as much of `wanted` as is allowed. Nothing if that is no more than the base.
  std::optional<kube::ContainerChange> raise_towards(Amount wanted) {
    const auto limit = fit_.current_limit();
    if (!fit_.limit_follows() && limit.value > 0 && wanted > limit) wanted = {limit.value - 1};
    if (wanted <= base_) return std::nullopt;
    if (try_cpu(wanted)) return change_;
    auto allowed = base_;
    for (auto refused = wanted; refused.value - allowed.value > 1;) {
      const Amount middle{std::midpoint(allowed.value, refused.value)};
      (try_cpu(middle) ? allowed : refused) = middle;
    }
    if (allowed == base_) return std::nullopt;
    set_cpu(allowed);
    return change_;
  }

 private:
  void set_cpu(Amount cpu) {
    SizeNotes unused;
    auto& boosted = change_.resources;
    boosted.requests.cpu = kube::quantity_of(Resource::cpu, cpu);
    if (const auto limit = fit_.limit_for(*boosted.requests.cpu, unused))
      boosted.limits.cpu = std::max(limit, least_limit_);
  }

  /// A boost ends with a resize, which may not change the QoS class.
  bool try_cpu(Amount cpu) {
    set_cpu(cpu);
    const std::span changes{&change_, 1};
    return qos_class(sized_, changes) == qos_ && !find_violation(sized_, changes, limits_);
  }

  const kube::Pod& sized_;
  const NamespaceLimits& limits_;
  kube::Requirements own_;
  ContainerFit fit_;
  kube::ContainerChange change_;
  /// A floor may hold the limit above its ratio.
  std::optional<kube::Quantity> least_limit_;
  QosClass qos_;
  Amount base_;
};

}  // namespace

Result<kube::PodPatch> add_boosts(kube::PodPatch patch, const kube::Pod& pod,
                                  const kube::VpaSpec& spec, const NamespaceLimits& limits,
                                  const kube::Quantity& max_cpu) {
  auto sized = kube::after_changes(pod, patch.changes);
  for (std::size_t index = 0; index < pod.containers.size(); ++index) {
    const auto& container = pod.containers[index];
    const auto& policy = spec.policy_for(container.name);
    const auto& setting = policy.boost ? policy.boost : spec.boost;
    if (!spec.sizes(container) || container.is_injected || policy.off) continue;
    if (!setting || !setting->cpu) continue;

    const auto at =
        std::ranges::lower_bound(patch.changes, index, {}, &kube::ContainerChange::index);
    const bool is_changed = at != patch.changes.end() && at->index == index;
    ContainerBoost boost{pod, sized, is_changed ? *at : kube::ContainerChange{index}, policy,
                         limits};
    auto wanted = boosted_cpu(*setting->cpu, boost.base());
    if (!wanted) return fail("container {}: {}", container.name, wanted.error().message);
    if (!max_cpu.is_zero()) wanted = std::min(*wanted, amount_within(Resource::cpu, max_cpu));
    if (const auto change = boost.raise_towards(*wanted)) {
      *(is_changed ? at : patch.changes.emplace(at)) = *change;
      sized = kube::after_changes(std::move(sized), std::span{&*change, 1});
      patch.annotations.push_back(kube::boost_annotation(container.name, boost.own()));
    }
  }
  return patch;
}

}  // namespace plumb::sizing
