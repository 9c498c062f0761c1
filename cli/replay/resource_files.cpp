#include "cli/replay/resource_files.hpp"

#include "cli/replay/replay.hpp"
#include "cli/replay/text_rows.hpp"
#include "kube/api/prometheus.hpp"
#include "kube/base/json.hpp"

namespace plumb::cli {
namespace {

Result<> read_saved_series(const kube::Json& item, const ColumnChoices& choices,
                           const OnReading& on_reading) {
  const auto series = kube::parse_series(item.dump());
  if (!series) return fail(series.error());
  std::vector<std::string> labels;
  for (const auto& [label, value] : series->labels) {
    const bool is_wanted =
        choices.names.empty() || std::ranges::count(choices.names, label.str()) > 0;
    if (label != "__name__" && is_wanted)
      labels.push_back(fmt::format("{}={:?}", label, value.view()));
  }
  const auto name = series_name(fmt::format(
      "{}{{{}}}", series->labels.find("__name__").value_or(""), fmt::join(labels, ", ")));
  if (!name) return fail(name.error());
  const auto resource = *choices.only;
  for (const auto& point : series->points) {
    const auto used = usage_of(point.value, choices.units[resource].value_or(base_units[resource]));
    if (!used) return fail("{}: {} {}", *name, point.value, used.error().message);
    Reading reading{point.at};
    reading.used[resource] = *used;
    if (auto taken = on_reading(*name, reading); !taken) return taken;
  }
  return {};
}

/// From the HTTP API, or from `promtool query range -o json`, which prints only the result.
Result<> read_saved_answer(std::string_view text, const ColumnChoices& choices,
                           const OnReading& on_reading) {
  return kube::read_json(text, [&](const kube::Json& answer) {
    if (answer.is_object() && answer["status"].text() != "success")
      answer.reject("it is not the answer to a query of Prometheus that succeeded");
    if (answer.is_object() && (answer["isPartial"].flag() || answer["warnings"].items().size() > 0))
      answer.reject("the answer may be partial, since it has warnings or isPartial");
    for (const auto item : (answer.is_object() ? answer["data"]["result"] : answer).items()) {
      if (const auto read = read_saved_series(item, choices, on_reading); !read)
        answer.reject(read.error().message);
    }
  });
}

bool starts_like_json(std::string_view text) {
  text = kube::trim(text);
  return text.starts_with('{') ||
         (text.starts_with('[') && kube::trim(text.substr(1)).starts_with('{'));
}

/// Holds the samples of CPU until those of memory come.
class ResourceJoin {
 public:
  explicit ResourceJoin(const OnReading& on_reading) : on_reading_(on_reading) {}

  Result<> add_cpu(std::string_view workload, const Reading& reading) {
    auto found = cpu_.find(workload);
    if (found == cpu_.end()) found = cpu_.emplace(workload, Points{}).first;
    auto& points = found->second;
    if (!points.empty() && reading.at <= points.back().first) {
      if (points.back() == std::pair{reading.at, reading.used.cpu}) return {};
      return fail("{:?} has two series, or is not in the order of time, at {}", workload,
                  kube::format_time(reading.at));
    }
    if (++waiting_ > most_waiting_samples || cpu_.size() > Replay::most_workloads) {
      return fail("there are more than {} samples or {} workloads; replay them in parts",
                  most_waiting_samples, Replay::most_workloads);
    }
    points.emplace_back(reading.at, reading.used.cpu);
    return {};
  }

  Result<> add_memory(std::string_view workload, Reading reading) {
    if (const auto found = cpu_.find(workload); found != cpu_.end()) {
      const auto& points = found->second;
      const auto point =
          std::ranges::lower_bound(points, reading.at, {}, &Points::value_type::first);
      if (point != points.end() && point->first == reading.at) {
        ++joined_;
        reading.used.cpu = point->second;
        return on_reading_(workload, reading);
      }
    }
    if (unmatched_++ == 0)
      first_unmatched_ = fmt::format("{:?} at {}", workload, kube::format_time(reading.at));
    return {};
  }

  Result<std::size_t> left_out() const {
    if (joined_ > 0) return unmatched_ + waiting_ - std::min(joined_, waiting_);
    if (waiting_ == 0 || unmatched_ == 0)
      return fail("--{}-file has no samples", waiting_ == 0 ? "cpu" : "memory");
    const auto& [name, points] = *cpu_.begin();
    return fail(
        "the two files have no name and time in common: CPU has {:?} at {}, and memory has {}; "
        "export both with the same legend, range and step",
        name, kube::format_time(points.front().first), first_unmatched_);
  }

 private:
  using Points = std::vector<std::pair<Time, Amount>>;

  const OnReading& on_reading_;
  std::map<std::string, Points, std::less<>> cpu_;
  std::size_t waiting_ = 0;
  std::size_t joined_ = 0;
  std::size_t unmatched_ = 0;
  std::string first_unmatched_;
};

}  // namespace

Result<std::size_t> read_usage_file(const std::string& path, const TableChoices& choices,
                                    const OnReading& on_reading) {
  UsageTable table{choices, on_reading};
  std::optional<bool> is_json;
  std::string json;
  const auto take = [&](std::string_view chunk) -> Result<> {
    if (!is_json) is_json = starts_like_json(chunk);
    if (!*is_json) return chunk.empty() ? table.finish() : table.feed(chunk);
    if (!choices.columns.only)
      return fail("it is JSON; give Prometheus' two answers as --cpu-file and --memory-file");
    if (json.append(chunk).size() > largest_saved_answer)
      return fail("it is JSON of over {} MiB; use --prometheus-address",
                  largest_saved_answer >> 20U);
    return chunk.empty() ? read_saved_answer(json, choices.columns, on_reading) : Result<>{};
  };
  return read_text(path, take).map([&] { return table.gaps(); });
}

Result<std::size_t> read_resource_files(const PerResource<std::string>& paths,
                                        const TableChoices& choices, const OnReading& on_reading) {
  ResourceJoin join{on_reading};
  const PerResource<OnReading> takers{std::bind_front(&ResourceJoin::add_cpu, &join),
                                      std::bind_front(&ResourceJoin::add_memory, &join)};
  for (auto own = choices; const auto resource : all_resources) {
    own.columns.only = resource;
    if (auto read = read_usage_file(paths[resource], own, takers[resource]); !read) return read;
  }
  return join.left_out();
}

}  // namespace plumb::cli
