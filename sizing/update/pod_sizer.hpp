#pragma once

#include "sizing/decrease/floor_finder.hpp"
#include "sizing/pod/previous_size.hpp"
#include "sizing/update/hold.hpp"
#include "sizing/update/need.hpp"
#include "sizing/update/resize_changes.hpp"

namespace plumb::sizing {

/// Nothing unless the VPA, its namespace or the cluster is paused.
std::optional<Hold> pause_of(const VpaView& view, Time now);

/// The size that each running pod of one VPA should have, under the rules for decreases.
class PodSizer {
 public:
  /// See `FloorFinder` for `use`.
  PodSizer(const VpaView& view, Time now, const RecentUse* use = nullptr)
      : view_(view), floors_(view, now, use), capped_(under_previous_size(*view.vpa)) {}

  PodSize size_of(const kube::Pod& pod, const FloorChoice& choice = {}) const;

  /// Whether the pod has no node, and new pods get the previous size.
  bool falls_back(const kube::Pod& pod) const { return pod.node.empty() && capped_; }

  /// Adds a rollback to the need, if `size` would restore the pod. Returns whether it would.
  bool note_rollback(const kube::Pod& pod, const PodSize& size, Need& need) const;

  /// Only what a rescue adds to the pod's spec. Empty if there is nothing to add.
  Changes rescue_of(const kube::Pod& pod) const;

  /// Why `size` is not lower yet. Nothing if no rule delays it.
  std::optional<Hold> delay_of(const kube::Pod& pod, const PodSize& size) const;

  /// The container that uses more than the pod's replacement would get. Empty if there is none.
  Name container_above_replacement(const kube::Pod& pod, FloorChoice choice) const;

  const FloorFinder& floors() const { return floors_; }

 private:
  const VpaView& view_;
  FloorFinder floors_;
  /// Set while new pods get the previous size.
  std::optional<kube::Vpa> capped_;
};

}  // namespace plumb::sizing
