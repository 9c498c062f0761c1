#include "kube/api/selector.hpp"

#include <algorithm>

#include "kube/base/json.hpp"
#include "kube/base/scanner.hpp"

namespace plumb::kube {
namespace {

using Term = Selector::Term;
using Operator = Selector::Operator;

bool is_label_character(char c) { return is_alphanumeric(c) || c == '-' || c == '_' || c == '.'; }

bool has_alphanumeric_ends(std::string_view text) {
  return !text.empty() && is_alphanumeric(text.front()) && is_alphanumeric(text.back());
}

bool is_label_name(std::string_view text) {
  return text.size() <= 63 && has_alphanumeric_ends(text) &&
         std::ranges::all_of(text, is_label_character);
}

bool is_dns_subdomain(std::string_view text) {
  const auto allowed = [](char c) {
    return is_digit(c) || (c >= 'a' && c <= 'z') || c == '-' || c == '.';
  };
  return !text.empty() && text.size() <= 253 && std::ranges::all_of(text, allowed) &&
         std::ranges::all_of(split(text, "."), has_alphanumeric_ends);
}

bool is_label_key(std::string_view text) {
  const auto slash = text.find('/');
  if (slash == std::string_view::npos) return is_label_name(text);
  return is_dns_subdomain(text.substr(0, slash)) && is_label_name(text.substr(slash + 1));
}

Result<Term> checked_term(Term term) {
  if (!is_label_key(term.key.view())) return fail("{:?} is not a label key", term.key.view());
  const bool compares = term.op == Operator::greater || term.op == Operator::less;
  for (const auto& value : term.values) {
    if (!value.empty() && !is_label_name(value.view())) {
      return fail("{:?} is not a label value", value.view());
    }
    if (compares && !parse_integer<std::int64_t>(value.view())) {
      return fail("{:?} is not an integer", value.view());
    }
  }
  return term;
}

/// Reads the string form, passing over the blanks between tokens.
class TermReader {
 public:
  explicit TermReader(std::string_view text) : input_(text) { skip_blanks(); }

  bool done() const { return input_.done(); }
  std::string_view rest() const { return input_.rest(); }

  bool skip(std::string_view token) {
    const bool found = input_.skip(token);
    skip_blanks();
    return found;
  }

  Result<Term> term() {
    if (skip("!")) return Term{word(), Operator::does_not_exist};
    const auto key = word();
    if (skip("!=")) return Term{key, Operator::not_in, {word()}};
    if (skip("==") || skip("=")) return Term{key, Operator::in, {word()}};
    if (skip(">")) return Term{key, Operator::greater, {word()}};
    if (skip("<")) return Term{key, Operator::less, {word()}};
    const auto op = word();
    if (op.empty()) return Term{key, Operator::exists};
    if (op != "in" && op != "notin") return fail("{:?} is not an operator", op.view());
    return with_values({key, op == "in" ? Operator::in : Operator::not_in});
  }

 private:
  static bool is_blank(char c) { return c == ' ' || c == '\t' || c == '\r' || c == '\n'; }

  void skip_blanks() { input_.take_while(is_blank); }

  Name word() {
    constexpr std::string_view symbols = "=!(),<>";
    Name taken{input_.take_while(
        [&](char c) { return !is_blank(c) && symbols.find(c) == std::string_view::npos; })};
    skip_blanks();
    return taken;
  }

  Result<Term> with_values(Term term) {
    if (!skip("(")) return fail("expected ( at {:?}", rest());
    do {
      term.values.push_back(word());
    } while (skip(","));
    if (!skip(")")) return fail("expected ) at {:?}", rest());
    return term;
  }

