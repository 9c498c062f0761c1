#include "kube/api/vpa_conditions.hpp"

#include "kube/api/encode.hpp"
#include "kube/base/json.hpp"

namespace plumb::kube {
namespace {

constexpr std::string_view state_type_prefix = "plumb.vpa/";

nlohmann::json encode_condition(const Condition& condition) {
  nlohmann::json json{{"type", condition.type.view()}, {"status", condition.status.view()}};
  if (!condition.reason.empty()) json["reason"] = condition.reason.view();
  if (!condition.message.empty()) json["message"] = condition.message.view();
  if (condition.since) json["lastTransitionTime"] = format_time(*condition.since);
  if (condition.observed_generation > 0) json["observedGeneration"] = condition.observed_generation;
  return json;
}

}  // namespace

std::vector<Condition> decode_conditions(const Json& list) {
  std::vector<Condition> conditions;
  for (const auto one : list.items()) {
    if (one["type"].text().starts_with(state_type_prefix)) continue;
    conditions.push_back({one["type"].name(), one["status"].name(), one["reason"].name(),
                          one["message"].name(), one["lastTransitionTime"].time(),
                          one["observedGeneration"].integer().value_or(0)});
  }
  for (const auto one : list.items()) {
    const auto type = one["type"].text();
    if (!type.starts_with(state_type_prefix)) continue;
    for (auto& owner : conditions) {
      if (owner.type == type.substr(state_type_prefix.size())) owner.state = one["message"].name();
    }
  }
  return conditions;
}

nlohmann::json encode_conditions(const std::vector<Condition>& conditions) {
  nlohmann::json list;
  for (const auto& one : conditions) list.push_back(encode_condition(one));
  for (const auto& one : conditions) {
    if (one.state.empty()) continue;
    list.push_back(encode_condition({Name{fmt::format("{}{}", state_type_prefix, one.type)},
                                     Name{"True"}, Name{"InternalState"}, one.state, one.since}));
  }
  return list;
}

}  // namespace plumb::kube
