#include "sizing/policy/premise.hpp"

#include "kube/base/scramble.hpp"

namespace plumb::sizing {
namespace {

std::string facts_in(const kube::StringMap& labels, bool opts_out) {
  return fmt::format("{} {}", kube::Selector::of_labels(labels).str(), opts_out);
}

std::string facts_in(const kube::NamespacePtr& ns) { return facts_in(ns->labels, ns->opts_out); }

std::string facts_in(const kube::WorkloadPtr& workload) {
  return facts_in(workload->labels, workload->opts_out) +
         fmt::format("{}", workload->controller.value_or(kube::ObjectRef{}));
}

std::string facts_in(const kube::VpaPtr& vpa) {
  return fmt::format("{} {}", vpa->spec.target.value_or(kube::ObjectRef{}), vpa->is_from_policy());
}

/// The generation counts every change of a policy's spec.
std::string facts_in(const auto& policy) { return fmt::to_string(policy->meta.generation); }

Premise premise_of(const kube::Kind& kind, const kube::Object& object) {
  return {&kind, kube::metadata_of(object).key, fingerprint_of(object)};
}

}  // namespace

std::uint64_t fingerprint_of(const kube::Object& object) {
  const auto facts = std::visit([](const auto& one) { return facts_in(one); }, object);
  return kube::scramble(stable_hash(fmt::format("{} {}", kube::metadata_of(object).uid, facts)));
}

Premise premise_of(const PolicySet& policies) {
  Premise premise{&kube::kinds::sizing_policy};
  for (const auto& one : policies.in_order) premise.fingerprint += fingerprint_of(one.policy);
  return premise;
}

std::vector<Premise> premises_of(const Enrolment& enrolment, const kube::NamespacePtr& ns,
                                 const PolicySet& policies) {
  const auto& [workload, from_policy, hand_written, has_oom_killed_pod] = enrolment.entry;
  if (enrolment.coverage == Coverage::hand_written)
    return {premise_of(kube::kinds::vpa, hand_written)};
  std::vector premises{premise_of(policies), premise_of(kube::kinds::name_space, ns)};
  const auto depends_on_workload = [&](const CheckedPolicy& one) {
    return may_select(*one.policy, *ns, *workload->kind, policies.own_namespace);
  };
  if (!ns->opts_out &&
      (workload->opts_out || std::ranges::any_of(policies.in_order, depends_on_workload)))
    premises.push_back(premise_of(*workload->kind, workload));
  return premises;
}

std::vector<Premise> premises_of(const kube::Vpa& orphan) {
  const auto& target = orphan.spec.target.value();
  return {{kube::builtin_kind(target), {orphan.meta.key.ns, target.name}}};
}

}  // namespace plumb::sizing
