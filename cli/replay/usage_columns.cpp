#include "cli/replay/usage_columns.hpp"

#include <set>

#include "kube/base/text.hpp"

namespace plumb::cli {
namespace {

using Places = std::vector<std::size_t>;

constexpr auto time_headings = std::to_array<std::string_view>(
    {"timestamp", "datetime", "time", "ts", "epoch", "unixtime", "date"});

/// From the widest to the narrowest, which is their order in a name.
constexpr auto name_headings = std::to_array<std::string_view>(
    {"tenant",     "project",     "environment", "env",      "region",       "context",
     "cluster",    "namespace",   "ns",          "kind",     "workloadtype", "workload",
     "deployment", "statefulset", "daemonset",   "app",      "service",      "pod",
     "name",       "series",      "metric",      "container"});

/// Beside a column `workload` these say no more about which workload it is.
constexpr auto other_names_for_workload =
    std::to_array<std::string_view>({"deployment", "statefulset", "daemonset", "app", "service",
                                     "pod", "name", "series", "metric"});

/// `CPU Cores`, `cpuCores` and `cpu_cores` are one heading.
std::string letters_of(std::string_view heading) {
  auto letters = kube::lower_case(heading);
  std::erase_if(letters, [](char c) { return !kube::is_alphanumeric(c) && c != '%'; });
  return letters;
}

/// `pod` for `pod_name` and `k8s.pod.name`, and `time` for `Time (UTC)`.
std::string base_name_of(std::string_view heading) {
  // That is the metric, which differs by resource.
  if (heading == "__name__") return {};
  auto letters = letters_of(heading);
  for (const std::string_view prefix : {"kubernetes", "k8s", "exported"}) {
    if (letters.starts_with(prefix)) letters.erase(0, prefix.size());
  }
  for (const std::string_view suffix : {"name", "id", "utc"}) {
    if (letters.size() > suffix.size() && letters.ends_with(suffix))
      letters.erase(letters.size() - suffix.size());
  }
  return letters;
}

/// What follows the resource in `cpu_usage_cores` or `container_memory_working_set_bytes`.
std::optional<std::string> rest_of_usage_heading(std::string_view heading, Resource resource) {
  const auto letters = letters_of(heading);
  kube::Scanner words{letters};
  const auto skip_any = [&](std::initializer_list<std::string_view> some) {
    return std::ranges::any_of(some, [&](std::string_view word) { return words.skip(word); });
  };
  skip_any({"container", "pod"});
  if (!(resource == Resource::cpu ? skip_any({"cpu"}) : skip_any({"memory", "mem", "ram"})))
    return std::nullopt;
  skip_any({"workingset", "usage", "used"});
  if (!words.done() && !unit_named(resource, words.rest())) return std::nullopt;
  return std::string{words.rest()};
}

std::optional<UsageUnit> unit_in_heading(std::string_view heading, Resource resource) {
  // `kubectl top` puts millicores and mebibytes under these, and scripts strip their suffixes.
  if (heading == "CPU(cores)" || heading == "MEMORY(bytes)") return std::nullopt;
  const auto rest = rest_of_usage_heading(heading, resource);
  return rest ? unit_named(resource, *rest) : std::nullopt;
}

bool is_time_heading(std::string_view heading) {
  return std::ranges::count(time_headings, base_name_of(heading)) > 0;
}

class ColumnFinder {
 public:
  ColumnFinder(std::vector<std::string> headings, const ColumnChoices& choices)
      : choices_(choices), columns_{std::move(headings)} {}

  Result<UsageColumns> run() && {
    return find_time()
        .and_then([&] { return choices_.only ? find_only(*choices_.only) : find_both(); })
        .map([&] { return std::move(columns_); });
  }

 private:
  template <class Test>
  Places where(const Test& test) const {
    Places places;
    for (std::size_t at = 0; at < columns_.headings.size(); ++at) {
      if (test(columns_.headings[at])) places.push_back(at);
    }
    return places;
  }

  Places about(std::string_view subject) const {
    return where([&](const std::string& heading) { return base_name_of(heading) == subject; });
  }

