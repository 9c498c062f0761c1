#include <algorithm>
#include <tuple>

#include "kube/base/json.hpp"
#include "kube/base/nearest.hpp"
#include "kube/base/yaml.hpp"
#include "sizing/settings/proportional_rule_text.hpp"

namespace plumb::sizing {
namespace {

using kube::Json;
using kube::Quantity;

constexpr std::int64_t largest_stated_count = 1'000'000;
constexpr std::size_t most_ruled_containers = 32;
constexpr Duration longest_quiet_time = 24h * 30;

/// Prefixes an error with the name of the enclosing field.
template <class Read>
auto inside(const Json& object, const Read& read) {
  if (!object.is_object()) object.reject("expected a mapping");
  try {
    return read();
  } catch (const kube::DecodeError& error) {
    throw kube::DecodeError{fmt::format("{}.{}", object.key(), error.what())};
  }
}

std::string shown_key(const Json& field) {
  const auto key = field.key().substr(0, 64);
  const bool is_plain = !key.empty() && std::ranges::all_of(key, kube::is_alphanumeric);
  return is_plain ? std::string{key} : fmt::format("{:?}", key);
}

/// A misspelt or empty field must not pass for one that was left out.
void allow_only(const Json& object, std::initializer_list<std::string_view> known) {
  for (const auto field : object.fields()) {
    if (std::ranges::count(known, field.key()) == 0) {
      const auto meant = kube::nearest(field.key(), known);
      throw kube::DecodeError{
          fmt::format("{}: unknown field; {}", shown_key(field),
                      meant ? fmt::format("did you mean {}?", *meant)
                            : fmt::format("the fields here are {}", fmt::join(known, ", ")))};
    }
    if (!field) field.reject("has no value");
  }
}

Json required_field(const Json& object, std::string_view name) {
  if (!object[name]) throw kube::DecodeError{fmt::format("{}: is required", name)};
  return object[name];
}

Quantity read_amount(const Json& field, Resource resource) {
  const auto most = resource == Resource::cpu
                        ? Quantity::from_units(1'000'000)
                        : Quantity::from_units(std::int64_t{64} << 40, kube::Notation::binary);
  const auto amount = *field.quantity();
  if (amount.is_negative()) field.reject("must not be negative");
  if (amount > most) field.reject(fmt::format("must be at most {}", most));
  if (resource == Resource::memory && !amount.is_zero() && amount < Quantity::from_units(1))
    field.reject(fmt::format("{} is less than a byte; mebibytes are written Mi", amount));
  return amount;
}

void read_integer(const Json& field, std::int64_t least, std::int64_t most, std::int64_t& into) {
  if (!field) return;
  into = *field.integer();
  if (into < least || into > most) field.reject(fmt::format("must be from {} to {}", least, most));
}

void read_percent(const Json& field, Percent& into) { read_integer(field, 0, 100, into.value); }

bool is_word(const Json& field, std::string_view word, std::string_view otherwise) {
  if (field && field.text() != word && field.text() != otherwise)
    field.reject(fmt::format("must be {} or {}", otherwise, word));
  return field.text() == word;
}

std::optional<ProportionalRule::Term> read_term(const Json& field, Resource resource) {
  if (!field) return std::nullopt;
  if (!field.is_object()) return ProportionalRule::Term{read_amount(field, resource)};
  return inside(field, [&] {
    allow_only(field, {"amount", "every"});
    ProportionalRule::Term term{read_amount(required_field(field, "amount"), resource)};
    read_integer(field["every"], 1, largest_stated_count, term.every);
    return term;
  });
}

ProportionalRule::Ladder read_ladder(const Json& field) {
  allow_only(field, {"from", "factor"});
  ProportionalRule::Ladder ladder;
  read_integer(field["from"], 1, largest_stated_count, ladder.from);
  ladder.factor = field["factor"].quantity().value_or(ladder.factor);
  if (ladder.factor < Quantity::from_milli(1010) || ladder.factor > Quantity::from_units(10))
    field["factor"].reject("must be from 1.01 to 10");
  ladder.factor = Quantity::from_milli(ladder.factor.milli());
  return ladder;
}

ProportionalRule::Band read_band(const Json& field) {
  allow_only(field, {"accept", "aim"});
  ProportionalRule::Band band;
  read_percent(required_field(field, "accept"), band.accept);
  read_integer(required_field(field, "aim"), 0, band.accept.value, band.aim.value);
  return band;
}

Duration read_quiet_time(const Json& field) {
  const auto json = field.dump();
  const auto span = kube::parse_duration(json.starts_with('"') ? field.text() : json);
  if (!span) field.reject("must be a duration, such as 90s or 1h30m");
  if (*span < 0s || *span > longest_quiet_time) field.reject("must be from 0s to 720h");
  return *span;
}

void read_formula(const Json& json, Resource resource, ProportionalRule& rule) {
  rule.base = read_amount(required_field(json, "base"), resource);
  rule.terms = {{read_term(json["perNode"], resource), read_term(json["perCore"], resource),
                 read_term(json["perPod"], resource), read_term(json["perContainer"], resource)}};
  const auto adds = [](const auto& term) { return term && !term->amount.is_zero(); };
  if (rule.base.is_zero() && std::ranges::none_of(rule.terms.values, adds))
    json["base"].reject("must be above zero if nothing is added to it");
  rule.takes_largest = is_word(json["combine"], "largest", "sum");
  if (const auto ladder = json["ladder"])
    rule.ladder = inside(ladder, [&] { return read_ladder(ladder); });
  if (const auto max = json["max"]) {
    rule.max = read_amount(max, resource);
    if (rule.max->is_zero()) max.reject("must be above zero; leave it out for no maximum");
  }
}

ProportionalRule read_rule(const Json& json, Resource resource) {
  allow_only(json, {"base", "perNode", "perCore", "perPod", "perContainer", "combine", "ladder",
                    "max", "mode", "shrinkAfter", "stride", "tolerance", "band"});
  ProportionalRule rule;
  read_formula(json, resource, rule);
  rule.is_only_source = is_word(json["mode"], "only", "floor");
  if (const auto quiet = json["shrinkAfter"]) rule.shrink_after = read_quiet_time(quiet);
  read_percent(json["stride"], rule.stride);
  read_percent(json["tolerance"], rule.tolerance);
  if (const auto band = json["band"]) {
    if (json["tolerance"]) band.reject("cannot be combined with tolerance");
    rule.band = inside(band, [&] { return read_band(band); });
  }
  return rule;
}

bool is_container_name(std::string_view text) {
  const auto is_allowed = [](char c) {
    return kube::is_digit(c) || (c >= 'a' && c <= 'z') || c == '-';
  };
  return !text.empty() && text.size() <= 63 && std::ranges::all_of(text, is_allowed);
}

void read_container(const Json& container, RuleSet& rules) {
  if (!is_container_name(container.key())) {
    throw kube::DecodeError{shown_key(container) + ": is not the name of a container"};
  }
  inside(container, [&] {
    allow_only(container, {"cpu", "memory"});
    for (const auto field : container.fields()) {
      const auto resource = *resource_named(field.key());
      rules.push_back({Name{container.key()}, resource,
                       inside(field, [&] { return read_rule(field, resource); })});
    }
  });
  if (container.fields().size() == 0) container.reject("has no rule for cpu or memory");
}

RuleSet read_rule_set(const Json& root) {
  if (!root.is_object() || root.fields().size() == 0) {
    root.reject(
        R"(expected "learn", or rules by container, such as {"app": {"memory": {"base": "1Gi", "perNode": "8Mi"}}})");
  }
  if (root.fields().size() > most_ruled_containers)
    root.reject(fmt::format("has rules for over {} containers", most_ruled_containers));
  RuleSet rules;
  for (const auto container : root.fields()) read_container(container, rules);
  std::ranges::sort(rules, {},
                    [](const ContainerRule& one) { return std::tie(one.container, one.resource); });
  return rules;
}

}  // namespace

Result<RuleSet> parse_rules(std::string_view text) {
  if (text.size() > longest_rule_text) return fail("is over {} KiB long", longest_rule_text / 1024);
  return kube::yaml_to_json(std::string{text}, {.refuses_repeated_keys = true})
      .and_then([](const std::string& json) { return kube::decode(json, read_rule_set); });
}

}  // namespace plumb::sizing
