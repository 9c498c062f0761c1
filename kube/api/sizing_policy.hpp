#pragma once

#include "kube/api/kinds.hpp"
#include "kube/api/selector.hpp"
#include "kube/api/vpa.hpp"

namespace plumb::kube {

/// How many of the workloads that a policy selects went which way.
struct PolicyCounts {
  std::int64_t covered = 0;
  /// Those of the covered whose VPA changes pods.
  std::int64_t acting = 0;
  std::int64_t lost_to_policies = 0;
  std::int64_t lost_to_vpas = 0;
  std::int64_t opted_out = 0;

  PolicyCounts& operator+=(const PolicyCounts& more);
  bool operator==(const PolicyCounts&) const = default;
};

/// What one installation of Plumb says about a policy.
struct PolicyReport {
  Name installation;
  PolicyCounts counts;
  /// Both are empty if every VPA is as the policy says.
  Name reason;
  Name problem;

  bool operator==(const PolicyReport&) const = default;
};

/// The counts and the condition `Ready` follow from the reports.
struct PolicyStatus {
  std::int64_t observed_generation = 0;
  /// Installations that split a cluster by namespace each have one.
  std::vector<PolicyReport> reports;
  std::optional<Time> ready_changed;

  /// The first report that has a problem, or null.
  const PolicyReport* first_problem() const;

  bool operator==(const PolicyStatus&) const = default;
};

/// A field of a policy that becomes an annotation of its VPAs.
struct PolicySetting {
  std::string_view field;
  std::string_view annotation;
};

inline constexpr auto policy_settings = std::to_array<PolicySetting>({
    {"estimator", "plumb.vpa/estimator"},
    {"minHistory", "plumb.vpa/min-history"},
    {"trialDuration", "plumb.vpa/trial-duration"},
    {"hpa", "plumb.vpa/hpa"},
    {"limits", "plumb.vpa/limits"},
    {"decreaseWindows", "plumb.vpa/decrease-windows"},
});

/// The part of a VPA's spec that a policy gives.
struct VpaTemplate {
  /// A JSON object with `updatePolicy`, which always has a mode, and perhaps `resourcePolicy`.
  std::string json;
  /// The same, decoded. It has no target.
  VpaSpec spec;
};

struct SizingPolicy {
  Metadata meta;
  PolicyStatus status;
  std::int64_t priority = 0;
  /// Unset for all namespaces but kube-system and Plumb's own.
  std::optional<Selector> namespaces;
  Selector workloads;
  std::vector<const Kind*> kinds;
  std::int64_t percent = 100;
  VpaTemplate within_percent;
  /// In mode `Off`, and without startup boosts.
  VpaTemplate outside_percent;
  /// From `policy_settings`.
  StringMap annotations;
  /// Why the spec could not be read. The policy then selects nothing.
  Name defect;

  const Name& name() const { return meta.key.name; }
};

using SizingPolicyPtr = std::shared_ptr<const SizingPolicy>;

/// Throws `DecodeError` only if the metadata or the status is unreadable.
SizingPolicy decode_sizing_policy(const Json& object);

/// A merge patch for the `status` subresource. It conflicts if the policy has changed.
std::string encode_policy_status(const SizingPolicy& policy, const PolicyStatus& status);

}  // namespace plumb::kube
