#include "cli/plan/policy_files.hpp"

#include <nlohmann/json.hpp>

#include "cli/plan/policy_schema.hpp"
#include "kube/api/encode.hpp"
#include "kube/base/json.hpp"
#include "kube/base/valid_names.hpp"
#include "kube/base/yaml.hpp"

namespace plumb::cli::plan {
namespace {

const kube::Kind& policy_kind = kube::kinds::sizing_policy;

/// Empty if there is no text at that place.
std::string text_at(const nlohmann::json& object, const std::string& pointer) {
  const nlohmann::json::json_pointer place{pointer};
  return object.contains(place) && object[place].is_string() ? object[place].get<std::string>()
                                                             : "";
}

std::optional<Error> error_outside_spec(const nlohmann::json& object) {
  if (text_at(object, "/apiVersion") != policy_kind.api_version())
    return Error{fmt::format("apiVersion: must be {}", policy_kind.api_version())};
  if (text_at(object, "/kind") != policy_kind.name)
    return Error{fmt::format("kind: must be {}", policy_kind.name)};
  if (!kube::is_object_name(text_at(object, "/metadata/name")))
    return Error{"metadata.name: must be 1 to 253 lower-case letters, digits, - and ."};
  for (const auto& [field, value] : object.items()) {
    constexpr std::array known{"apiVersion", "kind", "metadata", "spec", "status"};
    if (std::ranges::count(known, field) == 0)
      return Error{fmt::format("{}: unknown field; does it belong in spec?", field.substr(0, 80))};
  }
  return std::nullopt;
}

}  // namespace

void PolicyFiles::add(std::string_view file, std::string_view text) {
  const auto found_before = policies.size() + errors.size();
  kube::for_each_document(text, {.refuses_repeated_keys = true}, [&](const auto& document) {
    const auto place = fmt::format("{}:{}", file, document.first_line);
    if (!document.json) {
      errors.push_back({fmt::format("{}: {}", file, document.json.error().message)});
      return;
    }
    const auto object = nlohmann::json::parse(*document.json, nullptr, false);
    if (text_at(object, "/kind").ends_with("List") && object.contains("items")) {
      for (const auto& item : object["items"]) add_object(item, place);
    } else {
      add_object(object, place);
    }
  });
  if (policies.size() + errors.size() == found_before)
    errors.push_back({fmt::format("{} has no SizingPolicy", file)});
}

void PolicyFiles::add_object(const nlohmann::json& object, std::string_view place) {
  if (!object.is_object()) return;
  const auto kind = text_at(object, "/kind");
  if (kind != policy_kind.name && !text_at(object, "/apiVersion").starts_with(policy_kind.group))
    return;
  const auto name = text_at(object, "/metadata/name").substr(0, kube::longest_name);
  for (const auto& error : add_policy(object))
    errors.push_back({fmt::format("{}: SizingPolicy {:?}: {}", place, name, error.message)});
}

std::vector<Error> PolicyFiles::add_policy(const nlohmann::json& object) {
  if (auto error = error_outside_spec(object)) return {std::move(*error)};
  const auto spec = object.value("spec", nlohmann::json{});
  auto against_crd = check_against_crd(spec);
  if (!against_crd.structure.empty()) return std::move(against_crd.structure);

  const nlohmann::json stored{{"metadata", {{"name", object["metadata"]["name"]}}}, {"spec", spec}};
  auto policy = kube::decode(stored.dump(), kube::decode_sizing_policy);
  if (!policy) return {policy.error()};
  if (auto found = sizing::errors_in(*policy, flags_); !found.empty()) return found;
  if (!against_crd.patterns.empty()) return std::move(against_crd.patterns);
  if (std::ranges::count(policies, policy->name(), &kube::SizingPolicy::name) > 0)
    return {{"metadata.name: an earlier policy has the same name"}};
  policies.push_back(std::make_shared<const kube::SizingPolicy>(std::move(*policy)));
  return {};
}

}  // namespace plumb::cli::plan
