#pragma once

#include "kube/api/sizing_policy.hpp"
#include "kube/api/workload.hpp"

// The VPA that a SizingPolicy gives to a workload.
namespace plumb::kube {

/// As a label and an annotation of such a VPA, it names the policy. On a workload or a namespace
/// the value is `policy_opt_out`.
inline constexpr std::string_view policy_key = "plumb.vpa/policy";
inline constexpr std::string_view policy_opt_out = "none";

inline constexpr std::string_view round_memory_annotation = "plumb.vpa/round-memory";
/// The keys of the annotations that were copied from the workload, separated by commas.
inline constexpr std::string_view from_workload_annotation = "plumb.vpa/from-workload";
/// The policy's `percent`, if that is why the VPA is in mode `Off`.
inline constexpr std::string_view outside_percent_annotation = "plumb.vpa/outside-percent";

/// Reads the label and the annotation `policy_key` of an object's `metadata`.
bool decode_opt_out(const Json& metadata);

/// `plumb-KIND-NAME-HASH`. It is short enough for `VPA-CONTAINER`, the name of a checkpoint.
Name policy_vpa_name(const ObjectRef& workload);

/// The policy's name, shortened if it is too long for a label.
Name policy_label_value(const Name& policy);

/// Whether a policy sets or removes that annotation on its VPAs, whatever the workload says.
bool is_set_by_policies(std::string_view key);

/// Whether the annotation of a policy's VPA is one that was copied from its workload.
bool is_from_workload(const StringMap& annotations, std::string_view key);

struct PolicyVpa {
  WorkloadPtr workload;
  SizingPolicyPtr policy;
  bool is_within_percent = true;
  StringMap annotations;

  ObjectKey key() const { return {workload->meta.key.ns, policy_vpa_name(workload->ref())}; }
  const VpaTemplate& vpa_template() const {
    return is_within_percent ? policy->within_percent : policy->outside_percent;
  }
  VpaSpec spec() const;

  /// The annotations of `stored` that a policy has set, and sets no longer. A policy leaves alone
  /// all that it has never set, such as a pause.
  std::vector<std::string_view> outdated_annotations(const Vpa& stored) const;
};

/// The whole object, to create it.
std::string encode_policy_vpa(const PolicyVpa& vpa);

/// A merge patch that makes `stored` into `vpa`, and conflicts if anyone has written it since.
std::string encode_policy_vpa_patch(const PolicyVpa& vpa, const Vpa& stored);

}  // namespace plumb::kube
