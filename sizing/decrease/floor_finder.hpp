#pragma once

#include "sizing/base/condition_state.hpp"
#include "sizing/decrease/learning.hpp"
#include "sizing/decrease/recent_use.hpp"
#include "sizing/decrease/rule_effects.hpp"
#include "sizing/hpa/hpa_floors.hpp"
#include "sizing/pod/pod_size.hpp"

namespace plumb::sizing {

/// Variations on a pod's floors.
struct FloorChoice {
  /// The pod takes a free place in the trial.
  bool joins_trial = false;
  /// Leaves out the floors that only delay a decrease: history, windows, the trial and a first
  /// reading.
  bool skips_waiting = false;
  /// A pod cannot be scheduled, so requests skip those floors. A limit rule still waits.
  bool is_for_scheduling = false;
  /// The pod stands for any pod of the workload, and so for a new one too.
  bool is_model = false;
  /// Raises the pod to what a rescue gives it. Otherwise it only keeps that.
  bool rescues = false;
  /// Whose usage counts. A pod's own lasts beyond an eviction only if it `keeps_slot`.
  enum class Usage : std::uint8_t { own, of_replacement, none } usage = Usage::own;
  /// The pod's processes start again, and so read their memory limits again.
  bool restarts = false;
};

/// Turns the rules for decreases and HPAs, pins and pauses into floors for each pod of one VPA. The
/// updater, the webhook and `explain` all use it. Apart from `RecentUse` it reads only what is
/// stored in the cluster.
class FloorFinder {
 public:
  /// With `use`, a pod that has no reading is not lowered. `record` replaces the stored one. All
  /// three must outlive this.
  FloorFinder(const VpaView& view, Time now, const RecentUse* use = nullptr,
              const kube::SizeRecord* record = nullptr);

  /// For the webhook. `owner` is the pod's, if the cache has it.
  FloorFinder(const VpaView& view, Time now, const kube::Pod& new_pod, const kube::Workload* owner);

  FloorFinder(const FloorFinder&) = delete;
  FloorFinder& operator=(const FloorFinder&) = delete;

  PodFloors for_new_pod(const kube::Pod& pod, FloorChoice choice = {}) const;
  PodFloors for_running_pod(const kube::Pod& pod, const FloorChoice& choice = {}) const;

  /// Null unless a trial is stored, and more pods may join it.
  const kube::Trial* open_trial() const;
  /// Null if there is none.
  const kube::Rollback* rollback() const;

  bool has_rescue_for(const kube::Pod& pod) const;
  /// What rescues have given the container. Zero for a resource without one.
  kube::Allocations rescue_of(const kube::Pod& pod, const Name& container) const;

  Time now() const { return now_; }
  bool is_outside_windows() const { return is_outside_windows_; }
  /// Nothing if it never does.
  std::optional<Time> next_window() const;

  /// Whether the pods' sizes are stored, or need not be.
  bool is_stored() const { return is_stored_; }

  std::optional<Learning> learning(const Name& container) const {
    return facts_of(container).learning;
  }

 private:
  /// What is the same for all containers of one name.
  struct Facts {
    Name container;
    std::optional<Learning> learning;
    Amount peak;
  };

  class ContainerFloors;

  void follow(const kube::Sizes& stated);
  PodFloors floors_of(const kube::Pod& pod, const FloorChoice& choice, bool is_new) const;
  const std::vector<kube::PodFloor>& rescued_pods() const;
  Facts facts_of(const Name& container) const;
  /// What a new pod keeps while no decrease may spread.
  kube::Allocations size_in_use(const Name& container) const;

  /// What a new pod gets during a pause. Empty if neither the pods nor a record are known.
  const kube::Sizes& paused_size() const;

  const VpaView& view_;
  Time now_;
  const RecentUse* use_ = nullptr;
  /// Null unless Plumb keeps the VPA's sizes.
  const kube::SizeRecord* record_ = nullptr;
  /// Stands in for a record that is not stored yet, or that has not seen the latest template.
  Boxed<kube::SizeRecord> own_record_;
  bool is_stored_ = true;
  bool is_outside_windows_ = view_.settings->decreases.are_outside_windows(now_);
  const kube::Pin* pin_ = view_.pin_at(now_);
  bool is_paused_ = view_.pause_at(now_) != nullptr;
  std::optional<kube::Rollback> later_rollback_;
  std::optional<PreviousSize> previous_size_;
  HpaFloors hpas_;
  StatedRules rules_;
  mutable std::vector<Facts> facts_;
  mutable std::optional<kube::Sizes> paused_size_;
};

/// The condition `SmallerSizeInUse`. While it is there, new pods skip the waiting.
kube::Condition smaller_size_condition(const kube::VpaStatus& stored, Time now);
bool smaller_size_is_in_use(const kube::VpaStatus& status, Time now);

}  // namespace plumb::sizing
