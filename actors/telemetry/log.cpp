#include "actors/telemetry/log.hpp"

#include <array>
#include <atomic>

#include <spdlog/logger.h>
#include <spdlog/sinks/stdout_sinks.h>

#include "kube/api/encode.hpp"

namespace plumb::log {
namespace {

struct LevelSpec {
  std::string_view name;
  std::int64_t least_verbosity;
};

constexpr std::array<LevelSpec, 5> levels{
    {{"error", 0}, {"warning", 0}, {"info", 0}, {"detail", 2}, {"debug", 6}}};

std::atomic<std::int64_t> chosen_verbosity = 0;

spdlog::logger& logger() {
  static auto instance = [] {
    spdlog::logger made{"plumb", std::make_shared<spdlog::sinks::stderr_sink_mt>()};
    made.set_pattern(R"({"time":"%Y-%m-%dT%H:%M:%S.%eZ",%v})", spdlog::pattern_time_type::utc);
    return made;
  }();
  return instance;
}

}  // namespace

void set_verbosity(std::int64_t verbosity) { chosen_verbosity = verbosity; }

bool is_on(Level level) {
  return chosen_verbosity >= levels[static_cast<std::size_t>(level)].least_verbosity;
}

void write(Level level, std::string_view event, Fields fields) {
  if (!is_on(level)) return;
  auto line = fmt::format(R"("level":"{}","event":"{}")",
                          levels[static_cast<std::size_t>(level)].name, event);
  for (const auto& [name, value] : fields) {
    line += fmt::format(R"(,"{}":{})", name, kube::to_text(value));
  }
  logger().log(spdlog::level::info, line);
}

void ThrottledWarnings::warn(Uptime now, std::string_view event, Fields fields) {
  constexpr int unthrottled = 3;
  if (logged_ >= unthrottled && now - last_logged_ < 30s) return;
  logged_ = std::min(logged_ + 1, unthrottled);
  last_logged_ = now;
  warning(event, fields);
}

bool ThrottledWarnings::clear() { return std::exchange(logged_, 0) > 0; }

}  // namespace plumb::log
