#pragma once

#include "kube/base/resources.hpp"

namespace plumb::sizing {

/// A limit that is a multiple of the request, or an amount above it. By default it equals the
/// request.
struct LimitFormula {
  std::int64_t thousandths = 1000;
  Amount extra;

  /// Both round up.
  Amount limit_for(Amount request) const;
  Amount request_for(Amount limit) const;

  bool operator==(const LimitFormula&) const = default;
};

/// What `plumb.vpa/limits` says about one resource.
struct LimitRule {
  enum class Type : std::uint8_t { ratio, keep, none, formula };

  Type type = Type::ratio;
  LimitFormula formula;

  /// Reads `Ratio`, `Keep`, `None`, `1.5x` or `+256Mi`.
  static Result<LimitRule> parse(Resource resource, std::string_view text);

  bool operator==(const LimitRule&) const = default;
};

/// Reads `cpu=None,memory=1x`. A resource that is left out has the rule `Ratio`.
Result<PerResource<LimitRule>> parse_limit_rules(std::string_view text);

}  // namespace plumb::sizing
