#include "sizing/base/condition_state.hpp"

#include "kube/api/encode.hpp"
#include "kube/api/size_record_json.hpp"
#include "kube/base/json.hpp"
#include "sizing/base/amounts.hpp"
#include "sizing/base/conditions.hpp"
#include "sizing/base/old_condition_messages.hpp"

namespace plumb::sizing {
namespace {

constexpr int condition_state_version = 1;

Name encode_state(nlohmann::json state) {
  state["version"] = condition_state_version;
  return Name{kube::to_text(state)};
}

template <class Decoder, class State = std::invoke_result_t<Decoder, const kube::Json&>>
std::optional<State> decode_state(std::string_view text, const Decoder& decoder) {
  if (text.empty()) return std::nullopt;
  const auto checked = [&](const kube::Json& state) {
    if (state["version"].integer() != condition_state_version) state.reject("unknown version");
    return std::optional{decoder(state)};
  };
  return kube::decode(text, checked).value_or(std::nullopt);
}

template <class Integer>
Integer stored_count(const kube::Json& field) {
  const auto count = field.integer().value_or(-1);
  if (!std::in_range<Integer>(count)) field.reject("out of range");
  return static_cast<Integer>(count);
}

PreviousSize decode_previous_size(const kube::Json& state) {
  const auto failures = std::clamp<std::int64_t>(state["failures"].integer().value_or(0), 0, 1000);
  PreviousSize size{.failures = static_cast<int>(failures)};
  for (const auto container : state["requests"].fields())
    size.requests[Name{container.key()}] = container.resource_list();
  return size;
}

std::vector<RuleAmount> decode_rule_amounts(const kube::Json& state) {
  std::vector<RuleAmount> amounts;
  for (const auto one : state["amounts"].items()) {
    const auto resource = resource_named(one["resource"].text());
    const auto amount = one["amount"].quantity();
    if (!resource || !amount) one.reject("needs a resource and an amount");
    ClusterSize set_at;
    for (const auto unit : all_units) {
      if (const auto count = one["setAt"][noun_of(unit)])
        set_at[unit] = stored_count<std::uint32_t>(count);
    }
    amounts.push_back({one["container"].name(), *resource, kube::amount_of(*resource, *amount),
                       one["only"].flag(), set_at, stored_count<std::uint32_t>(one["rule"]),
                       one["shrinksAt"].time()});
  }
  return amounts;
}

std::vector<HpaSize> decode_hpa_sizes(const kube::Json& state) {
  std::vector<HpaSize> sizes;
  for (const auto one : state["containers"].fields()) {
    auto& size = sizes.emplace_back(HpaSize{.container = Name{one.key()},
                                            .is_learning = one["learning"].flag(),
                                            .killed_at = one["killedAt"].time().value_or(Time{})});
    const auto requests = one["requests"].resource_list();
    for (const auto resource : all_resources) {
      size.requests[resource] =
          std::clamp(kube::amount_in(requests, resource), Amount{}, largest_estimate);
    }
  }
  return sizes;
}

}  // namespace

Name encode_failures(int failures) { return encode_state({{"failures", failures}}); }

std::optional<int> failures_in(const kube::Condition& condition) {
  if (const auto old = old_message::failures(condition)) return old;
  return decode_state(condition.state.view(), [](const kube::Json& state) -> int {
    return stored_count<std::uint16_t>(state["failures"]);
  });
}

Name encode_recommender(const Name& recommender) {
  return encode_state({{"recommender", recommender.view()}});
}

std::optional<Name> recommender_in(const kube::Condition& condition) {
  if (auto old = old_message::recommender(condition)) return old;
  return decode_state(condition.state.view(), [](const kube::Json& state) {
    if (!state["recommender"]) state.reject("needs a recommender");
    return state["recommender"].name();
  });
}

Name encode_previous_size(const PreviousSize& size) {
  nlohmann::json state{{"failures", size.failures}};
  for (const auto& [container, requests] : size.requests) {
    auto& entry = state["requests"][container.str()] = nlohmann::json::object();
    for (const auto resource : all_resources) {
      if (requests[resource]) entry[std::string{name_of(resource)}] = requests[resource]->str();
    }
  }
  return encode_state(std::move(state));
}

std::optional<PreviousSize> previous_size_in(const kube::Condition& condition) {
  return decode_state(condition.state.view(), decode_previous_size);
}

Name encode_rollback_state(const kube::Rollback& rollback) {
  return encode_state(kube::encode_rollback(rollback));
}

std::optional<kube::Rollback> rollback_in(const kube::Condition& condition) {
  return decode_state(condition.state.view(), kube::decode_rollback);
}

Name encode_rule_amounts(std::span<const RuleAmount> amounts) {
  nlohmann::json state;
  for (const auto& one : amounts) {
    auto& entry = state["amounts"].emplace_back();
    entry = {{"container", one.container.view()},
             {"resource", name_of(one.resource)},
             {"amount", kube::quantity_of(one.resource, one.amount).str()},
             {"only", one.is_only_source},
             {"rule", one.rule}};
    for (const auto unit : all_units) {
      if (one.set_at[unit]) entry["setAt"][std::string{noun_of(unit)}] = *one.set_at[unit];
    }
    if (one.shrinks_at) entry["shrinksAt"] = kube::format_time(*one.shrinks_at);
  }
  return encode_state(std::move(state));
}

std::vector<RuleAmount> rule_amounts_in(const kube::VpaStatus& status) {
  const auto* const found = find_condition(status, "SizedByCluster");
  if (!found) return {};
  auto amounts = old_message::rule_amounts(*found);
  if (amounts.empty())
    amounts = decode_state(found->state.view(), decode_rule_amounts).value_or(amounts);
  std::erase_if(amounts, [](const RuleAmount& one) {
    return one.amount < Amount{1} || one.amount > largest_estimate;
  });
  return amounts;
}

Name encode_hpa_sizes(std::span<const HpaSize> sizes) {
  nlohmann::json state;
  for (const auto& size : sizes) {
    auto& entry = state["containers"][size.container.str()];
    for (const auto resource : all_resources) {
      if (const auto amount = size.requests[resource]; amount.value > 0)
        entry["requests"][std::string{name_of(resource)}] =
            kube::quantity_of(resource, amount).str();
    }
    if (size.is_learning) entry["learning"] = true;
    if (size.killed_at != Time{}) entry["killedAt"] = kube::format_time(size.killed_at);
  }
  return encode_state(std::move(state));
}

std::vector<HpaSize> hpa_sizes_in(std::span<const kube::Condition> conditions) {
  const auto* const found = find_condition(conditions, "SizedForHpa");
  if (!found) return {};
  return decode_state(found->state.view(), decode_hpa_sizes).value_or(std::vector<HpaSize>{});
}

}  // namespace plumb::sizing
