#pragma once

#include <initializer_list>
#include <string>
#include <string_view>

#include <fmt/format.h>

#include "kube/base/time.hpp"

/// One JSON object a line on stderr: the time, the level, a fixed event name, and fields.
namespace plumb::log {

struct Field {
  template <class Value>
  Field(std::string_view field_name, const Value& field_value)
      : name(field_name), value(fmt::format("{}", field_value)) {}

  std::string_view name;
  std::string value;
};

using Fields = std::initializer_list<Field>;

enum class Level : std::uint8_t { error, warning, info, detail, debug };

/// As `--v` counts: `detail` from 2, `debug` from 6, and nothing at all below 0.
void set_verbosity(std::int64_t verbosity);

bool is_on(Level level);
void write(Level level, std::string_view event, Fields fields);

inline void error(std::string_view event, Fields fields = {}) {
  write(Level::error, event, fields);
}
inline void warning(std::string_view event, Fields fields = {}) {
  write(Level::warning, event, fields);
}
inline void info(std::string_view event, Fields fields = {}) { write(Level::info, event, fields); }
inline void detail(std::string_view event, Fields fields = {}) {
  write(Level::detail, event, fields);
}

/// Warns of a lasting fault without flooding the log: a few times at first, then twice a minute.
class ThrottledWarnings {
 public:
  void warn(Uptime now, std::string_view event, Fields fields);

  /// Call when the fault has ended. True if a warning had been logged.
  bool clear();

 private:
  int logged_ = 0;
  Uptime last_logged_;
};

}  // namespace plumb::log
