#pragma once

#include "sizing/base/condition_state.hpp"
#include "sizing/base/derivation.hpp"
#include "sizing/hpa/cpu_demand.hpp"

namespace plumb::sizing {

/// Works out the requests that replace the recommendation where a HorizontalPodAutoscaler scales on
/// utilization. The updater and the webhook read them from the condition `SizedForHpa`.
class HpaSizer {
 public:
  /// Whether the VPA has an HPA, or still has demand from one.
  static bool concerns(const VpaView& view);

  /// Restores the sizes from the VPA's status.
  explicit HpaSizer(const VpaView& view);

  void observe(const VpaView& view, Time now);
  void add_samples(const VpaView& view, std::span<const Sample> samples, const HistoryRules& rules,
                   Time now);

  void inherit(std::span<const kube::SavedDemand> earlier) { demand_.inherit(earlier); }

  /// Memory gets at least this, for 8 days and then for as long as the template's is too little.
  void note_oom(const Name& container, Amount memory, Time at);

  /// Within the minimums and the VPA's policy.
  std::vector<HpaSize> sizes(const kube::Recommendation& recommendation, const VpaView& view,
                             const RecommenderRules& rules, Derivation* derivation) const;

  /// Takes the sizes that go into the status.
  void note_stated(std::vector<HpaSize> sizes);

  /// The containers whose demand must be saved soon, or a new leader would undo their size.
  std::vector<Name> take_unsaved() { return std::exchange(unsaved_, {}); }

  const CpuDemand& demand() const { return demand_; }

 private:
  struct MemoryRaise {
    Amount memory;
    Time at;
  };

  void keep_needed_memory(const VpaView& view, Time now);

  CpuDemand demand_;
  std::vector<HpaSize> stated_;
  std::map<Name, MemoryRaise> raises_;
  std::vector<Name> unsaved_;
  Time now_;
};

}  // namespace plumb::sizing
