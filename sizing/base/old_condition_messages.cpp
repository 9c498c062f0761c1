#include "sizing/base/old_condition_messages.hpp"

#include "kube/base/scanner.hpp"

namespace plumb::sizing::old_message {
namespace {

std::string_view take_word(kube::Scanner& input) {
  const auto word = input.take_while([](char c) { return c != ' '; });
  input.skip(" ");
  return word;
}

std::optional<RuleAmount> read_sentence(std::string_view sentence) {
  kube::Scanner input{sentence};
  RuleAmount one{Name{take_word(input)}};
  const auto resource = resource_named(take_word(input));
  one.is_only_source = input.skip("is exactly ");
  if (!one.is_only_source && !input.skip("is at least ")) return std::nullopt;
  const auto amount = kube::Quantity::parse(take_word(input));
  while (input.skip("for ") || input.skip("and ")) {
    const auto count = kube::parse_integer<std::uint32_t>(take_word(input));
    const auto noun = take_word(input);
    for (const auto unit : all_units) {
      if (noun.starts_with(noun_of(unit))) one.set_at[unit] = count;
    }
  }
  if (!input.skip("by rule ")) return std::nullopt;
  const auto rule = kube::parse_integer<std::uint32_t>(take_word(input), 16);
  if (!resource || !amount || !rule) return std::nullopt;
  if (input.skip("until ")) one.shrinks_at = kube::parse_time(input.rest()).value_or(std::nullopt);
  one.resource = *resource;
  one.amount = kube::amount_of(*resource, *amount);
  one.rule = *rule;
  return one;
}

}  // namespace

std::optional<int> failures(const kube::Condition& condition) {
  kube::Scanner input{condition.message.view()};
  if (!input.skip("failure ")) return std::nullopt;
  return kube::parse_integer<std::uint16_t>(take_word(input));
}

std::optional<Name> recommender(const kube::Condition& condition) {
  constexpr std::string_view ending = " sizes these pods";
  kube::Scanner input{condition.message.view()};
  if (!input.skip("plumb run --recommender-name=") || !input.rest().ends_with(ending))
    return std::nullopt;
  return Name{input.rest().substr(0, input.rest().size() - ending.size())};
}

std::vector<RuleAmount> rule_amounts(const kube::Condition& condition) {
  std::vector<RuleAmount> all;
  for (const auto sentence : kube::split(condition.message.view(), "; ")) {
    if (auto one = read_sentence(sentence)) all.push_back(std::move(*one));
  }
  return all;
}

}  // namespace plumb::sizing::old_message
