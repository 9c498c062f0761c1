#include "cli/plan/preview.hpp"

namespace plumb::cli::plan {
namespace {

using Policies = std::vector<kube::SizingPolicyPtr>;

bool has_policy(const Policies& policies, const Name& name) {
  return std::ranges::count(policies, name, &kube::SizingPolicy::name) > 0;
}

bool is_affected(const sizing::Enrolment& enrolment, const Policies& from_files) {
  return std::ranges::any_of(from_files, [&](const kube::SizingPolicyPtr& policy) {
    const auto& stored = enrolment.entry.from_policy;
    return std::ranges::count(enrolment.selected_by, policy) > 0 ||
           (stored && stored->policy_label == kube::policy_label_value(policy->name()));
  });
}

Result<> note_invalid_policies(const sizing::PolicySet& policies, const Policies& from_files,
                               std::vector<std::string>& notes) {
  for (const auto& [policy, error] : policies.in_order) {
    if (error.empty()) continue;
    if (has_policy(from_files, policy->name())) {
      return fail("SizingPolicy {:?}: with the flags of Plumb in the namespace {}: {}",
                  policy->name().view(), policies.own_namespace, error);
    }
    notes.push_back(fmt::format("the cluster's policy {} is invalid: {}", policy->name(), error));
  }
  return {};
}

}  // namespace

Result<Preview> preview(PreviewInputs inputs, const sizing::RecommenderRules& rules) {
  auto all = inputs.from_files;
  std::ranges::copy_if(inputs.from_cluster, std::back_inserter(all), [&](const auto& policy) {
    return !has_policy(inputs.from_files, policy->name());
  });
  Preview result{.gaps = std::move(inputs.snapshot.gaps)};
  auto& inventory = inputs.snapshot.inventory;
  auto namespaces = inventory.namespace_names();
  std::map<Name, kube::PolicyCounts> counts;
  for (const auto& settings : inputs.installations) {
    const sizing::PolicySet policies{all, settings.vpa_flags(), settings.own_namespace};
    if (auto valid = note_invalid_policies(policies, inputs.from_files, result.notes); !valid)
      return fail(valid.error());
    const auto served = std::ranges::partition(
        namespaces, [&](const Name& ns) { return !settings.scope.covers(ns); });
    for (const auto& ns : served) {
      for (auto& enrolment : sizing::enrol(inventory.workloads_in(ns), policies)) {
        sizing::count(enrolment, counts);
        if (is_affected(enrolment, inputs.from_files))
          result.workloads.push_back({std::move(enrolment)});
      }
    }
    namespaces.erase(served.begin(), served.end());
  }
  if (!namespaces.empty()) {
    result.notes.push_back(fmt::format("Plumb does not work in {} of the namespaces, such as {}",
                                       namespaces.size(), std::ranges::min(namespaces)));
  }

  std::ranges::sort(result.workloads, {}, [](const WorkloadPreview& one) {
    const auto& key = one.workload().meta.key;
    return std::tuple{key.ns.view(), one.workload().kind->name, key.name.view()};
  });
  for (auto& workload : result.workloads) {
    if (workload.enrolment.wanted) preview_sizes(workload, inventory, rules, inputs.now);
    if (const auto& problem = workload.enrolment.problem; !problem.empty())
      result.notes.push_back(problem.str());
  }
  for (const auto& [policy, error] : sizing::PolicySet{all, {}, {}}.in_order) {
    result.policies.push_back(
        {policy, has_policy(inputs.from_files, policy->name()), counts[policy->name()]});
  }
  return result;
}

}  // namespace plumb::cli::plan
