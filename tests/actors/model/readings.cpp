#include "tests/actors/model/readings.hpp"

#include <cmath>

#include "kube/api/object.hpp"
#include "sizing/history/memory_peaks.hpp"

namespace plumb::model {
namespace {

kube::VpaPtr stored_vpa(const Store& store, const std::string& name) {
  const auto stored = store.find(address_of(kube::kinds::vpa, name));
  return stored ? kube::parse_as<kube::VpaPtr>(kube::kinds::vpa, stored->text).value() : nullptr;
}

}  // namespace

std::string lease_holder(const Store& store) {
  const auto lease = store.find(lease_address);
  return lease ? lease->document["spec"].value("holderIdentity", "") : "";
}

Size target_of(const Store& store, const std::string& vpa) {
  const auto found = stored_vpa(store, vpa);
  if (!found || found->recommendation().empty()) return {};
  const auto& target = found->recommendation().front().target;
  return {kube::amount_in(target, Resource::cpu), kube::amount_in(target, Resource::memory)};
}

std::string condition_message(const Store& store, const std::string& vpa, std::string_view type) {
  const auto found = stored_vpa(store, vpa);
  for (const auto& condition : found->status.conditions) {
    if (condition.type == type) return condition.message.str();
  }
  return "";
}

Saved saved_in(const StoredPtr& checkpoint) {
  if (!checkpoint) return {};
  const auto history =
      kube::parse_as<kube::CheckpointPtr>(kube::kinds::checkpoint, checkpoint->text)
          .value()
          ->history;
  const sizing::HistoryRules rules;
  const auto peaks = sizing::MemoryPeaks{history}.histogram(rules);
  std::set<kube::PodId> young_pods;
  const auto open = history.open_windows.value_or(kube::OpenWindows{});
  for (const auto& window : open.named) {
    if (window.is_young()) young_pods.insert(window.pod);
  }
  const auto weights = peaks.save();
  const auto half_lives =
      to_seconds(weights.reference.value_or(Timeline::origin) - Timeline::origin) /
      to_seconds(rules.half_life.memory);
  return {history.sample_count,
          history.first_sample,
          history.last_sample,
          peaks.percentile(1),
          weights.total_weight * std::exp2(half_lives),
          history.target,
          young_pods};
}

}  // namespace plumb::model
