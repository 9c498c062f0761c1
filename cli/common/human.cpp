#include "cli/common/human.hpp"

#include <array>
#include <cmath>

namespace plumb::cli {
namespace {

std::string in_three_digits(double value) {
  return std::abs(value) < 100 ? fmt::format("{:.3g}", value) : fmt::format("{:.0f}", value);
}

}  // namespace

std::string human(Resource resource, Amount amount) {
  auto value = static_cast<double>(amount.value);
  if (resource == Resource::cpu) {
    const bool is_below_a_core = value != 0 && std::abs(value) < 1000;
    return is_below_a_core ? fmt::format("{}m", amount.value) : in_three_digits(value / 1000);
  }
  constexpr std::array<std::string_view, 7> suffixes{"", "Ki", "Mi", "Gi", "Ti", "Pi", "Ei"};
  std::size_t power = 0;
  for (; std::abs(value) >= 1023.5; ++power) value /= 1024;
  return fmt::format("{}{}", in_three_digits(value), suffixes.at(power));
}

std::string human(Duration span) {
  span = std::max<Duration>(span, 0s);
  if (span < 2min) return fmt::format("{}s", span / 1s);
  if (span < 2h) return fmt::format("{}m", span / 1min);
  const auto pair = [&](Duration large, char large_unit, Duration small, char small_unit) {
    const auto rest = span % large / small;
    return rest == 0 || span >= 8 * large
               ? fmt::format("{}{}", span / large, large_unit)
               : fmt::format("{}{}{}{}", span / large, large_unit, rest, small_unit);
  };
  return span < 48h ? pair(1h, 'h', 1min, 'm') : pair(24h, 'd', 1h, 'h');
}

std::string counted(std::size_t count, std::string_view noun) {
  return fmt::format("{} {}{}", count, noun, count == 1 ? "" : "s");
}

}  // namespace plumb::cli
