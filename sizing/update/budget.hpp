#pragma once

#include "sizing/update/ledger.hpp"

namespace plumb::sizing {

/// How many more pods of one group may be disrupted now.
///
/// It has no passes. A pod uses it from the moment an action is sent until the replacement is
/// Ready or the resize is in force, and so does a pod that is down for any other reason.
class Budget {
 public:
  Budget(const PodGroup& group, const kube::VpaSpec& spec, const Ledger& ledger,
         const UpdateRules& rules, Time now);

  const PodGroup& group() const { return group_; }
  const kube::ObjectRef& owner() const { return group_.owner; }

  std::int64_t size() const { return size_; }
  std::int64_t available() const { return available_; }
  std::int64_t minimum() const { return required_; }

  /// Why the group is left alone altogether, if it is.
  std::optional<Hold> unreplaceable() const;
  std::optional<Hold> below_minimum() const;

  /// Takes the pod out of service if the group can spare it. One that is not serving costs nothing.
  std::optional<Hold> spend_on(const kube::Pod& pod);

  /// The same, if the owner can also afford to lose the pod.
  std::optional<Hold> spend_on_eviction(const Action& action);

  /// The oldest pod that uses the budget without being on its way out, or null.
  const kube::Pod* longest_unavailable() const;

 private:
  bool is_available(const kube::Pod& pod) const;

  const PodGroup& group_;
  const Ledger& ledger_;
  const UpdateRules& rules_;
  Time now_;
  std::int64_t required_;
  std::int64_t live_ = 0;
  std::int64_t available_ = 0;
  std::int64_t size_ = 0;
  /// Pods on their way out, which the owner may not have counted as failed yet.
  std::int64_t leaving_ = 0;
};

}  // namespace plumb::sizing
