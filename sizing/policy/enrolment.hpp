#pragma once

#include "kube/api/policy_vpa.hpp"
#include "sizing/inventory/namespace_workloads.hpp"
#include "sizing/policy/policy_set.hpp"

// Which policy covers which workload. The controller and `plumb plan` both use it.
namespace plumb::sizing {

enum class Coverage : std::uint8_t {
  covered,
  /// The policy that wins is invalid, so the workload's VPA stays as it is.
  invalid_policy,
  hand_written,
  opted_out,
  not_selected,
};

enum class VpaEdit : std::uint8_t { none, create, update, remove };

/// What the policies mean for one workload.
struct Enrolment {
  NamespaceWorkloads::Entry entry;
  Coverage coverage = Coverage::not_selected;
  /// The policies that select it, the winner first.
  std::vector<kube::SizingPolicyPtr> selected_by;
  /// Set if it is covered.
  std::optional<kube::PolicyVpa> wanted;
  VpaEdit edit = VpaEdit::none;
  /// An annotation of the workload that was not copied, because the webhook would refuse it.
  Name problem;
};

/// Leaves out the workloads that no policy selects and that have no VPA from one. Empty for a
/// namespace that is unknown or being deleted.
std::vector<Enrolment> enrol(const NamespaceWorkloads& workloads, const PolicySet& policies);

/// Whether the policy selects any workload of that kind in the namespace, given the right labels.
bool may_select(const kube::SizingPolicy& policy, const kube::Namespace& ns, const kube::Kind& kind,
                const Name& own_namespace);

bool is_up_to_date(const kube::Vpa& stored, const kube::PolicyVpa& wanted,
                   const FeatureGates& gates);

/// Adds the workload to the counts of each policy that selects it.
void count(const Enrolment& enrolment, std::map<Name, kube::PolicyCounts>& by_policy);

}  // namespace plumb::sizing
