#pragma once

#include <cctz/time_zone.h>

#include "kube/base/time.hpp"

namespace plumb::cli {

/// What the flags say about a file's times.
struct TimeSpelling {
  /// For times without an offset.
  std::optional<cctz::time_zone> zone;
  /// As for strptime. If empty, any form that has only one meaning.
  std::string format;
};

/// `UTC`, `+02:00` or `Europe/Berlin`.
Result<cctz::time_zone> zone_named(std::string_view name);

/// Reads the times of one file, in order.
class TimeReader {
 public:
  explicit TimeReader(TimeSpelling spelling) : spelling_(std::move(spelling)) {}

  Result<Time> read(std::string_view cell);

  /// For text that need not be a time, such as `=== Thu Jan  1 00:00:00 UTC 2026 ===`. Returns
  /// nothing if it is not a time, and an error if it lacks a time zone or is invalid in it.
  std::optional<Result<Time>> read_line(std::string_view line);

 private:
  std::optional<Result<Time>> read_date(std::string_view text);
  Result<Time> place(Time as_if_utc, std::string_view abbreviation, std::string_view text) const;

  TimeSpelling spelling_;
  /// The rows of a file have one form, and often share a time.
  std::size_t usual_form_ = 0;
  std::string last_text_;
  Time last_;
};

}  // namespace plumb::cli
