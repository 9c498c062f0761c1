#include "cli/replay/file_source.hpp"

#include "cli/replay/resource_files.hpp"
#include "cli/replay/text_rows.hpp"

namespace plumb::cli {
namespace {

flags::FlagReader headings_into(std::vector<std::string>& headings) {
  return [&headings](std::string_view text) -> Result<> {
    if (text.empty() || split_cells(text, ',', headings) != Split::complete)
      return fail("{:?} is not a list of headings with commas between them", text);
    return {};
  };
}

flags::FlagReader unit_into(std::optional<UsageUnit>& unit, Resource resource,
                            std::string_view examples) {
  return [&unit, resource, examples](std::string_view text) -> Result<> {
    unit = unit_named(resource, text);
    return unit ? Result<>{} : fail("{:?} is not a unit such as {}", text, examples);
  };
}

}  // namespace

FileSource::FileSource(flags::FlagSet& flags) {
  constexpr std::string_view group = "Files";
  constexpr PerResource<std::string_view> units{"cores or millicores", "bytes, Ki, Mi, MB or Gi"};
  flags.group(std::string{group});
  auto& columns = choices_.columns;
  for (const auto resource : all_resources) {
    const auto name = name_of(resource);
    flags.add(fmt::format("{}-file", name), paths_[resource],
              fmt::format("A Grafana or Prometheus export of {} usage, instead of FILE", name));
    flags.add(fmt::format("{}-column", name), columns.usage[resource],
              fmt::format("The heading of the column with {} usage", name));
    flags.add_custom(fmt::format("{}-unit", name), "UNIT", "",
                     fmt::format("The unit of numbers that have none: {}", units[resource]),
                     unit_into(columns.units[resource], resource, units[resource]));
  }
  flags.add_custom("name-columns", "LIST", "", "The headings that together name a workload",
                   headings_into(columns.names));
  flags.add("time-column", columns.time, "The heading of the column with the time");
  flags.add("time-format", choices_.times.format, "A strptime format, such as %d/%m/%Y %H:%M");
  flags.add_custom("time-zone", "ZONE", "",
                   "The zone of times that have none: UTC, +02:00 or Europe/Berlin",
                   [this](std::string_view text) {
                     return zone_named(text).map([&](auto zone) { choices_.times.zone = zone; });
                   });
  flags.add_custom("header", "LIST", "",
                   "Headings for a file that has none, such as time,pod,cpu,memory",
                   headings_into(choices_.header));
  for (const auto& flag : flags.describe()) {
    if (flag.group == group) flag_names_.push_back(flag.name);
  }
}

Result<std::vector<std::string>> FileSource::paths(const Invocation& call, ReplayBy by) const {
  if (paths_.cpu.empty() != paths_.memory.empty())
    return fail("--cpu-file and --memory-file go together");
  if (!paths_.cpu.empty()) {
    if (!call.arguments.empty()) return fail("give either FILE, or --cpu-file and --memory-file");
    if (by == ReplayBy::workload) {
      return fail(
          "--by=workload cannot go with --cpu-file and --memory-file; give one file with the "
          "columns workload and pod, or --prometheus-address");
    }
    return std::vector{paths_.cpu, paths_.memory};
  }
  const auto given =
      std::ranges::find_if(flag_names_, [&](const auto& name) { return call.flags.was_set(name); });
  if (call.arguments.empty() && given != flag_names_.end())
    return fail("--{} is for a file, and none is named", *given);
  return std::vector<std::string>{call.arguments.begin(), call.arguments.end()};
}

Result<std::size_t> FileSource::read(const Invocation& call, ReplayBy by,
                                     const OnReading& on_reading) const {
  auto choices = choices_;
  choices.columns.needs_pods = by == ReplayBy::workload;
  return call.arguments.empty() ? read_resource_files(paths_, choices, on_reading)
                                : read_usage_file(call.arguments[0], choices, on_reading);
}

}  // namespace plumb::cli
