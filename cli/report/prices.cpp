#include "cli/report/prices.hpp"

#include <cmath>

#include "config/flags/flag_value.hpp"
#include "kube/prometheus/usage_queries.hpp"
#include "sizing/base/amounts.hpp"

namespace plumb::cli::report {
namespace {

constexpr double hours_in_a_month = 730;
constexpr double bytes_in_a_gibibyte = 1U << 30U;
constexpr double highest_price = 1e9;

bool is_price(double value) { return value >= 0 && value <= highest_price; }

std::string in_currency(const std::string& digits, const std::string& currency) {
  return currency == "USD" ? "$" + digits : fmt::format("{} {}", digits, currency);
}

std::string_view origin_of(const Price& price) {
  constexpr std::array origins{"OpenCost's default prices, which --price replaces",
                               "the mean of OpenCost's node prices in Prometheus", "from --price"};
  return origins.at(static_cast<std::size_t>(price.source));
}

}  // namespace

double Monthly::rounded() const { return std::round(value * 100) / 100 + 0.0; }

std::string_view name_of(Price::Source source) {
  constexpr std::array names{"default", "opencost", "flag"};
  return names.at(static_cast<std::size_t>(source));
}

Monthly Prices::monthly(Resource resource, Amount amount, const Name& node) const {
  const auto& price = of[resource];
  const auto own = price.by_node.find(node);
  const double units = resource == Resource::cpu
                           ? static_cast<double>(amount.value) / 1000
                           : static_cast<double>(amount.value) / bytes_in_a_gibibyte;
  return {units * hours_in_a_month * (own == price.by_node.end() ? price.hourly : own->second)};
}

bool Prices::are_in_own_currency() const {
  constexpr auto by_default = Price::Source::opencost_default;
  return currency == Prices{}.currency ||
         (of.cpu.source != by_default && of.memory.source != by_default);
}

std::string Prices::spell(Monthly money) const {
  auto digits = fmt::format("{:.2f}", std::abs(money.rounded()));
  for (auto at = std::ssize(digits) - 6; at > 0; at -= 3) digits.insert(digits.begin() + at, ',');
  return (money.rounded() < 0 ? "-" : "") + in_currency(digits, currency);
}

std::string Prices::describe() const {
  const auto hourly = [&](const Price& price) {
    return in_currency(fmt::format("{:.6g}", price.hourly), currency);
  };
  const auto of_cpu =
      of.cpu.source == of.memory.source ? "" : fmt::format(" ({})", origin_of(of.cpu));
  return fmt::format("A core-hour costs {}{}, and a GiB-hour {} ({}). A month is {} hours.",
                     hourly(of.cpu), of_cpu, hourly(of.memory), origin_of(of.memory),
                     hours_in_a_month);
}

Result<> Prices::read_flag(std::string_view text) {
  const auto invalid = [&] {
    return fail("{:?} is not prices such as cpu=0.04,memory=0.005", text);
  };
  if (text.empty()) return invalid();
  for (const auto item : kube::split(text, ",")) {
    const auto sides = kube::split(item, "=");
    if (sides.size() != 2) return invalid();
    const auto resource = resource_named(kube::trim(sides[0]));
    const auto hourly = flags::FlagValue<double>::parse(kube::trim(sides[1]));
    if (!resource || !hourly || !is_price(*hourly)) return invalid();
    of[*resource] = {*hourly, Price::Source::flag};
  }
  return {};
}

Result<> Prices::read_from(PrometheusServer& server, Console& console, Time now) {
  constexpr PerResource<std::string_view> metrics{"node_cpu_hourly_cost", "node_ram_hourly_cost"};
  for (const auto resource : all_resources) {
    if (of[resource].source == Price::Source::flag) continue;
    Price found{.source = Price::Source::opencost};
    const auto take = [&](const Result<kube::Series>& series) {
      if (series && !series->points.empty() && is_price(series->points.back().value))
        found.by_node[Name{series->labels.find("node").value_or("")}] = series->points.back().value;
      return Result<>{};
    };
    const auto query = fmt::format("avg by (node) (last_over_time({}[1d]))",
                                   kube::selector_in_cluster(server.settings(), metrics[resource]));
    if (auto asked = server.ask(kube::PrometheusQuery::instant(query, now, take), console); !asked)
      return fail("{}; --price makes this query unnecessary", asked.error().message);
    for (const auto& [node, hourly] : found.by_node)
      found.hourly += hourly / static_cast<double>(found.by_node.size());
    if (found.hourly > 0) of[resource] = std::move(found);
  }
  return {};
}

}  // namespace plumb::cli::report
