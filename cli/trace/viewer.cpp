#include "cli/trace/viewer.hpp"

#include <ostream>
#include <thread>

#include "cli/common/human.hpp"
#include "cli/trace/perfetto.hpp"
#include "cli/trace/trees.hpp"

namespace plumb::cli {
namespace {

/// Reads spans, and prints them as traces.
class TraceViewer {
 public:
  TraceViewer(Replicas& replicas, const TraceChoices& choices, Console& console)
      : replicas_(replicas), choices_(choices), console_(console) {}

  Result<Exit> show_recent() {
    const auto outcome = read_new_spans();
    finish();
    if (!outcome) return fail(outcome.error());
    if (shown_ == 0) console_.complain("the buffer has no such trace; try --since=1h");
    return has_missed_spans_ || !replicas_.is_complete() ? Exit::failure : Exit::success;
  }

  Result<Exit> follow() {
    if (const auto renewed = renew(); !renewed) return fail(renewed.error());
    if (std::ranges::none_of(sources_, [](const auto& one) { return one.second.leads; }))
      console_.complain(no_leader_among_replicas);
    console_.complain(fmt::format("tracing {}; Ctrl-C ends it", choices_.target.str()));
    const auto outcome = keep_following();
    finish();
    // Ctrl-C also ends kubectl, and so any read in progress.
    if (!outcome && !trace_is_interrupted) return fail(outcome.error());
    return has_missed_spans_ ? Exit::failure : Exit::success;
  }

 private:
  /// A replica stops tracing this long after the last renewal, however this process ends.
  static constexpr Duration lease = 10s;
  static constexpr Duration renewal = 2s;
  static constexpr Duration poll = 200ms;

  struct Source {
    TraceGatherer gatherer;
    std::optional<std::uint64_t> next_span;
    bool leads = false;
  };

  static Uptime now() { return kube::system_clock().uptime(); }

  bool has_shown_enough() const { return choices_.count > 0 && shown_ >= choices_.count; }

  bool is_wanted(const tracing::Span& span) const {
    if (!choices_.text.empty()) return mentions(span, choices_.text);
    return choices_.shows_all || choices_.format != "text" || !span.decisions.empty();
  }

  Source& source_of(const DebugClient& replica) {
    const TraceGatherer gatherer{[this](const tracing::Span& span) { return is_wanted(span); }};
    return sources_.try_emplace(replica.name(), Source{gatherer}).first->second;
  }

  void complain_of_missing_vpa(DebugClient& leader) {
    const auto is_traced = [&](const auto& row) { return choices_.target.covers(row.vpa); };
    if (const auto tree = leader.actors(choices_.target);
        tree && std::ranges::none_of(*tree, is_traced)) {
      console_.complain(fmt::format("{} has no VPA that matches {} so far", leader.name(),
                                    choices_.target.str()));
    }
  }

  Result<> renew() {
    return replicas_.for_each([this](DebugClient& replica) {
      return replica.switch_on(choices_.target, lease).map([&](const tracing::TracingState& state) {
        auto& source = source_of(replica);
        const bool has_led = std::exchange(source.leads, state.leads);
        if (!source.next_span) {
          source.next_span = state.next_span;
          if (state.leads) complain_of_missing_vpa(replica);
        } else if (has_led != state.leads) {
          console_.complain(fmt::format("{} is {} the leader", replica.name(),
                                        state.leads ? "now" : "no longer"));
        }
      });
    });
  }

  Result<> keep_following() {
    const auto began = now();
    for (auto renewed = began; !has_shown_enough() && !choices_.is_over(began);) {
      std::this_thread::sleep_for(poll);
      if (trace_is_interrupted) break;
      if (now() - renewed >= renewal) {
        renewed = now();
        if (auto outcome = renew(); !outcome) return outcome;
      }
      if (auto read = read_new_spans(); !read) return read;
      if (show(now()) && !console_.raw().flush()) return fail("cannot write the output");
      console_.progress("Waiting for traces", static_cast<std::size_t>(shown_));
    }
    return {};
  }

  Result<> read_new_spans() {
    return replicas_.for_each([this](DebugClient& replica) { return read_new_spans_of(replica); });
  }

  Result<> read_new_spans_of(DebugClient& replica) {
    // More than the buffer holds. A replica may make spans as fast as they are read.
    constexpr int most_pages = 32;
    auto& source = source_of(replica);
    for (int pages = 0; pages < most_pages; ++pages) {
      auto page = replica.spans(choices_.target, source.next_span.value_or(0));
      if (!page) return fail(page.error());
      if (source.next_span && page->missed > 0) {
        has_missed_spans_ = true;
        console_.complain(
            fmt::format("{} dropped {} before they were read, so traces may have gaps",
                        replica.name(), counted(page->missed, "span")));
      }
      source.next_span = page->next;
      for (auto& span : page->spans) source.gatherer.add(std::move(span), now());
      if (!page->has_more) break;
    }
    return {};
  }

  /// False if there was nothing to show.
  bool show(Uptime settled_by) {
    std::vector<std::pair<Trace, const std::string*>> settled;
    for (auto& [replica, source] : sources_) {
      for (auto& trace : source.gatherer.take_settled(settled_by))
        settled.emplace_back(std::move(trace), &replica);
    }
    std::ranges::stable_sort(settled, {}, [](const auto& one) { return one.first.front().sent; });
    for (const auto& [trace, replica] : settled) {
      if (has_shown_enough()) break;
      ++shown_;
      if (choices_.format == "perfetto") {
        console_.end_progress();
        file().add(trace, *replica);
      } else if (choices_.format == "json") {
        console_.raw() << with_replica(R"({"spans":)" + tracing::encode(trace), *replica) << "}\n";
      } else {
        print_trace(console_, trace, *replica);
      }
    }
    return !settled.empty();
  }

  void finish() {
    show(Uptime::max());
    console_.end_progress();
    if (choices_.format == "perfetto") file();
  }

  PerfettoFile& file() { return file_ ? *file_ : file_.emplace(console_.raw()); }

  Replicas& replicas_;
  const TraceChoices& choices_;
  Console& console_;
  /// By the replica's name.
  std::map<std::string, Source> sources_;
  bool has_missed_spans_ = false;
  std::optional<PerfettoFile> file_;
  std::int64_t shown_ = 0;
};

}  // namespace

Result<Exit> follow_traces(Replicas& replicas, const TraceChoices& choices, Console& console) {
  return TraceViewer{replicas, choices, console}.follow();
}

Result<Exit> show_recent_traces(Replicas& replicas, const TraceChoices& choices, Console& console) {
  return TraceViewer{replicas, choices, console}.show_recent();
}

}  // namespace plumb::cli
