#include "sizing/pod/boost.hpp"

#include <algorithm>
#include <numeric>

#include "kube/api/boost_annotation.hpp"
#include "sizing/pod/container_fit.hpp"
#include "sizing/pod/exact.hpp"
#include "sizing/pod/pod_size.hpp"

namespace plumb::sizing {
namespace {

using Changes = std::vector<kube::ContainerChange>;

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
class Booster {
 public:
  Booster(const kube::Pod& pod, std::size_t index, const kube::ContainerPolicy& policy,
          const NamespaceLimits& limits, Changes changes)
      : pod_(pod),
        limits_(limits),
        own_(kube::saved_resources(pod, pod.containers[index].name)
                 .value_or(pod.containers[index].spec)),
        fit_(Resource::cpu, own_, policy, {}),
        changes_(std::move(changes)),
        qos_(qos_class(pod, changes_)) {
    auto at = std::ranges::lower_bound(changes_, index, {}, &kube::ContainerChange::index);
    if (at == changes_.end() || at->index != index) at = changes_.insert(at, {index});
    boosted_ = &at->resources;
    base_ = kube::amount_in(boosted_->requests, Resource::cpu);
    if (base_.value <= 0) base_ = std::max(fit_.current_request(), Amount{});
  }
  Booster(const Booster&) = delete;
  Booster& operator=(const Booster&) = delete;

  /// From before any boost, since the API server may call a webhook twice for one pod.
  const kube::Requirements& own() const { return own_; }

  Amount base() const { return base_; }

  /// The changes with as much of `wanted` as is allowed. Nothing if that is no more than the base.
  std::optional<Changes> raise_towards(Amount wanted) {
    const auto limit = fit_.current_limit();
    if (!fit_.limit_follows() && limit.value > 0 && wanted > limit) wanted = {limit.value - 1};
    if (wanted <= base_) return std::nullopt;
    if (try_cpu(wanted)) return changes_;
    auto allowed = base_;
    for (auto refused = wanted; refused.value - allowed.value > 1;) {
      const Amount middle{std::midpoint(allowed.value, refused.value)};
      (try_cpu(middle) ? allowed : refused) = middle;
    }
    if (allowed == base_) return std::nullopt;
    set_cpu(allowed);
    return changes_;
  }

 private:
  void set_cpu(Amount cpu) {
    SizeNotes unused;
    boosted_->requests.cpu = kube::quantity_of(Resource::cpu, cpu);
    if (const auto limit = fit_.limit_for(*boosted_->requests.cpu, unused)) {
      boosted_->limits.cpu = limit;
    }
  }

  /// A boost ends with a resize, which may not change the QoS class.
  bool try_cpu(Amount cpu) {
    set_cpu(cpu);
    return qos_class(pod_, changes_) == qos_ && !find_violation(pod_, changes_, limits_);
  }

  const kube::Pod& pod_;
  const NamespaceLimits& limits_;
  kube::Requirements own_;
  ContainerFit fit_;
  Changes changes_;
  QosClass qos_;
  kube::Requirements* boosted_ = nullptr;
  Amount base_;
};

}  // namespace

Result<kube::PodPatch> add_boosts(kube::PodPatch patch, const kube::Pod& pod,
                                  const kube::VpaSpec& spec, const NamespaceLimits& limits,
                                  const kube::Quantity& max_cpu) {
  for (std::size_t index = 0; index < pod.containers.size(); ++index) {
    const auto& container = pod.containers[index];
    const auto& policy = spec.policy_for(container.name);
    const auto& setting = policy.boost ? policy.boost : spec.boost;
    if (!spec.sizes(container) || container.is_injected || policy.off) continue;
    if (!setting || !setting->cpu) continue;

    Booster booster{pod, index, policy, limits, patch.changes};
    auto wanted = boosted_cpu(*setting->cpu, booster.base());
    if (!wanted) return fail("container {}: {}", container.name, wanted.error().message);
    if (!max_cpu.is_zero()) wanted = std::min(*wanted, amount_within(Resource::cpu, max_cpu));
    if (auto changes = booster.raise_towards(*wanted)) {
      patch.changes = std::move(*changes);
      patch.annotations.push_back(kube::boost_annotation(container.name, booster.own()));
    }
  }
  return patch;
}

}  // namespace plumb::sizing
