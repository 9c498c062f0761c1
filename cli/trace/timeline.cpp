#include "cli/trace/timeline.hpp"

#include <ostream>

#include "cli/common/human.hpp"
#include "cli/trace/trees.hpp"

namespace plumb::cli {
namespace {

using tracing::DecisionRecord;

struct Timeline {
  struct Source {
    std::string replica;
    Time started;
    Time complete_since;
  };

  struct Entry {
    std::string replica;
    DecisionRecord record;
  };

  std::vector<Source> sources;
  std::vector<Entry> entries;

  void add(const std::string& replica, tracing::DecisionPage page, std::string_view text) {
    sources.push_back({replica, page.replica_started, page.complete_since});
    for (auto& record : page.records) {
      const auto words =
          fmt::format("{} {}\n{}", record.decision.reason, record.decision.detail, record.trigger);
      if (words.find(text) != std::string::npos) entries.push_back({replica, std::move(record)});
    }
  }
};

/// As in the log.
std::string to_the_millisecond(Time time) {
  return kube::format_micro_time(time).substr(0, 23) + 'Z';
}

std::string circumstances_of(const DecisionRecord& record) {
  constexpr Duration worth_naming = 100ms;
  auto text = fmt::format("trigger: {}, {} earlier", record.trigger, brief_time(record.delay));
  if (record.waited >= worth_naming)
    text += fmt::format("; waited {} for {}", brief_time(record.waited), record.waited_for);
  if (record.count > 1)
    text += fmt::format("; {} times since {}", record.count, kube::format_time(record.first_at));
  return text;
}

void print_timeline(const Timeline& timeline, Console& console) {
  const auto now = kube::system_clock().now();
  for (const auto& [replica, started, complete_since] : timeline.sources) {
    console.line(
        {{fmt::format("The record of {} reaches back {}, to {} at {}", replica,
                      human(now - complete_since),
                      complete_since == started ? "its start" : "the last dropped decision",
                      kube::format_time(complete_since)),
          Style::dim}});
  }
  console.line();
  for (const auto& [replica, record] : timeline.entries) {
    console.line({{fmt::format("{}  {}  ", to_the_millisecond(record.at), replica), Style::dim},
                  record.vpa.name.empty() ? "" : fmt::format("{}  ", record.vpa),
                  reason_of(record.decision),
                  "  " + record.decision.detail});
    console.line({{"    " + circumstances_of(record), Style::dim}});
  }
}

void print_timeline_json(const Timeline& timeline, std::ostream& out) {
  std::vector<std::string> sources;
  sources.reserve(timeline.sources.size());
  for (const auto& [replica, started, complete_since] : timeline.sources) {
    sources.push_back(fmt::format(R"({{"name":{},"started":"{}","completeSince":"{}"}})",
                                  tracing::json_string(replica), kube::format_micro_time(started),
                                  kube::format_micro_time(complete_since)));
  }
  std::vector<std::string> entries;
  entries.reserve(timeline.entries.size());
  for (const auto& [replica, record] : timeline.entries)
    entries.push_back(with_replica(encode(record), replica));
  out << fmt::format("{{\"replicas\":[{}],\"decisions\":[\n{}]}}\n", fmt::join(sources, ","),
                     fmt::join(entries, ",\n"));
}

}  // namespace

Result<Exit> show_decisions(Replicas& replicas, const TraceChoices& choices, Console& console) {
  Timeline timeline;
  const auto read = replicas.for_each([&](DebugClient& replica) {
    return replica.decisions(choices.target, choices.since).map([&](tracing::DecisionPage page) {
      timeline.add(replica.name(), std::move(page), choices.text);
    });
  });
  if (!read) return fail(read.error());
  auto& entries = timeline.entries;
  std::ranges::stable_sort(entries, {}, [](const auto& one) { return one.record.at; });
  if (choices.count > 0 && std::ssize(entries) > choices.count)
    entries.erase(entries.begin(), entries.end() - choices.count);
  if (choices.format == "json") {
    print_timeline_json(timeline, console.raw());
  } else {
    print_timeline(timeline, console);
    if (entries.empty()) {
      console.print("No decision about {}{} in the last {}.", choices.target.str(),
                    choices.text.empty() ? "" : " has that text", human(choices.since));
    }
  }
  return replicas.is_complete() ? Exit::success : Exit::failure;
}

}  // namespace plumb::cli
