#include "sizing/proportional/rule_amount.hpp"

#include <algorithm>

#include "sizing/base/amounts.hpp"
#include "sizing/settings/proportional_rule_text.hpp"
#include "sizing/status/status.hpp"

namespace plumb::sizing {
namespace {

/// `app memory is at least 8512Mi for 500 nodes and 9 pods by rule 3f9a12c0 until 2026-01-...Z`
std::string sentence_for(const RuleAmount& one) {
  std::vector<std::string> counts;
  for (const auto unit : all_units) {
    if (one.set_at[unit]) counts.push_back(count_text(unit, *one.set_at[unit]));
  }
  return fmt::format("{} {} is {} {}{}{} by rule {:08x}{}", one.container, name_of(one.resource),
                     one.is_only_source ? "exactly" : "at least",
                     kube::quantity_of(one.resource, one.amount), counts.empty() ? "" : " for ",
                     fmt::join(counts, " and "), one.rule,
                     one.shrinks_at ? " until " + kube::format_time(*one.shrinks_at) : "");
}

std::string_view take_word(kube::Scanner& input) {
  const auto word = input.take_while([](char c) { return c != ' '; });
  input.skip(" ");
  return word;
}

ClusterSize take_counts(kube::Scanner& input) {
  ClusterSize size;
  while (input.skip("for ") || input.skip("and ")) {
    const auto count = kube::parse_integer<std::uint32_t>(take_word(input));
    const auto noun = take_word(input);
    for (const auto unit : all_units) {
      if (noun.starts_with(noun_of(unit))) size[unit] = count;
    }
  }
  return size;
}

std::optional<RuleAmount> read_sentence(std::string_view sentence) {
  kube::Scanner input{sentence};
  RuleAmount one{Name{take_word(input)}};
  const auto resource = resource_named(take_word(input));
  one.is_only_source = input.skip("is exactly ");
  input.skip("is at least ");
  const auto amount = kube::Quantity::parse(take_word(input));
  one.set_at = take_counts(input);
  input.skip("by rule ");
  const auto rule = kube::parse_integer<std::uint32_t>(take_word(input), 16);
  if (input.skip("until ")) one.shrinks_at = kube::parse_time(input.rest()).value_or(std::nullopt);
  if (!resource || !amount || !rule) return std::nullopt;
  one.resource = *resource;
  one.amount = std::clamp(kube::amount_of(*resource, *amount), Amount{1}, largest_estimate);
  one.rule = *rule;
  return sentence_for(one) == sentence ? std::optional{one} : std::nullopt;
}

}  // namespace

std::uint32_t fingerprint_of(const ProportionalRule& rule) {
  return static_cast<std::uint32_t>(stable_hash(print_rule(rule)));
}

kube::Condition condition_for(std::span<const RuleAmount> rule_amounts) {
  std::vector<std::string> sentences;
  for (const auto& one : rule_amounts) sentences.push_back(sentence_for(one));
  const bool waits =
      std::ranges::any_of(rule_amounts, [](const auto& one) { return one.shrinks_at.has_value(); });
  return condition(proportional_condition, true, waits ? "WaitingToShrink" : "FollowingCluster",
                   fmt::to_string(fmt::join(sentences, "; ")));
}

std::vector<RuleAmount> rule_amounts_in(const kube::VpaStatus& status) {
  std::vector<RuleAmount> all;
  for (const auto& stated : status.conditions) {
    if (stated.type != proportional_condition) continue;
    for (const auto sentence : kube::split(stated.message.view(), "; ")) {
      if (auto one = read_sentence(sentence)) all.push_back(std::move(*one));
    }
  }
  return all;
}

}  // namespace plumb::sizing
