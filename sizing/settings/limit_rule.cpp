#include "sizing/settings/limit_rule.hpp"

#include "kube/base/text.hpp"
#include "sizing/base/amounts.hpp"
#include "sizing/base/exact.hpp"

namespace plumb::sizing {
namespace {

constexpr std::size_t most_quoted = 40;

Result<LimitRule> multiple_from(std::string_view text) {
  constexpr std::int64_t largest = 100;
  const auto number = text.substr(0, text.size() - 1);
  const auto multiple = kube::Quantity::parse(number);
  if (!multiple || number.find_first_not_of("0123456789.") != std::string_view::npos ||
      *multiple < kube::Quantity::from_units(1) ||
      *multiple > kube::Quantity::from_units(largest)) {
    return fail("{:?} is not a multiple from 1x to {}x", text, largest);
  }
  return LimitRule{LimitRule::Type::formula, {.thousandths = multiple->milli()}};
}

Result<LimitRule> extra_from(Resource resource, std::string_view text) {
  // `+256m` of memory is a quarter of a byte, and `+256` is 256 bytes.
  constexpr PerResource<Amount> least{{1}, {1 << 20}};
  const auto quantity = kube::Quantity::parse(text);
  const auto extra = quantity ? kube::amount_of(resource, *quantity) : Amount{-1};
  if ((extra != Amount{} && extra < least[resource]) || extra >= largest_machine[resource]) {
    return fail("{:?} is not an amount of {}, such as {}", text, name_of(resource),
                resource == Resource::cpu ? "+500m" : "+256Mi");
  }
  return LimitRule{LimitRule::Type::formula, {.extra = extra}};
}

}  // namespace

Amount LimitFormula::limit_for(Amount request) const {
  return saturated((WideAmount{request.value} * thousandths + 999) / 1000 + extra.value);
}

Amount LimitFormula::request_for(Amount limit) const {
  const WideAmount scaled = std::max<std::int64_t>(limit.value - extra.value, 0);
  return saturated((scaled * 1000 + thousandths - 1) / thousandths);
}

Result<LimitRule> LimitRule::parse(Resource resource, std::string_view text) {
  const auto word = kube::lower_case(text);
  if (word == "ratio") return LimitRule{Type::ratio};
  if (word == "keep") return LimitRule{Type::keep};
  if (word == "none") return LimitRule{Type::none};
  if (text.size() <= most_quoted && word.ends_with('x')) return multiple_from(text);
  if (text.size() <= most_quoted && text.starts_with('+')) return extra_from(resource, text);
  return fail("{:?} is not Ratio, Keep, None, a multiple such as 1.5x, or an amount such as {}",
              text.substr(0, most_quoted), resource == Resource::cpu ? "+500m" : "+256Mi");
}

Result<PerResource<LimitRule>> parse_limit_rules(std::string_view text) {
  PerResource<LimitRule> rules;
  PerResource<bool> is_given;
  for (const auto item : kube::split(text, ",")) {
    if (kube::trim(item).empty()) continue;
    const auto sides = kube::split(item, "=");
    const auto resource = resource_named(kube::trim(sides.front()));
    if (sides.size() != 2 || !resource) {
      return fail("{:?} is not cpu=RULE or memory=RULE", kube::trim(item).substr(0, most_quoted));
    }
    if (std::exchange(is_given[*resource], true))
      return fail("{} has two rules", name_of(*resource));
    const auto rule = LimitRule::parse(*resource, kube::trim(sides.back()));
    if (!rule) return fail(rule.error());
    rules[*resource] = *rule;
  }
  return rules;
}

}  // namespace plumb::sizing
