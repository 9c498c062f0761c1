#include "sizing/settings/proportional_rule.hpp"

#include <algorithm>

#include "sizing/base/amounts.hpp"

namespace plumb::sizing {
namespace {

std::int64_t whole_steps(std::int64_t count, std::int64_t step) {
  return (count + step - 1) / step;
}

std::int64_t rung_for(const ProportionalRule& rule, std::int64_t count) {
  if (!rule.ladder) return count;
  auto rung = rule.ladder->from;
  while (rung < count) rung = std::max(rung + 1, rung * rule.ladder->factor.milli() / 1000);
  return rung;
}

/// Moves every count by that percentage, and rounds the change up.
ClusterSize shifted(ClusterSize size, Percent by, int direction) {
  for (auto& count : size.values) {
    if (count) *count += direction * whole_steps(*count * by.value, 100);
  }
  return size;
}

std::string term_text(const ProportionalRule& rule, Unit unit, std::int64_t count) {
  const auto& term = *rule.terms[unit];
  const auto rung = rung_for(rule, count);
  auto text = count_text(unit, rung);
  if (rung != count) text += fmt::format(" (the rung above {})", count);
  if (term.every > 1) {
    const auto steps = whole_steps(rung, term.every);
    text = fmt::format("{} step{} ({}, {} a step)", steps, steps == 1 ? "" : "s", text, term.every);
  }
  return fmt::format("{} x {}", text, amount_text(term.amount));
}

}  // namespace

const ContainerRule* find_rule(const RuleSet& rules, const Name& container, Resource resource) {
  const auto found = std::ranges::find_if(rules, [&](const ContainerRule& one) {
    return one.container == container && one.resource == resource;
  });
  return found == rules.end() ? nullptr : &*found;
}

tl::expected<ClusterSize, Unit> counts_for(const ProportionalRule& rule, const ClusterSize& size) {
  ClusterSize used;
  for (const auto unit : all_units) {
    if (!rule.terms[unit]) continue;
    if (!size[unit]) return tl::unexpected(unit);
    used[unit] = size[unit];
  }
  return used;
}

Amount amount_at(const ContainerRule& rule, const ClusterSize& size) {
  const auto& formula = rule.rule;
  Int128 growth = 0;
  for (const auto unit : all_units) {
    const auto& term = formula.terms[unit];
    if (!term) continue;
    const auto part =
        term->amount.nanos() * whole_steps(rung_for(formula, *size[unit]), term->every);
    growth = formula.takes_largest ? std::max(growth, part) : growth + part;
  }
  auto nanos = formula.base.nanos() + growth;
  if (formula.max) nanos = std::min(nanos, formula.max->nanos());
  const auto grain = kube::quantity_of(rule.resource, Amount{1}).nanos();
  return {static_cast<std::int64_t>(
      std::clamp<Int128>((nanos + grain - 1) / grain, 1, largest_estimate.value + 1))};
}

Amount amount_wanted(const ContainerRule& rule, const ClusterSize& size,
                     std::optional<Amount> held) {
  if (const auto& band = rule.rule.band) {
    const auto at = [&](Percent by, int way) { return amount_at(rule, shifted(size, by, way)); };
    if (held < at(band->accept, -1)) return at(band->aim, -1);
    return held > at(band->accept, +1) ? at(band->aim, +1) : *held;
  }
  const auto exact = amount_at(rule, size);
  const auto tolerance = rule.rule.tolerance.value;
  const bool is_kept =
      held && tolerance > 0 && std::abs(held->value * 100 / exact.value - 100) <= tolerance;
  return is_kept ? *held : exact;
}

std::string arithmetic_of(const ContainerRule& rule, const ClusterSize& size) {
  const auto& formula = rule.rule;
  std::vector<std::string> terms;
  for (const auto unit : all_units) {
    if (formula.terms[unit]) terms.push_back(term_text(formula, unit, *size[unit]));
  }
  auto text = amount_text(formula.base);
  if (formula.takes_largest && terms.size() > 1) {
    text += fmt::format(" + the largest of {}", fmt::join(terms, " and "));
  } else if (!terms.empty()) {
    text += fmt::format(" + {}", fmt::join(terms, " + "));
  }
  if (formula.max) text += fmt::format(", at most {}", *formula.max);
  return fmt::format("{} = {}", text, kube::quantity_of(rule.resource, amount_at(rule, size)));
}

std::string amount_text(const kube::Quantity& amount) {
  constexpr Int128 nanos_per_milli = 1'000'000;
  const auto fraction = amount.nanos() % nanos_per_milli;
  if (fraction == 0 || amount.is_negative()) return amount.str();
  auto text = fmt::format("{}.{:06}", amount.nanos() / nanos_per_milli, fraction);
  return text.erase(text.find_last_not_of('0') + 1) + 'm';
}

std::string count_text(Unit unit, std::int64_t count) {
  return fmt::format("{} {}{}", count, noun_of(unit), count == 1 ? "" : "s");
}

}  // namespace plumb::sizing
