#pragma once

#include "cli/common/prometheus_flags.hpp"

namespace plumb::cli::report {

/// An amount of money in a month of 730 hours.
struct Monthly {
  double value = 0;

  Monthly& operator+=(Monthly more) { return *this = {value + more.value}; }
  auto operator<=>(const Monthly&) const = default;

  /// Rounded to hundredths.
  double rounded() const;
};

/// What one core or one GiB costs for an hour.
struct Price {
  enum class Source : std::uint8_t { opencost_default, opencost, flag };

  /// With prices by node, their mean.
  double hourly = 0;
  Source source = Source::opencost_default;
  std::map<Name, double> by_node;
};

std::string_view name_of(Price::Source source);

struct Prices {
  PerResource<Price> of{{0.031611}, {0.004237}};
  /// Only a name. Nothing is converted.
  std::string currency = "USD";

  /// `node` may be empty or unknown.
  Monthly monthly(Resource resource, Amount amount, const Name& node = {}) const;

  /// False if the currency is not that of a default price which is in use.
  bool are_in_own_currency() const;

  /// `$1,234.50`, `-3.00 EUR`
  std::string spell(Monthly money) const;
  /// A sentence with the prices and where they are from.
  std::string describe() const;

  /// Reads `cpu=0.04,memory=0.005`. Either may be left out.
  Result<> read_flag(std::string_view text);
  /// Replaces the defaults with what OpenCost has exported in the last day, if it has.
  Result<> read_from(PrometheusServer& server, Console& console, Time now);
};

}  // namespace plumb::cli::report
