#include "kube/api/sizing_policy.hpp"

#include "kube/api/encode.hpp"
#include "kube/base/json.hpp"

namespace plumb::kube {
namespace {

constexpr auto count_fields = std::to_array<std::pair<const char*, std::int64_t PolicyCounts::*>>({
    {"covered", &PolicyCounts::covered},
    {"acting", &PolicyCounts::acting},
    {"lostToPolicies", &PolicyCounts::lost_to_policies},
    {"lostToVpas", &PolicyCounts::lost_to_vpas},
    {"optedOut", &PolicyCounts::opted_out},
});

nlohmann::json encode_counts(const PolicyCounts& counts) {
  nlohmann::json json;
  for (const auto& [name, count] : count_fields) json[name] = counts.*count;
  return json;
}

PolicyStatus decode_policy_status(const Json& json) {
  PolicyStatus status{json["observedGeneration"].integer().value_or(0)};
  for (const auto one : json["installations"].items()) {
    auto& report = status.reports.emplace_back(
        PolicyReport{one["name"].name(), {}, one["reason"].name(), one["problem"].name()});
    for (const auto& [name, count] : count_fields)
      report.counts.*count = one[name].integer().value_or(0);
  }
  for (const auto condition : json["conditions"].items())
    status.ready_changed = condition["lastTransitionTime"].time();
  return status;
}

/// An error names the selector, and not only the part of it that is wrong.
Selector decode_policy_selector(const Json& json) try {
  return decode_selector(json);
} catch (const DecodeError& error) {
  if (std::string_view{error.what()}.starts_with(json.key())) throw;
  json.reject(error.what());
}

std::vector<const Kind*> decode_workload_kinds(const Json& names) {
  if (!names)
    return {&kinds::deployment, &kinds::stateful_set, &kinds::daemon_set, &kinds::cron_job};
  std::vector<const Kind*> all;
  for (const auto name : names.items()) {
    const auto* const found = std::ranges::find(kinds::workloads, name.text(), &Kind::name);
    if (found == kinds::workloads.end())
      name.reject(fmt::format("{:?} is not a built-in kind of workload", name.text()));
    all.push_back(*found);
  }
  return all;
}

StringMap decode_policy_settings(const Json& spec) {
  std::vector<StringMap::Entry> annotations;
  for (const auto& [field, annotation] : policy_settings) {
    const auto value = spec[field];
    std::vector<std::string> parts;
    if (field == "limits") {
      for (const auto resource : all_resources) {
        if (const auto rule = value[name_of(resource)])
          parts.push_back(fmt::format("{}={}", name_of(resource), rule.text()));
      }
    } else if (field == "decreaseWindows") {
      for (const auto window : value.items()) parts.push_back(window.str());
    } else if (value) {
      parts.push_back(value.str());
    }
    if (!parts.empty())
      annotations.emplace_back(annotation,
                               fmt::to_string(fmt::join(parts, field == "limits" ? "," : "; ")));
  }
  return StringMap{std::move(annotations)};
}

VpaTemplate template_from(const nlohmann::json& spec) {
  const auto vpa = decode(to_text({{"spec", spec}}), decode_vpa);
  if (!vpa) throw DecodeError{vpa.error().message};
  if (!vpa->defect.empty()) throw DecodeError{vpa->defect.str()};
  return {to_text(spec), vpa->spec};
}

void decode_templates(const Json& json, SizingPolicy& policy) {
  nlohmann::json spec;
  for (const auto* const part : {"updatePolicy", "resourcePolicy"}) {
    if (json[part].fields().size() > 0) spec[part] = nlohmann::json::parse(json[part].dump());
  }
  auto& mode = spec["updatePolicy"]["updateMode"];
  if (json["updatePolicy"]["updateMode"].text().empty()) mode = name_of(UpdateMode::off);
  policy.within_percent = template_from(spec);

  mode = name_of(UpdateMode::off);
  if (policy.within_percent.spec.has_boost()) {
    for (auto& container : spec["resourcePolicy"]["containerPolicies"]) {
      if (container.is_object()) container.erase("startupBoost");
    }
  }
  policy.outside_percent = template_from(spec);
}

void decode_policy_spec(const Json& json, SizingPolicy& policy) {
  policy.priority = json["priority"].integer().value_or(0);
  if (const auto selector = json["namespaceSelector"])
    policy.namespaces = decode_policy_selector(selector);
  if (const auto selector = json["workloadSelector"])
    policy.workloads = decode_policy_selector(selector);
  policy.percent = json["percent"].integer().value_or(policy.percent);
  decode_templates(json, policy);
  policy.annotations = decode_policy_settings(json);
  policy.kinds = decode_workload_kinds(json["kinds"]);
}

}  // namespace

PolicyCounts& PolicyCounts::operator+=(const PolicyCounts& more) {
  for (const auto& [name, count] : count_fields) this->*count += more.*count;
  return *this;
}

const PolicyReport* PolicyStatus::first_problem() const {
  const auto found = std::ranges::find_if_not(reports, &Name::empty, &PolicyReport::reason);
  return found == reports.end() ? nullptr : &*found;
}

SizingPolicy decode_sizing_policy(const Json& object) {
  SizingPolicy policy{decode_metadata(object["metadata"]), decode_policy_status(object["status"])};
  try {
    decode_policy_spec(object["spec"], policy);
  } catch (const DecodeError& error) {
    policy.defect = Name{error.what()};
  }
  return policy;
}

std::string encode_policy_status(const SizingPolicy& policy, const PolicyStatus& status) {
  PolicyCounts total;
  auto installations = nlohmann::json::array();
  for (const auto& report : status.reports) {
    total += report.counts;
    auto& entry = installations.emplace_back(encode_counts(report.counts));
    entry["name"] = report.installation.view();
    if (report.reason.empty()) continue;
    entry["reason"] = report.reason.view();
    entry["problem"] = report.problem.view();
  }
  auto json = encode_counts(total);
  json["observedGeneration"] = status.observed_generation;
  json["installations"] = std::move(installations);
  const auto* const problem = status.first_problem();
  json["conditions"].push_back(
      {{"type", "Ready"},
       {"status", problem ? "False" : "True"},
       {"reason", problem ? problem->reason.view() : "Applied"},
       {"message", problem ? problem->problem.view() : "every covered workload has its VPA"},
       {"observedGeneration", status.observed_generation},
       {"lastTransitionTime", time_or_null(status.ready_changed)}});
  return to_text({{"metadata", {{"resourceVersion", policy.meta.version}}}, {"status", json}});
}

}  // namespace plumb::kube
