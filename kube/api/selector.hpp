#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "kube/api/metadata.hpp"
#include "kube/base/result.hpp"

namespace plumb::kube {

class Json;

/// A label selector: terms that must all hold. With none it matches everything.
class Selector {
 public:
  /// `=` and `!=` are `in` and `not_in` with one value.
  enum class Operator : std::uint8_t { in, not_in, exists, does_not_exist, greater, less };

  struct Term {
    Name key;
    Operator op = Operator::exists;
    std::vector<Name> values;

    bool matches(const StringMap& labels) const;

    auto operator<=>(const Term&) const = default;
  };

  Selector() = default;

  /// Reads `app=web,tier in (a,b),!canary`.
  static Result<Selector> parse(std::string_view text);

  /// Matches the objects that have all these labels, which the API server has found well-formed.
  static Selector of_labels(const StringMap& labels);

  /// Matches no object. It is made of two terms that contradict each other, so that unlike Go's
  /// it means the same when printed.
  static Selector nothing();

  bool matches(const StringMap& labels) const;
  bool empty() const { return terms_.empty(); }

  /// Sorted and without repeats, as are the values of each.
  const std::vector<Term>& terms() const { return terms_; }

  /// The canonical text, which parses back to an equal selector.
  std::string str() const;

  bool operator==(const Selector&) const = default;

 private:
  explicit Selector(std::vector<Term> terms);

  friend Selector decode_selector(const Json& object);

  std::vector<Term> terms_;
};

/// Reads `matchLabels` and `matchExpressions`. An absent selector matches nothing and an empty one
/// everything. Throws `DecodeError`.
Selector decode_selector(const Json& object);

}  // namespace plumb::kube
