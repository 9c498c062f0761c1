#include "kube/base/time_zone.hpp"

#include "kube/base/scanner.hpp"

namespace plumb::kube {

Result<cctz::time_zone> time_zone_named(std::string_view name) {
  constexpr std::size_t longest = 64;
  const auto is_allowed = [](char c) {
    return is_alphanumeric(c) || c == '/' || c == '_' || c == '-' || c == '+';
  };
  // Every zone starts with a capital. `localtime` and absolute paths do not.
  const bool is_name = !name.empty() && name.size() <= longest && name[0] >= 'A' &&
                       name[0] <= 'Z' && std::ranges::all_of(name, is_allowed);
  if (cctz::time_zone zone; is_name && cctz::load_time_zone(std::string{name}, &zone)) return zone;
  return fail("{:?} is not a time zone, such as Europe/Berlin or UTC", name.substr(0, longest));
}

}  // namespace plumb::kube
