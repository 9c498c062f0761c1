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
    std::string identity;
    Time started;
    Time complete_since;
  };

  struct Entry {
    std::string replica;
    DecisionRecord record;
  };

  std::vector<Source> sources;
  std::vector<Entry> entries;

  /// Including those that `--grep` leaves out.
  std::vector<DecisionRecord> takeovers;

  void add(const std::string& replica, tracing::DecisionPage page, std::string_view text) {
    sources.push_back({replica, page.identity, page.replica_started, page.complete_since});
    for (auto& record : page.records) {
      if (record.decision.reason == "LeadingStarted") takeovers.push_back(record);
      if (mentions(record.decision, text) || mentions(record.trigger.view(), text))
        entries.push_back({replica, std::move(record)});
    }
  }

  /// The last takeover from a replica that is not among the sources.
  std::optional<Time> missing_until() const {
    std::optional<Time> latest;
    for (const auto& takeover : takeovers) {
      const auto& detail = takeover.decision.detail;
      const auto is_old_holder = [&](const Source& one) {
        return mentions(detail, fmt::format("s after {} ", one.identity));
      };
      if (mentions(detail, "s after ") && std::ranges::none_of(sources, is_old_holder))
        latest = std::max(latest, std::optional{takeover.at});
    }
    return latest;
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
  for (const auto& [replica, identity, started, complete_since] : timeline.sources) {
    const bool is_named_after_it = identity.empty() || identity.starts_with(replica);
    console.line(
        {{fmt::format("The record of {}{} reaches back {}, to {} at {}", replica,
                      is_named_after_it ? "" : fmt::format(" ({})", identity),
                      human(now - complete_since),
                      complete_since == started ? "its start" : "the last dropped decision",
                      kube::format_time(complete_since)),
          Style::dim}});
  }
  if (const auto until = timeline.missing_until()) {
    console.line(
        {{fmt::format("The decisions of the leader before {} are missing, because it is gone "
                      "or cannot be reached",
                      kube::format_time(*until)),
          Style::warning}});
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
  for (const auto& [replica, identity, started, complete_since] : timeline.sources) {
    sources.push_back(
        fmt::format(R"({{"name":{},"identity":{},"started":"{}","completeSince":"{}"}})",
                    tracing::json_string(replica), tracing::json_string(identity),
                    kube::format_micro_time(started), kube::format_micro_time(complete_since)));
  }
  std::vector<std::string> entries;
  entries.reserve(timeline.entries.size());
  for (const auto& [replica, record] : timeline.entries)
    entries.push_back(with_replica(encode(record), replica));
  const auto until = timeline.missing_until();
  out << fmt::format("{{\"replicas\":[{}],\"missingUntil\":{},\"decisions\":[\n{}]}}\n",
                     fmt::join(sources, ","),
                     until ? tracing::json_string(kube::format_micro_time(*until)) : "null",
                     fmt::join(entries, ",\n"));
}

}  // namespace

Result<Exit> show_decisions(Replicas& replicas, const TraceChoices& choices, Console& console) {
  Timeline timeline;
  bool has_leader = false;
  const auto read = replicas.for_each([&](DebugClient& replica) {
    has_leader = has_leader || replica.state().value_or(tracing::TracingState{}).leads;
    return replica.decisions(choices.target, choices.since).map([&](tracing::DecisionPage page) {
      timeline.add(replica.name(), std::move(page), choices.text);
    });
  });
  if (!read) return fail(read.error());
  if (!has_leader) console.complain(no_leader_among_replicas);
  auto& entries = timeline.entries;
  std::ranges::stable_sort(entries, {}, [](const auto& one) { return one.record.at; });
  if (choices.count > 0 && std::ssize(entries) > choices.count)
    entries.erase(entries.begin(), entries.end() - choices.count);
  if (choices.format == "json") {
    print_timeline_json(timeline, console.raw());
  } else {
    print_timeline(timeline, console);
    if (entries.empty()) {
      console.print("These records have no decision{} from the last {}.",
                    choices.text.empty() ? "" : " with that text", human(choices.since));
    }
  }
  return replicas.is_complete() ? Exit::success : Exit::failure;
}

}  // namespace plumb::cli