  /// The one that is spelled so, else the one with those letters.
  Result<std::size_t> named(std::string_view wanted) const {
    auto places = where([&](const std::string& heading) { return heading == wanted; });
    if (places.empty() && !letters_of(wanted).empty())
      places =
          where([&](const auto& heading) { return letters_of(heading) == letters_of(wanted); });
    if (places.size() == 1) return places.front();
    if (!places.empty()) return fail("there are {} columns named {}", places.size(), wanted);
    return fail("there is no column {:?}, only {}", wanted, all_headings());
  }

  std::string listed(const Places& places) const {
    constexpr std::size_t most = 12;
    std::vector<std::string> quoted;
    for (const auto at : std::span{places}.first(std::min(places.size(), most)))
      quoted.push_back(fmt::format("{:?}", columns_.headings[at].substr(0, 64)));
    return fmt::format("{}{}", fmt::join(quoted, ", "), places.size() > most ? " and more" : "");
  }

  std::string all_headings() const {
    return listed(where([](const auto&) { return true; }));
  }

  Result<> find_time() {
    if (!choices_.time.empty())
      return named(choices_.time).map([&](std::size_t at) { columns_.time = {at}; });
    auto places = about("timestamp");
    if (places.empty()) places = where(is_time_heading);
    if (const auto date = about("date"), clock = about("time");
        places.size() == 2 && date.size() == 1 && clock.size() == 1) {
      places = {date.front(), clock.front()};
    } else if (places.size() > 1) {
      return fail("each of {} could be the time; choose with --time-column", listed(places));
    }
    columns_.time = places;
    return {};
  }

  Places usage_places(Resource resource) const {
    const std::string_view usual = resource == Resource::cpu ? "cpucores" : "memorybytes";
    auto exact = where([&](const auto& heading) { return letters_of(heading) == usual; });
    if (!exact.empty()) return exact;
    return where([&](const auto& heading) { return rest_of_usage_heading(heading, resource); });
  }

  Result<> add_value(Resource resource, const Places& candidates) {
    const auto& chosen = choices_.usage[resource];
    if (chosen.empty() && candidates.empty()) {
      return fail(
          "none of the columns {0} is {1}; name it with --{1}-column, or use --cpu-file "
          "and --memory-file if each has a file of its own",
          all_headings(), name_of(resource));
    }
    if (chosen.empty() && candidates.size() > 1) {
      return fail("each of {0} could be {1}; choose with --{1}-column", listed(candidates),
                  name_of(resource));
    }
    const auto at = chosen.empty() ? candidates.front() : named(chosen);
    if (!at) return fail(at.error());
    const auto& heading = columns_.headings[*at];
    if (const auto name = series_name(heading); !name) return fail(name.error());
    const auto& unit = choices_.units[resource];
    columns_.values.push_back({*at, {resource, unit ? unit : unit_in_heading(heading, resource)}});
    return {};
  }

  Result<> find_both() {
    for (const auto resource : all_resources) {
      if (auto added = add_value(resource, usage_places(resource)); !added) return added;
    }
    return find_names().and_then([&] { return choices_.needs_pods ? find_pods() : Result<>{}; });
  }

  Result<> find_pods() {
    const auto pods = about("pod");
    if (!pods.empty() && std::ranges::count(columns_.names, pods.front()) == 0) {
      columns_.pod = pods.front();
      return {};
    }
    return fail(
        "--by=workload needs a column \"pod\" and a column \"workload\", or --name-columns without "
        "the pod; the columns are {}",
        all_headings());
  }

  Result<> find_only(Resource resource) {
    auto candidates = usage_places(resource);
    if (candidates.empty()) candidates = about("value");
    if (candidates.empty() && choices_.usage[resource].empty()) return find_series(resource);
    return add_value(resource, candidates).and_then([&] { return find_names(); });
  }

