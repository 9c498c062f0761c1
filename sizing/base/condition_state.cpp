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

nlohmann::json encode_cluster_size(const ClusterSize& size) {
  auto counts = nlohmann::json::object();
  for (const auto unit : all_units) {
    if (size[unit]) counts[std::string{noun_of(unit)}] = *size[unit];
  }
  return counts;
}

ClusterSize decode_cluster_size(const kube::Json& counts) {
  ClusterSize size;
  for (const auto unit : all_units) {
    if (const auto count = counts[noun_of(unit)]) size[unit] = stored_count<std::uint32_t>(count);
  }
  return size;
}

nlohmann::json encode_rule_amount(const RuleAmount& one) {
  const auto text_of = [&](Amount amount) { return kube::quantity_of(one.resource, amount).str(); };
  nlohmann::json entry{{"container", one.container.view()},
                       {"resource", name_of(one.resource)},
                       {"amount", text_of(one.amount)},
                       {"only", one.is_only_source},
                       {"rule", one.rule}};
  if (one.set_at != ClusterSize{}) entry["setAt"] = encode_cluster_size(one.set_at);
  if (one.shrinks_at) entry["shrinksAt"] = kube::format_time(*one.shrinks_at);
  if (const auto& [amount, size] = one.recent_peak; amount.value > 0)
    entry["recentPeak"] = {{"amount", text_of(amount)}, {"at", encode_cluster_size(size)}};
  if (const auto& [raises, highest, until] = one.surge; raises > 0) {
    entry["surge"] = {
        {"raises", raises}, {"highest", text_of(highest)}, {"until", kube::format_time(until)}};
  }
  if (one.shrunk_at) entry["shrunkAt"] = kube::format_time(*one.shrunk_at);
  if (one.most_used) entry["mostUsed"] = text_of(*one.most_used);
  if (one.lacks_usage) entry["lacksUsage"] = true;
  return entry;
}

RuleAmount decode_rule_amount(const kube::Json& one) {
  const auto resource = resource_named(one["resource"].text());
  const auto amount = one["amount"].quantity();
  if (!resource || !amount) one.reject("needs a resource and an amount");
  const auto amount_in = [&](const kube::Json& field) {
    return std::clamp(kube::amount_of(*resource, field.quantity().value_or(kube::Quantity{})),
                      Amount{}, largest_estimate);
  };
  const auto [peak, surge] = std::pair{one["recentPeak"], one["surge"]};
  return {.container = one["container"].name(),
          .resource = *resource,
          .amount = kube::amount_of(*resource, *amount),
          .is_only_source = one["only"].flag(),
          .set_at = decode_cluster_size(one["setAt"]),
          .rule = stored_count<std::uint32_t>(one["rule"]),
          .shrinks_at = one["shrinksAt"].time(),
          .recent_peak = {amount_in(peak["amount"]), decode_cluster_size(peak["at"])},
          .surge = {surge ? stored_count<std::uint16_t>(surge["raises"]) : 0,
                    amount_in(surge["highest"]), surge["until"].time().value_or(Time{})},
          .shrunk_at = one["shrunkAt"].time(),
          .most_used = one["mostUsed"] ? std::optional{amount_in(one["mostUsed"])} : std::nullopt,
          .lacks_usage = one["lacksUsage"].flag()};
}

std::vector<RuleAmount> decode_rule_amounts(const kube::Json& state) {
  std::vector<RuleAmount> amounts;
  for (const auto one : state["amounts"].items()) amounts.push_back(decode_rule_amount(one));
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

Name encode_stated_flags(const StatedFlags& flags) {
  nlohmann::json state{{"flags", flags.values}};
  if (flags.is_single_role) state["singleRole"] = true;
  return encode_state(std::move(state));
}

void state_flags(std::span<kube::Condition> conditions, const Name& encoded) {
  for (auto& one : conditions) {
    if (has_type(one, "RecommendationProvided")) one.state = encoded;
  }
}

StatedFlags decode_stated_flags(const Name& encoded) {
  const auto decode = [](const kube::Json& state) {
    StatedFlags flags{state["singleRole"].flag()};
    for (const auto flag : state["flags"].fields()) flags.values.emplace(flag.key(), flag.text());
    return flags;
  };
  return decode_state(encoded.view(), decode).value_or(StatedFlags{});
}

StatedFlags flags_in(const kube::VpaStatus& status) {
  const auto* const found = find_condition(status, "RecommendationProvided");
  return decode_stated_flags(found ? found->state : Name{});
}

Name encode_imported_time(Duration watched) { return encode_state({{"hours", watched / 1h}}); }

std::optional<Duration> imported_time_in(const kube::VpaStatus& status) {
  const auto* const found = find_condition(status, "HistoryImported");
  return decode_state(found ? found->state.view() : "", [](const kube::Json& state) -> Duration {
    return 1h * stored_count<std::uint16_t>(state["hours"]);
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

const RuleAmount* find_amount(std::span<const RuleAmount> amounts, const Name& container,
                              Resource resource) {
  const auto found = std::ranges::find_if(
      amounts, [&](const RuleAmount& one) { return one.is_for(container, resource); });
  return found == amounts.end() ? nullptr : &*found;
}

Name encode_rule_amounts(std::span<const RuleAmount> amounts) {
  nlohmann::json state;
  for (const auto& one : amounts) state["amounts"].push_back(encode_rule_amount(one));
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
