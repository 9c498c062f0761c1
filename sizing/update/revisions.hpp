#pragma once

#include <set>

#include "sizing/inventory/vpa_view.hpp"

namespace plumb::sizing {

/// The revisions among the pods of one owner, and of the ReplicaSets beside it.
class Revisions {
 public:
  Revisions(const VpaView& view, const PodGroup& group);

  /// Whether the owner would create the pod again from the template that it came from.
  bool would_keep(const kube::Pod& pod) const;

  /// While live pods of two revisions exist: when one of the newer last appeared or became
  /// available. That may be still to come.
  const std::optional<Time>& last_progress() const { return last_progress_; }

 private:
  void find_newest_hashes();
  bool is_newest(const kube::Pod& pod) const;
  void note_progress(const kube::Pod& pod, const PodGroup& group);
  void follow_siblings(const VpaView& view);

  const PodGroup& group_;
  /// Values of the label `controller-revision-hash`. Empty if the pods are all alike.
  std::set<std::string_view> newest_hashes_;
  std::optional<Time> last_progress_;
};

/// Of a StatefulSet's pod.
std::int64_t ordinal_of(const kube::Pod& pod);

}  // namespace plumb::sizing