  /// As Grafana's "Series joined by time".
  Result<> find_series(Resource resource) {
    if (columns_.time.empty())
      return fail("none of the columns {} is the time; name it with --time-column", all_headings());
    if (columns_.headings.size() == columns_.time.size()) return fail("there is no series");
    if (!choices_.names.empty())
      return fail("--name-columns needs --{}-column, to say where the usage is", name_of(resource));
    std::set<std::string> seen;
    for (std::size_t at = 0; at < columns_.headings.size(); ++at) {
      if (std::ranges::count(columns_.time, at) > 0) continue;
      const auto name = series_name(columns_.headings[at]);
      if (!name) return fail(name.error());
      if (name->empty()) return fail("column {} has no heading", at + 1);
      if (!seen.insert(*name).second)
        return fail("two series are named {:?}; put the namespace and the pod in the legend",
                    *name);
      columns_.values.push_back({at, {resource, choices_.units[resource]}, *name});
    }
    return {};
  }

  bool is_taken(std::size_t at) const {
    return std::ranges::count(columns_.time, at) > 0 ||
           std::ranges::count(columns_.values, at, &UsageColumns::Value::at) > 0;
  }

  Result<> find_names() {
    for (const auto& chosen : choices_.names) {
      const auto at = named(chosen);
      if (!at) return fail(at.error());
      columns_.names.push_back(*at);
    }
    if (!choices_.names.empty()) return {};
    const bool has_workload = !about("workload").empty();
    for (const auto subject : name_headings) {
      auto places = about(subject);
      std::erase_if(places, [&](std::size_t at) { return is_taken(at); });
      if (!has_workload || std::ranges::count(other_names_for_workload, subject) == 0) {
        columns_.names.insert(columns_.names.end(), places.begin(), places.end());
      } else if (subject == "pod" && !places.empty()) {
        columns_.pod = places.front();
      }
    }
    if (!columns_.names.empty() ||
        columns_.headings.size() == columns_.time.size() + columns_.values.size())
      return {};
    return fail("none of the columns {} names the workload; choose with --name-columns",
                all_headings());
  }

  const ColumnChoices& choices_;
  UsageColumns columns_;
};

}  // namespace

bool is_known_heading(std::string_view cell, const ColumnChoices& choices) {
  const auto letters = letters_of(cell);
  const auto is_it = [&](const std::string& chosen) {
    return !chosen.empty() &&
           (chosen == cell || (!letters.empty() && letters_of(chosen) == letters));
  };
  const auto is_usage = [&](Resource resource) {
    return is_it(choices.usage[resource]) || rest_of_usage_heading(cell, resource);
  };
  return is_time_heading(cell) || std::ranges::count(name_headings, base_name_of(cell)) > 0 ||
         std::ranges::any_of(all_resources, is_usage) || is_it(choices.time) ||
         std::ranges::any_of(choices.names, is_it);
}

bool looks_like_header(std::span<const std::string> cells, const ColumnChoices& choices) {
  const auto is_known = [&](const std::string& cell) { return is_known_heading(cell, choices); };
  const auto known = std::ranges::count_if(cells, is_known);
  return known > 1 ||
         (cells.size() > 1 && (is_time_heading(cells.front()) ||
                               (!choices.time.empty() && cells.front() == choices.time)));
}

Result<UsageColumns> find_columns(std::vector<std::string> headings, const ColumnChoices& choices) {
  return ColumnFinder{std::move(headings), choices}.run();
}

Result<std::string> series_name(std::string_view legend) {
  const auto labels = legend.ends_with('}') ? legend.find('{') : std::string_view::npos;
  const auto metric = legend.substr(0, labels);
  if (metric.ends_with("_seconds_total"))
    return fail("{} is a counter; export rate({}[5m]) instead", metric, metric);
  if (labels == std::string_view::npos) return std::string{legend};
  std::string name{legend.substr(labels)};
  // Older Grafanas put the metric among the labels.
  if (const auto end = name.find("\", "); name.starts_with("{__name__=") && end < name.size()) {
    if (name.substr(0, end).ends_with("_seconds_total"))
      return fail("{} is a counter; export its rate() instead", name.substr(0, end) + "\"}");
    name.erase(1, end + 2);
  }
  return name;
}

}  // namespace plumb::cli
