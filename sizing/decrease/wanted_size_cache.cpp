#include "sizing/decrease/wanted_size_cache.hpp"

#include "kube/base/scramble.hpp"

namespace plumb::sizing {
namespace {

bool changes_with_time(const KeeperStep& step) {
  const auto& record = step.record;
  return record.trial || record.rollback || !record.increases.empty() ||
         !record.rescued_pods.empty() || !step.view.hpas.empty() || step.view.cluster_size ||
         step.view.is_paused_or_pinned(step.now);
}

}  // namespace

std::uint64_t WantedSizeCache::fingerprint_of(const Inputs& inputs) {
  std::uint64_t hash = 0;
  const auto add = [&](const Name& container, Amount amount) {
    hash = kube::scramble(hash + container.hash() + static_cast<std::uint64_t>(amount.value));
  };
  for (const auto& entry : inputs.recommendation) {
    for (const auto resource : all_resources)
      add(entry.container, kube::amount_in(entry.target, resource));
  }
  for (const auto& [container, peak] : inputs.use.peaks) add(container, peak);
  for (const auto* const sizes : {&inputs.step.record.proven, &inputs.step.record.killed_at}) {
    for (const auto& [container, size] : *sizes) {
      for (const auto field : kube::size_fields) add(container, field(size));
    }
  }
  return hash;
}

const kube::Sizes* WantedSizeCache::find(const Inputs& inputs) const {
  const bool is_valid = lasts_at(inputs.step.now) && !changes_with_time(inputs.step) &&
                        fingerprint_ == fingerprint_of(inputs);
  return is_valid ? &wanted_ : nullptr;
}

const kube::Sizes& WantedSizeCache::store(kube::Sizes wanted, std::uint64_t fingerprint,
                                          const KeeperStep& step) {
  wanted_ = std::move(wanted);
  fingerprint_ = fingerprint;
  // A peak in the checkpoint can expire without a new view.
  expires_ = changes_with_time(step) ? Time{} : step.now + 30min;
  return wanted_;
}

}  // namespace plumb::sizing
