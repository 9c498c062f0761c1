#include "sizing/settings/decrease_windows.hpp"

#include "kube/base/scanner.hpp"
#include "kube/base/text.hpp"

namespace plumb::sizing {
namespace {

using std::chrono::minutes;

constexpr std::array<std::string_view, 7> day_names{"mon", "tue", "wed", "thu",
                                                    "fri", "sat", "sun"};

std::optional<std::size_t> day_named(std::string_view name) {
  const auto* const found = std::ranges::find(day_names, kube::lower_case(kube::trim(name)));
  if (found == day_names.end()) return std::nullopt;
  return static_cast<std::size_t>(found - day_names.begin());
}

/// `Mon-Fri`, `Sat,Sun` or `Fri-Mon`. No text is every day.
Result<std::bitset<7>> parse_days(std::string_view text) {
  std::bitset<7> days;
  if (text.empty()) return days.set();
  for (const auto range : kube::split(text, ",")) {
    const auto dash = range.find('-');
    const auto first = day_named(range.substr(0, dash));
    const auto last = day_named(dash == std::string_view::npos ? range : range.substr(dash + 1));
    if (!first || !last) return fail("{:?} is not days, such as Mon-Fri or Sat,Sun", text);
    for (auto day = *first; day != *last; day = (day + 1) % days.size()) days.set(day);
    days.set(*last);
  }
  return days;
}

std::optional<minutes> parse_time_of_day(std::string_view text) {
  const auto parts = kube::split(text, ":");
  if (parts.size() != 2 || parts[0].size() > 2 || parts[1].size() != 2) return std::nullopt;
  const auto hour = kube::parse_integer<std::uint8_t>(parts[0]);
  const auto minute = kube::parse_integer<std::uint8_t>(parts[1]);
  if (!hour || !minute || *minute > 59) return std::nullopt;
  const minutes time{60 * *hour + *minute};
  return time <= 24h ? std::optional{time} : std::nullopt;
}

/// A local time that the clocks skip is the moment of the change. Of one that they repeat, a window
/// opens at the first and closes at the second.
Time moment_of(const cctz::time_zone& zone, cctz::civil_day day, minutes time, bool is_end) {
  const auto found = zone.lookup(cctz::civil_minute{day} + time.count());
  if (found.kind == cctz::time_zone::civil_lookup::SKIPPED) return found.trans;
  return is_end ? found.post : found.pre;
}

std::optional<Time> next_open_in(const DecreaseWindow& window, Time now) {
  // The clocks may skip the whole of next week's window.
  constexpr int days_ahead = 15;
  const cctz::civil_day today{
      cctz::convert(std::chrono::floor<std::chrono::seconds>(now), window.zone)};
  for (auto day = today - 1; day <= today + days_ahead; ++day) {
    if (!window.days[static_cast<std::size_t>(cctz::get_weekday(day))]) continue;
    const auto from = std::max(now, moment_of(window.zone, day, window.opens, false));
    if (from < moment_of(window.zone, day, window.closes, true)) return from;
  }
  return std::nullopt;
}

}  // namespace

Result<DecreaseWindow> DecreaseWindow::parse(std::string_view text) {
  constexpr std::size_t longest = 200;
  if (text.size() > longest) return fail("a window has more than {} characters", longest);
  kube::Scanner input{kube::trim(text)};
  const auto days = parse_days(kube::trim(input.take_while(std::not_fn(kube::is_digit))));
  const auto span = input.take_while([](char c) { return c != ' ' && c != '\t'; });
  const auto zone_name = kube::trim(input.rest());
  if (span.empty() || zone_name.empty()) {
    return fail("{:?} is not [DAYS] FROM-TO ZONE, such as Mon-Fri 22:00-05:00 Europe/Berlin",
                kube::trim(text));
  }
  if (!days) return fail(days.error());

  const auto ends = kube::split(span, "-");
  const auto opens = parse_time_of_day(ends.front());
  const auto closes = parse_time_of_day(ends.back());
  if (ends.size() != 2 || !opens || !closes || *opens == 24h)
    return fail("{:?} is not two times from 00:00 to 24:00, such as 22:00-05:00", span);
  if (opens == closes) return fail("{:?} has no length; a whole day is 00:00-24:00", span);
  return kube::time_zone_named(zone_name).map([&](const cctz::time_zone& zone) {
    return DecreaseWindow{*days, *opens, closes < opens ? *closes + 24h : *closes, zone};
  });
}

Result<DecreaseWindows> DecreaseWindows::parse(std::string_view text) {
  DecreaseWindows all;
  const auto on_one_line = kube::replace_all(text, "\n", ";");
  for (const auto one : kube::split(on_one_line, ";")) {
    if (kube::trim(one).empty()) continue;
    if (all.windows.size() == most) return fail("there are more than {} windows", most);
    const auto window = DecreaseWindow::parse(one);
    if (!window) return fail(window.error());
    all.windows.push_back(*window);
  }
  return all;
}

std::optional<Time> DecreaseWindows::next_open(Time now) const {
  std::optional<Time> first;
  for (const auto& window : windows) {
    if (const auto time = next_open_in(window, now)) first = std::min(first.value_or(*time), *time);
  }
  return first;
}

}  // namespace plumb::sizing
