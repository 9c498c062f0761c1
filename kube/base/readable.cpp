#include "kube/base/readable.hpp"

#include <algorithm>

namespace plumb::kube {

std::string readable(Resource resource, const Quantity& quantity) {
  auto exact = quantity.str();
  if (resource == Resource::cpu || std::ranges::count_if(exact, is_digit) <= 4) return exact;
  auto scaled = static_cast<double>(quantity.units());
  std::string_view unit;
  for (const auto* const larger : {"Ki", "Mi", "Gi", "Ti", "Pi", "Ei"}) {
    if (scaled < 1024) break;
    scaled /= 1024;
    unit = larger;
  }
  return unit.empty() ? exact : fmt::format("{:.4g}{}", scaled, unit);
}

std::string readable(Duration span) {
  auto text = format_duration(std::chrono::round<std::chrono::seconds>(span));
  if (text.ends_with("m0s")) text.resize(text.size() - 2);
  if (text.ends_with("h0m")) text.resize(text.size() - 2);
  return text;
}

}  // namespace plumb::kube
