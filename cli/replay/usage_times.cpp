#include "cli/replay/usage_times.hpp"

#include <cmath>

#include "cli/replay/usage_cells.hpp"

namespace plumb::cli {
namespace {

/// In 2200.
constexpr double most_unix_seconds = 7.25e9;
/// In 2001.
constexpr double recent_unix_seconds = 1e9;

/// The formats of ISO 8601, spreadsheets, `date` and mail. None can confuse the day and the month.
const std::vector<std::string>& time_forms() {
  static const auto forms = [] {
    std::vector<std::string> all;
    for (const std::string date : {"%Y-%m-%dT", "%Y-%m-%d ", "%Y-%m-%d_", "%Y/%m/%d ", "%d.%m.%Y ",
                                   "%a %d %b %Y ", "%a %b %d %Y ", "%d %b %Y ", "%b %d %Y "}) {
      for (const auto* const clock : {"%H:%M:%E*S", "%H:%M", "%I:%M:%E*S %p", "%I:%M %p"})
        all.push_back(date + clock);
    }
    all.insert(all.end(), {"%a %b %d %H:%M:%S %Y", "%a %b %d %I:%M:%S %p %Y",
                           "%a %d %b %H:%M:%S %Y", "%Y-%m-%d"});
    return all;
  }();
  return forms;
}

std::optional<Time> parsed_as(const std::string& form, const std::string& text) {
  cctz::time_point<std::chrono::milliseconds> time;
  if (!cctz::parse(form, text, cctz::utc_time_zone(), &time)) return std::nullopt;
  const std::chrono::duration<double> since_epoch = time.time_since_epoch();
  if (since_epoch < 0s || since_epoch.count() > most_unix_seconds) return std::nullopt;
  return time;
}

/// A time with the words for its zone taken out, and any offset put at its end.
struct DateText {
  std::string text;
  /// Such as `CEST`, which alone does not say what the offset is.
  std::string_view abbreviation;
};

DateText with_zone_last(std::string_view cell) {
  const auto is_capital = [](char c) { return c >= 'A' && c <= 'Z'; };
  DateText date;
  std::string_view offset;
  for (auto word : kube::split(cell, " ")) {
    if (word.starts_with("UTC") || word.starts_with("GMT")) {
      word.remove_prefix(3);
      if (offset.empty()) offset = "Z";
    }
    if (word.ends_with(',')) word.remove_suffix(1);
    if (word.starts_with('+') || word.starts_with('-')) {
      offset = word;
    } else if (word.size() >= 3 && std::ranges::all_of(word, is_capital)) {
      date.abbreviation = word;
    } else if (!word.empty()) {
      date.text.append(date.text.empty() ? "" : " ").append(word);
    }
  }
  constexpr std::size_t date_length = 10;
  if (date.text.size() > date_length && date.text[date_length] == 't' && date.text[4] == '-')
    date.text[date_length] = 'T';
  std::ranges::replace(date.text, ',', '.');
  if (!offset.empty()) date.text.append(" ").append(offset);
  return date;
}

/// Seconds, or else a thousandth, a millionth or a billionth of them since 2001. A date written
/// as 202601021200 is none of these.
Result<Time> unix_time(double number, std::string_view cell) {
  for (const double per_second : {1.0, 1e3, 1e6, 1e9}) {
    const auto seconds = number / per_second;
    if (seconds >= (per_second == 1 ? 0 : recent_unix_seconds) && seconds <= most_unix_seconds)
      return Time{std::chrono::milliseconds{std::llround(seconds * 1000)}};
  }
  return fail("{:?} is out of range for a Unix time; for a date, give --time-format", cell);
}

}  // namespace

Result<cctz::time_zone> zone_named(std::string_view name) {
  if (const auto midnight = parsed_as("%Y-%m-%d %Ez", fmt::format("2000-01-01 {}", name))) {
    const Time in_utc = std::chrono::sys_days{2000y / 1 / 1};
    return cctz::fixed_time_zone(std::chrono::floor<std::chrono::seconds>(in_utc - *midnight));
  }
  if (cctz::time_zone zone; !name.empty() && cctz::load_time_zone(std::string{name}, &zone))
    return zone;
  return fail("{:?} is not UTC, an offset such as +02:00 or a zone such as Europe/Berlin", name);
}

Result<Time> TimeReader::read(std::string_view cell) {
  if (cell == last_text_ && !cell.empty()) return last_;
  const auto number = spelling_.format.empty() ? any_number(cell) : std::nullopt;
  const auto time = number ? unix_time(*number, cell) : read_date(cell);
  if (!time && !spelling_.format.empty())
    return fail("{:?} is not a time in the form {}", cell.substr(0, 64), spelling_.format);
  if (!time) {
    return fail(
        "{:?} is not Unix seconds or milliseconds, nor a date such as 2026-01-02T03:04:05Z; give "
        "its form, as in --time-format='%d/%m/%Y %H:%M'",
        cell.substr(0, 64));
  }
  if (*time) {
    last_text_ = cell;
    last_ = **time;
  }
  return *time;
}

std::optional<Result<Time>> TimeReader::read_line(std::string_view line) {
  constexpr std::size_t longest = 100;
  const auto* const first = std::ranges::find_if(line, kube::is_alphanumeric);
  if (line.size() > longest || std::ranges::none_of(line, kube::is_digit)) return std::nullopt;
  line = {first, line.end()};
  while (!kube::is_alphanumeric(line.back())) line.remove_suffix(1);
  // Such as `Timestamp: `.
  if (const auto label = line.find(": "); label < line.find_first_of("0123456789"))
    line = kube::trim(line.substr(label + 1));
  const auto number = spelling_.format.empty() ? any_number(line) : std::nullopt;
  if (number ? *number < recent_unix_seconds : !read_date(line)) return std::nullopt;
  return read(line);
}

std::optional<Result<Time>> TimeReader::read_date(std::string_view text) {
  if (const auto& format = spelling_.format; !format.empty()) {
    const auto time = parsed_as(format, std::string{text});
    if (!time) return std::nullopt;
    const auto has = [&](const char* field) { return format.find(field) != std::string::npos; };
    return has("%z") || has("%Ez") || has("%s") ? Result<Time>{*time} : place(*time, "", text);
  }
  const auto date = with_zone_last(text);
  const auto& forms = time_forms();
  for (std::size_t tried = 0; tried < forms.size(); ++tried) {
    const auto form = (usual_form_ + tried) % forms.size();
    const auto local = parsed_as(forms[form], date.text);
    const bool has_clock = forms[form].find(':') != std::string::npos;
    const auto exact =
        local || !has_clock ? std::nullopt : parsed_as(forms[form] + " %Ez", date.text);
    if (!local && !exact) continue;
    usual_form_ = form;
    return exact ? Result<Time>{*exact} : place(*local, date.abbreviation, text);
  }
  return std::nullopt;
}

Result<Time> TimeReader::place(Time as_if_utc, std::string_view abbreviation,
                               std::string_view text) const {
  if (!spelling_.zone) {
    return fail("{:?} has no {}; give --time-zone, such as UTC or Europe/Berlin", text,
                abbreviation.empty() ? "time zone" : "offset from UTC");
  }
  const auto whole = std::chrono::floor<std::chrono::seconds>(as_if_utc);
  const auto found = spelling_.zone->lookup(cctz::convert(whole, cctz::utc_time_zone()));
  if (found.kind == cctz::time_zone::civil_lookup::SKIPPED)
    return fail("{:?} does not exist in {}, whose clocks skip it", text, spelling_.zone->name());
  const Time first = found.pre + (as_if_utc - whole);
  const Time second = found.post + (as_if_utc - whole);
  if (first == second) return first;
  // The clocks were put back, so this hour comes twice.
  if (!abbreviation.empty())
    return abbreviation == spelling_.zone->lookup(found.post).abbr ? second : first;
  return last_ > first && last_ <= second ? second : first;
}

}  // namespace plumb::cli
