#include "kube/api/policy_vpa.hpp"

#include "kube/api/encode.hpp"
#include "kube/base/json.hpp"
#include "kube/base/scramble.hpp"
#include "kube/base/text.hpp"

namespace plumb::kube {
namespace {

constexpr std::size_t longest_label_value = 63;

std::string hash_suffix(std::string_view text) {
  return fmt::format("-{:08x}", scramble(stable_hash(text)) >> 32U);
}

/// What is the same in a new VPA and in a patch.
nlohmann::json policy_vpa_content(const PolicyVpa& vpa) {
  const auto& workload = *vpa.workload;
  nlohmann::json reference{{"apiVersion", workload.kind->api_version()},
                           {"kind", workload.kind->name},
                           {"name", workload.meta.key.name.view()}};
  nlohmann::json object{{"spec", nlohmann::json::parse(vpa.vpa_template().json)}};
  object["spec"]["targetRef"] = reference;
  reference["uid"] = workload.meta.uid.view();
  reference["controller"] = true;
  auto& metadata = object["metadata"];
  metadata["ownerReferences"].push_back(std::move(reference));
  metadata["labels"][policy_key] = policy_label_value(vpa.policy->name()).view();
  for (const auto& [key, value] : vpa.annotations)
    metadata["annotations"][key.view()] = value.view();
  return object;
}

}  // namespace

bool decode_opt_out(const Json& metadata) {
  return lower_case(metadata["annotations"][policy_key].text()) == policy_opt_out ||
         lower_case(metadata["labels"][policy_key].text()) == policy_opt_out;
}

Name policy_vpa_name(const ObjectRef& workload) {
  constexpr std::size_t longest_container_name = 63;
  const auto whole = fmt::format("plumb-{}-{}", lower_case(workload.kind.view()), workload.name);
  return name_with_suffix(whole, hash_suffix(whole), longest_name - longest_container_name - 1);
}

Name policy_label_value(const Name& policy) {
  if (policy.view().size() <= longest_label_value) return policy;
  return name_with_suffix(policy.view(), hash_suffix(policy.view()), longest_label_value);
}

bool is_set_by_policies(std::string_view key) {
  return key == round_memory_annotation || key == from_workload_annotation ||
         key == outside_percent_annotation ||
         std::ranges::count(policy_settings, key, &PolicySetting::annotation) > 0;
}

bool is_from_workload(const StringMap& annotations, std::string_view key) {
  return std::ranges::count(split(annotations.find(from_workload_annotation).value_or(""), ","),
                            key) > 0;
}

VpaSpec PolicyVpa::spec() const {
  auto spec = vpa_template().spec;
  spec.target = workload->ref();
  return spec;
}

std::vector<std::string_view> PolicyVpa::outdated_annotations(const Vpa& stored) const {
  std::vector<std::string_view> keys;
  for (const auto& [name, value] : stored.annotations) {
    const auto key = name.view();
    if (!annotations.find(key) &&
        (is_set_by_policies(key) || is_from_workload(stored.annotations, key))) {
      keys.push_back(key);
    }
  }
  return keys;
}

std::string encode_policy_vpa(const PolicyVpa& vpa) {
  auto object = new_object(kinds::vpa, vpa.key());
  object.update(policy_vpa_content(vpa), true);
  return to_text(object);
}

std::string encode_policy_vpa_patch(const PolicyVpa& vpa, const Vpa& stored) {
  auto patch = policy_vpa_content(vpa);
  patch["metadata"]["resourceVersion"] = stored.meta.version;
  for (const auto key : vpa.outdated_annotations(stored))
    patch["metadata"]["annotations"][key] = nullptr;
  // Null removes a field, and `emplace` leaves those alone that the policy sets.
  auto& spec = patch["spec"];
  for (const auto* const field : {"resourcePolicy", "recommenders", "startupBoost"})
    spec.emplace(field, nullptr);
  for (const auto* const field : {"minReplicas", "evictAfterOOMSeconds", "evictionRequirements"})
    spec["updatePolicy"].emplace(field, nullptr);
  return to_text(patch);
}

}  // namespace plumb::kube
