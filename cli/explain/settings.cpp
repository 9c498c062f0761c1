// Where each of a VPA's settings comes from.

#include "cli/explain/explanation.hpp"
#include "kube/api/policy_vpa.hpp"
#include "sizing/decrease/floor_finder.hpp"
#include "sizing/pod/limit_removal.hpp"

namespace plumb::cli::explain {
namespace {

using SettingSource = SettingExplanation::Source;

SettingSource source_of_annotation(const kube::Vpa& vpa, std::string_view key) {
  if (!vpa.is_from_policy()) return SettingSource::vpa;
  if (kube::is_from_workload(vpa.annotations, key)) return SettingSource::workload;
  return kube::is_set_by_policies(key) ? SettingSource::policy : SettingSource::vpa;
}

void add_spec(const kube::Vpa& vpa, std::vector<SettingExplanation>& settings) {
  const auto source = vpa.is_from_policy() ? SettingSource::policy : SettingSource::vpa;
  std::string mode{name_of(vpa.spec.mode())};
  if (const auto percent = vpa.annotations.find(kube::outside_percent_annotation))
    mode += fmt::format(", because the workload is not among the {}% that act", *percent);
  settings.push_back({"updateMode", mode, vpa.spec.stated_mode ? source : SettingSource::flags});
  if (vpa.spec.min_replicas)
    settings.push_back({"minReplicas", fmt::to_string(*vpa.spec.min_replicas), source});
  if (vpa.spec.policies.empty()) return;
  const auto names = vpa.spec.policies | std::views::transform(&kube::ContainerPolicy::container);
  settings.push_back(
      {"resourcePolicy", fmt::format("for the containers {}", fmt::join(names, ", ")), source});
}

void add_annotations(const sizing::VpaView& view, std::vector<SettingExplanation>& settings) {
  const auto& vpa = *view.vpa;
  const auto& in_force = *view.settings;
  for (const auto& [name, value] : vpa.annotations) {
    const auto key = name.view();
    if (key == kube::policy_key || key == kube::from_workload_annotation ||
        key == kube::outside_percent_annotation || key == kube::pause_keys.record ||
        (key == kube::pin_annotation && in_force.pin)) {
      continue;
    }
    const bool is_invalid =
        std::ranges::count(in_force.problems, name, &sizing::AnnotationProblem::key) > 0;
    settings.push_back({name.str(), value.str(), source_of_annotation(vpa, key), is_invalid});
  }
  // In the order of `policy_settings`.
  const std::array<std::string, kube::policy_settings.size()> defaults{
      std::string{name_of(in_force.recommender.estimator)},
      kube::readable(in_force.decreases.min_history),
      kube::readable(in_force.decreases.trial_duration),
      std::string{sizing::hpa_mode_names.at(static_cast<std::size_t>(in_force.hpa_mode))},
      "cpu=Ratio,memory=Ratio",
      "at any time"};
  for (std::size_t index = 0; index < defaults.size(); ++index) {
    const auto key = kube::policy_settings.at(index).annotation;
    if (!vpa.annotations.find(key))
      settings.push_back({std::string{key}, defaults.at(index), SettingSource::flags});
  }
}

/// A pod's own notes name a LimitRange that forbids the removal, but they know of no quota.
void add_quota_note(const Inputs& inputs, std::vector<Note>& notes) {
  const auto* const pod = inputs.view->newest_pod();
  if (!pod) return;
  const auto& spec = inputs.view->vpa->spec;
  const auto floors = sizing::FloorFinder{*inputs.view, inputs.now}.for_new_pod(*pod);
  if (sizing::limits_to_remove(*pod, spec, floors, sizing::QuotaAccount{inputs.quotas}) !=
      sizing::limits_to_remove(*pod, spec, floors, {})) {
    notes.push_back({"LimitNotRemoved",
                     "the rule None removes no limit, not even from new pods, "
                     "because a ResourceQuota on limits refuses such pods"});
  }
}

}  // namespace

void explain_settings(const Inputs& inputs, Explanation& explanation) {
  const auto& vpa = *inputs.view->vpa;
  if (vpa.is_from_policy())
    explanation.policy = vpa.annotations.find(kube::policy_key).value_or(vpa.policy_label.view());
  add_spec(vpa, explanation.settings);
  add_annotations(*inputs.view, explanation.settings);
  add_quota_note(inputs, explanation.notes);
}

}  // namespace plumb::cli::explain
