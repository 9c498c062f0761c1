#include "sizing/policy/enrolment.hpp"

#include "kube/base/scramble.hpp"
#include "sizing/settings/annotations.hpp"
#include "sizing/settings/settings_resolver.hpp"

namespace plumb::sizing {
namespace {

/// It depends on the workload alone, so raising `percent` only adds workloads.
bool is_within(std::int64_t percent, const kube::Workload& workload) {
  const auto hash = stable_hash(fmt::format("{}/{}", workload.kind->name, workload.meta.key));
  return std::cmp_less(kube::scramble(hash) % 100, percent);
}

/// The workload's annotations, without those that the policy's VPA must not get.
std::map<Name, Name> overrides_in(const kube::Workload& workload, const VpaFlags& flags,
                                  Name& problem) {
  if (workload.annotations.empty()) return {};
  std::map<Name, Name> overrides{workload.annotations.begin(), workload.annotations.end()};
  for (const auto key :
       {kube::policy_key, kube::from_workload_annotation, kube::outside_percent_annotation})
    overrides.erase(Name{key});
  for (const auto& one : read_annotations(workload.annotations, flags).problems) {
    if (one.handling != OnBadValue::refuse) continue;
    overrides.erase(one.key);
    problem = Name{fmt::format("{} {}: {}: {}", workload.kind->name, workload.meta.key,
                               field_path_of(one), one.message)};
  }
  return overrides;
}

kube::PolicyVpa vpa_for(const kube::WorkloadPtr& workload, const kube::SizingPolicyPtr& policy,
                        std::map<Name, Name> annotations) {
  const bool acts = policy->within_percent.json != policy->outside_percent.json;
  kube::PolicyVpa vpa{workload, policy, !acts || is_within(policy->percent, *workload)};
  const auto set = [&](std::string_view key, std::string_view value) {
    annotations.try_emplace(Name{key}, value);
  };
  if (!annotations.empty()) {
    set(kube::from_workload_annotation,
        fmt::format("{}", fmt::join(std::views::keys(annotations), ",")));
  }
  annotations.insert(policy->annotations.begin(), policy->annotations.end());
  set(kube::policy_key, policy->name().view());
  set(kube::round_memory_annotation, "true");
  if (!vpa.is_within_percent)
    set(kube::outside_percent_annotation, fmt::to_string(policy->percent));
  vpa.annotations =
      kube::StringMap{std::vector<kube::StringMap::Entry>{annotations.begin(), annotations.end()}};
  return vpa;
}

/// An invalid policy keeps its VPAs, even if a typo in it has changed what it selects.
bool selects(const CheckedPolicy& checked, const NamespaceWorkloads::Entry& entry,
             const kube::Namespace& ns, const Name& own_namespace) {
  const auto& policy = *checked.policy;
  if (entry.workload->has_builtin_controller()) return false;
  if (!checked.error.empty() && entry.from_policy &&
      entry.from_policy->policy_label == kube::policy_label_value(policy.name())) {
    return true;
  }
  return may_select(policy, ns, *entry.workload->kind, own_namespace) &&
         policy.workloads.matches(entry.workload->labels);
}

Enrolment enrolment_of(const NamespaceWorkloads::Entry& entry, const kube::Namespace& ns,
                       const PolicySet& policies) {
  Enrolment enrolment{entry};
  const CheckedPolicy* winner = nullptr;
  for (const auto& checked : policies.in_order) {
    if (!selects(checked, entry, ns, policies.own_namespace)) continue;
    enrolment.selected_by.push_back(checked.policy);
    if (!winner) winner = &checked;
  }
  if (winner && (ns.opts_out || entry.workload->opts_out)) {
    enrolment.coverage = Coverage::opted_out;
  } else if (winner && entry.hand_written) {
    enrolment.coverage = Coverage::hand_written;
  } else if (winner && !winner->error.empty()) {
    enrolment.coverage = Coverage::invalid_policy;
    return enrolment;
  } else if (winner) {
    enrolment.coverage = Coverage::covered;
    enrolment.wanted = vpa_for(entry.workload, winner->policy,
                               overrides_in(*entry.workload, policies.flags, enrolment.problem));
  }

  const auto& stored = entry.from_policy;
  if (!stored) {
    enrolment.edit = enrolment.wanted ? VpaEdit::create : VpaEdit::none;
  } else if (!stored->meta.deleting && !enrolment.wanted) {
    enrolment.edit = VpaEdit::remove;
  } else if (!stored->meta.deleting &&
             !is_up_to_date(*stored, *enrolment.wanted, policies.flags.gates)) {
    enrolment.edit = VpaEdit::update;
  }
  return enrolment;
}

}  // namespace

bool may_select(const kube::SizingPolicy& policy, const kube::Namespace& ns, const kube::Kind& kind,
                const Name& own_namespace) {
  const auto& name = ns.meta.key.name;
  return std::ranges::count(policy.kinds, &kind) > 0 &&
         (policy.namespaces ? policy.namespaces->matches(ns.labels)
                            : name != "kube-system" && name != own_namespace);
}

bool is_up_to_date(const kube::Vpa& stored, const kube::PolicyVpa& wanted,
                   const FeatureGates& gates) {
  const auto is_stored = [&](const kube::StringMap::Entry& annotation) {
    return std::ranges::count(stored.annotations, annotation) > 0;
  };
  return stored.defect.empty() && stored.owner_uid == wanted.workload->meta.uid &&
         stored.policy_label == kube::policy_label_value(wanted.policy->name()) &&
         with_gates_applied(stored.spec, gates) == with_gates_applied(wanted.spec(), gates) &&
         std::ranges::all_of(wanted.annotations, is_stored) &&
         wanted.outdated_annotations(stored).empty();
}

std::vector<Enrolment> enrol(const NamespaceWorkloads& workloads, const PolicySet& policies) {
  std::vector<Enrolment> all;
  if (!workloads.object || workloads.object->meta.deleting) return all;
  for (const auto& entry : workloads.entries) {
    // The garbage collector is deleting its VPA.
    if (entry.workload->meta.deleting) continue;
    auto enrolment = enrolment_of(entry, *workloads.object, policies);
    if (!enrolment.selected_by.empty() || entry.from_policy) all.push_back(std::move(enrolment));
  }
  return all;
}

void count(const Enrolment& enrolment, std::map<Name, kube::PolicyCounts>& by_policy) {
  for (const auto& policy : enrolment.selected_by) {
    auto& counts = by_policy[policy->name()];
    if (enrolment.coverage == Coverage::opted_out) {
      ++counts.opted_out;
    } else if (enrolment.coverage == Coverage::hand_written) {
      ++counts.lost_to_vpas;
    } else if (policy != enrolment.selected_by.front()) {
      ++counts.lost_to_policies;
    } else if (enrolment.wanted || enrolment.entry.from_policy) {
      const auto& spec = enrolment.wanted ? enrolment.wanted->vpa_template().spec
                                          : enrolment.entry.from_policy->spec;
      ++counts.covered;
      if (spec.changes_pods()) ++counts.acting;
    }
  }
}

}  // namespace plumb::sizing