  Scanner input_;
};

Term decode_expression(const Json& json) {
  Term term{json["key"].name()};
  for (const auto value : json["values"].items()) term.values.push_back(value.name());
  const auto op = json["operator"].text();
  if (op == "In" || op == "NotIn") {
    if (term.values.empty()) json.reject(fmt::format("{} needs values", op));
    term.op = op == "In" ? Operator::in : Operator::not_in;
  } else if (op == "Exists" || op == "DoesNotExist") {
    if (!term.values.empty()) json.reject(fmt::format("{} takes no values", op));
    term.op = op == "Exists" ? Operator::exists : Operator::does_not_exist;
  } else {
    json.reject(fmt::format("{:?} is not an operator", op));
  }
  return term;
}

std::string format_term(const Term& term) {
  const auto values = fmt::format("{}", fmt::join(term.values, ","));
  const bool single = term.values.size() == 1;
  const auto key = term.key.str();
  switch (term.op) {
    case Operator::in:
      return single ? key + "=" + values : fmt::format("{} in ({})", key, values);
    case Operator::not_in:
      return single ? key + "!=" + values : fmt::format("{} notin ({})", key, values);
    case Operator::greater:
      return key + ">" + values;
    case Operator::less:
      return key + "<" + values;
    case Operator::does_not_exist:
      return "!" + key;
    case Operator::exists:
      break;
  }
  return term.key.str();
}

template <class T>
void sort_and_drop_repeats(std::vector<T>& items) {
  std::ranges::sort(items);
  items.erase(std::unique(items.begin(), items.end()), items.end());
}

}  // namespace

bool Selector::Term::matches(const StringMap& labels) const {
  const auto label = labels.find(key.view());
  if (!label) return op == Operator::not_in || op == Operator::does_not_exist;
  if (op == Operator::exists || op == Operator::does_not_exist) return op == Operator::exists;
  if (op == Operator::in || op == Operator::not_in) {
    const bool listed = std::ranges::find(values, *label, &Name::view) != values.end();
    return listed == (op == Operator::in);
  }
  const auto number = parse_integer<std::int64_t>(*label);
  const auto bound = parse_integer<std::int64_t>(values.front().view());
  return number && (op == Operator::greater ? number > bound : number < bound);
}

Selector::Selector(std::vector<Term> terms) : terms_(std::move(terms)) {
  for (auto& term : terms_) sort_and_drop_repeats(term.values);
  sort_and_drop_repeats(terms_);
}

Result<Selector> Selector::parse(std::string_view text) {
  TermReader input{text};
  if (input.done()) return Selector{};
  std::vector<Term> terms;
  do {
    auto term = input.term().and_then(checked_term);
    if (!term) return fail("selector {:?}: {}", text, term.error().message);
    terms.push_back(std::move(*term));
  } while (input.skip(","));
  if (!input.done()) return fail("selector {:?}: expected a comma at {:?}", text, input.rest());
  return Selector{std::move(terms)};
}

Selector Selector::of_labels(const StringMap& labels) {
  std::vector<Term> terms;
  for (const auto& [key, value] : labels) terms.push_back({key, Operator::in, {value}});
  return Selector{std::move(terms)};
}

Selector Selector::nothing() {
  const Name key{"plumb.vpa/nothing"};
  return Selector{{Term{key, Operator::exists}, Term{key, Operator::does_not_exist}}};
}

bool Selector::matches(const StringMap& labels) const {
  return std::ranges::all_of(terms_, [&](const Term& term) { return term.matches(labels); });
}

std::string Selector::str() const {
  std::string text;
  for (const auto& term : terms_) text += (text.empty() ? "" : ",") + format_term(term);
  return text;
}

Selector decode_selector(const Json& object) {
  if (!object) return Selector::nothing();
  std::vector<Term> terms;
  const auto add = [&](Term term) {
    auto checked = checked_term(std::move(term));
    if (!checked) object.reject(checked.error().message);
    terms.push_back(std::move(*checked));
  };
  for (const auto label : object["matchLabels"].fields()) {
    add({Name{label.key()}, Operator::in, {label.name()}});
  }
  for (const auto expression : object["matchExpressions"].items()) {
    add(decode_expression(expression));
  }
  return Selector{std::move(terms)};
}

}  // namespace plumb::kube
