#include "sizing/policy/policy_set.hpp"

#include "kube/base/json.hpp"
#include "sizing/admission/admission.hpp"
#include "sizing/settings/annotations.hpp"

namespace plumb::sizing {
namespace {

/// A VPA's fields have the same paths as the policy's.
void add_vpa_errors(const kube::VpaTemplate& stated, const VpaFlags& flags,
                    std::vector<Error>& errors) {
  const auto draft =
      kube::decode(fmt::format(R"({{"spec":{}}})", stated.json), kube::decode_vpa_draft);
  if (!draft) {
    errors.push_back({"spec: " + draft.error().message});
    return;
  }
  const auto verdict = admit_vpa({*draft}, flags);
  if (const auto* const denial = std::get_if<kube::Denial>(&verdict.action)) {
    for (const auto& error : denial->errors) errors.push_back({describe(kube::Denial{{error}})});
  }
}

}  // namespace

std::vector<Error> errors_in(const kube::SizingPolicy& policy, const VpaFlags& flags) {
  if (!policy.defect.empty()) return {{fmt::format("spec.{}", policy.defect)}};
  std::vector<Error> errors;
  add_vpa_errors(policy.within_percent, flags, errors);
  for (const auto& problem : read_annotations(policy.annotations, flags).problems) {
    const auto* const setting = std::ranges::find(kube::policy_settings, problem.key.view(),
                                                  &kube::PolicySetting::annotation);
    // The message goes on to say what happens on a VPA, which an invalid policy never writes.
    const auto cause = problem.message.substr(0, problem.message.rfind(", so "));
    errors.push_back({fmt::format("spec.{}: {}", setting->field, cause)});
  }
  return errors;
}

PolicySet::PolicySet(std::span<const kube::SizingPolicyPtr> policies, const VpaFlags& vpa_flags,
                     Name plumb_namespace)
    : flags(vpa_flags), own_namespace(std::move(plumb_namespace)) {
  for (const auto& policy : policies) {
    const auto errors = errors_in(*policy, flags);
    in_order.push_back({policy, errors.empty() ? Name{} : Name{errors.front().message}});
  }
  std::ranges::sort(in_order, [](const CheckedPolicy& a, const CheckedPolicy& b) {
    return std::tie(b.policy->priority, a.policy->name()) <
           std::tie(a.policy->priority, b.policy->name());
  });
}

}  // namespace plumb::sizing
