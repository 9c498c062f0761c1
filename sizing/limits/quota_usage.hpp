#pragma once

#include <map>

#include "kube/api/quota.hpp"
#include "sizing/base/exact.hpp"
#include "sizing/limits/violation.hpp"

namespace plumb::sizing {

/// The properties of a pod that a ResourceQuota's scopes can select, as far as Plumb knows them.
struct QuotaClass {
  Name priority_class;
  bool has_deadline = false;
  bool is_best_effort = false;

  static QuotaClass of(const kube::Pod& pod, std::span<const kube::ContainerChange> changes = {});

  /// Nothing for a scope that Plumb cannot judge.
  std::optional<bool> is_in(const kube::Quota::Scope& scope) const;

  auto operator<=>(const QuotaClass&) const = default;
};

/// What the pods of one namespace take from its quotas.
///
/// A quota's status can show less, and for minutes: its controller may count the pods again after
/// a deletion, before it has seen a pod that was just admitted.
class QuotaUsage {
 public:
  /// A quota stops counting a terminating pod after its grace period, which Plumb does not see.
  enum class Pods : std::uint8_t { live, also_terminating };

  /// `old` is null for a new pod, and `fresh` is null for a deleted one.
  void replace(const kube::Pod* old, const kube::Pod* fresh);

  /// The quota, with `used` raised to the total of the pods that are known to be in its scopes.
  kube::QuotaPtr corrected(const kube::QuotaPtr& quota, Pods counted) const;

 private:
  struct Group {
    QuotaClass kind;
    bool is_terminating = false;

    auto operator<=>(const Group&) const = default;
  };

  struct Sum {
    PerResource<WideAmount> requests;
    PerResource<WideAmount> limits;

    bool operator==(const Sum&) const = default;
  };

  void add(const kube::Pod* pod, int sign);

  std::map<Group, Sum> sums_;
};

}  // namespace plumb::sizing
