#include "cli/trace/trace.hpp"

#include <atomic>
#include <csignal>
#include <ostream>
#include <thread>

#include "cli/common/human.hpp"
#include "cli/common/kubectl_flags.hpp"
#include "cli/trace/debug_client.hpp"
#include "cli/trace/perfetto.hpp"
#include "cli/trace/trees.hpp"
#include "kube/client/clock.hpp"

namespace plumb::cli {
namespace {

std::atomic<bool> trace_is_interrupted = false;

/// What has been gathered is still printed, and a file is closed.
void end_trace_on_signals() {
  for (const int number : {SIGINT, SIGTERM})
    std::signal(number, [](int) { trace_is_interrupted = true; });
}

struct TraceChoices {
  std::string format;
  std::string text;
  std::int64_t count = 0;
  Duration lasting{};
};

/// Reads spans, and prints them as traces.
class TraceViewer {
 public:
  TraceViewer(DebugClient& replica, tracing::Target target, const TraceChoices& choices,
              Console& console)
      : replica_(replica),
        target_(std::move(target)),
        choices_(choices),
        console_(console),
        gatherer_(choices.text) {}

  Result<> show_recent() {
    auto outcome = read_new_spans();
    finish();
    if (outcome && shown_ == 0) console_.complain("the buffer has no such trace");
    return outcome;
  }

  bool has_missed_spans() const { return has_missed_spans_; }

  Result<> follow() {
    const auto state = replica_.switch_on(target_, lease);
    if (!state) return fail(state.error());
    next_span_ = state->next_span;
    announce(*state);
    end_trace_on_signals();
    auto outcome = keep_following();
    finish();
    return outcome;
  }

 private:
  /// The replica stops tracing this long after the last renewal, however this process ends.
  static constexpr Duration lease = 10s;
  static constexpr Duration renewal = 2s;
  static constexpr Duration poll = 200ms;

  static Uptime now() { return kube::system_clock().uptime(); }

  bool has_shown_enough() const { return choices_.count > 0 && shown_ >= choices_.count; }

  void announce(const tracing::TracingState& state) {
    const auto is_traced = [&](const auto& row) { return target_.covers(row.vpa); };
    leads_ = state.leads;
    if (!leads_) {
      console_.complain("this replica is not the leader, and only the leader works on VPAs");
    } else if (const auto tree = replica_.actors(target_);
               tree && std::ranges::none_of(*tree, is_traced)) {
      console_.complain(fmt::format("this replica has no VPA {} so far", target_.str()));
    }
    console_.complain(fmt::format("tracing {}; Ctrl-C ends it", target_.str()));
  }

  Result<> renew() {
    const auto state = replica_.switch_on(target_, lease);
    if (!state) return fail(state.error());
    if (std::exchange(leads_, state->leads) != state->leads) {
      console_.complain(
          leads_ ? "this replica is now the leader"
                 : "this replica is no longer the leader; forward the new leader's port");
    }
    return {};
  }

  Result<> keep_following() {
    const auto began = now();
    const auto is_over = [&] {
      return trace_is_interrupted || has_shown_enough() ||
             (choices_.lasting > 0s && now() - began >= choices_.lasting);
    };
    for (auto renewed = began; !is_over();) {
      std::this_thread::sleep_for(poll);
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
    // More than the buffer holds. A replica may make spans as fast as they are read.
    constexpr int most_pages = 32;
    for (int pages = 0; pages < most_pages; ++pages) {
      auto page = replica_.spans(target_, next_span_.value_or(0));
      if (!page) return fail(page.error());
      if (next_span_ && page->missed > 0) {
        has_missed_spans_ = true;
        console_.complain(
            fmt::format("the replica dropped {} before they were read, so traces may have gaps",
                        counted(page->missed, "span")));
      }
      next_span_ = page->next;
      for (auto& span : page->spans) gatherer_.add(std::move(span), now());
      if (!page->has_more) break;
    }
    return {};
  }

  /// False if there was nothing to show.
  bool show(Uptime settled_by) {
    const auto before = shown_;
    for (const auto& trace : gatherer_.take_settled(settled_by)) {
      if (has_shown_enough()) break;
      ++shown_;
      if (choices_.format == "perfetto") {
        console_.end_progress();
        file().add(trace);
      } else if (choices_.format == "json") {
        console_.raw() << R"({"spans":)" << tracing::encode(trace) << "}\n";
      } else {
        print_trace(console_, trace);
      }
    }
    return shown_ > before;
  }

  void finish() {
    show(Uptime::max());
    console_.end_progress();
    if (choices_.format == "perfetto") file();
  }

  PerfettoFile& file() { return file_ ? *file_ : file_.emplace(console_.raw()); }

  DebugClient& replica_;
  tracing::Target target_;
  const TraceChoices& choices_;
  Console& console_;
  TraceGatherer gatherer_;
  bool has_missed_spans_ = false;
  std::optional<PerfettoFile> file_;
  std::optional<std::uint64_t> next_span_;
  std::int64_t shown_ = 0;
  bool leads_ = false;
};

class TraceTask final : public Task {
 public:
  explicit TraceTask(flags::FlagSet& flags) {
    flags.add("address", address_,
              "The address at which the replica's --debug-address is reachable, such as a "
              "forwarded port");
    flags.add("namespace", namespace_, "The namespace. If empty, that of the current context")
        .letter('n');
    flags
        .add("all-namespaces", is_all_,
             "Trace every message, including those that concern no single VPA")
        .letter('A');
    add_output_flag(flags, choices_.format, {"text", "json", "perfetto"});
    flags.add("grep", choices_.text, "Only traces with this text in a message's type or detail");
    flags.add("count", choices_.count, "Exit after this many traces. 0 means no limit").at_least(0);
    flags.add("for", choices_.lasting, "Exit after this time. 0 means no limit").at_least(0s);
    flags.add("recent", is_recent_,
              "Print the traces in the replica's buffer without turning tracing on");
    flags.add("actors", shows_actors_, "Print the actor tree, with mailbox depths and restarts");
  }

  Result<Exit> run(const Invocation& call) override {
    if (const auto checked = check(call); !checked) return call.misused(checked.error().message);
    const auto target = target_of(call);
    if (!target) return call.misused(target.error().message);
    auto replica = DebugClient::at(address_);
    if (!replica) return call.misused("--address: " + replica.error().message);
    if (shows_actors_) return show_actors(*replica, *target, call.console);
    TraceViewer viewer{*replica, *target, choices_, call.console};
    return (is_recent_ ? viewer.show_recent() : viewer.follow()).map([&] {
      return viewer.has_missed_spans() ? Exit::failure : Exit::success;
    });
  }

 private:
  Result<> check(const Invocation& call) const {
    if (address_.empty()) {
      return fail(
          "trace needs --address: run Plumb with --debug-address=:8945, forward that port of the "
          "leader's pod with kubectl port-forward, and give --address=:8945");
    }
    if (is_all_ && (!namespace_.empty() || !call.arguments.empty()))
      return fail("-A excludes -n and a VPA's name");
    if (is_recent_ && call.flags.was_set("for")) return fail("--recent excludes --for");
    if (!shows_actors_) return {};
    if (choices_.format == "perfetto") return fail("--actors excludes -o perfetto");
    for (const auto* const flag : {"grep", "count", "for", "recent"}) {
      if (call.flags.was_set(flag)) return fail("--actors excludes --{}", flag);
    }
    return {};
  }

  Result<tracing::Target> target_of(const Invocation& call) const {
    if (is_all_ || (shows_actors_ && namespace_.empty() && call.arguments.empty()))
      return tracing::Target{};
    auto ns = namespace_;
    if (ns.empty()) {
      const auto cluster = kube::find_cluster({.search = true}, call.host.process);
      if (!cluster) return fail("give -n or -A, since {}", cluster.error().message);
      ns = cluster->default_namespace;
    }
    const std::string name = call.arguments.empty() ? "*" : call.arguments.front();
    if (!tracing::Target::parse(ns + "/*")) return fail("{:?} is not a namespace's name", ns);
    auto target = tracing::Target::parse(fmt::format("{}/{}", ns, name));
    if (!target) return fail("{:?} is not a VPA's name; its namespace goes after -n", name);
    return target;
  }

  Result<Exit> show_actors(DebugClient& replica, const tracing::Target& preferred,
                           Console& console) const {
    const auto tree = replica.actors(preferred);
    if (!tree) return fail(tree.error());
    if (choices_.format == "json") {
      console.raw() << tracing::encode(*tree) << '\n';
    } else {
      print_actors(console, *tree);
    }
    return Exit::success;
  }

  std::string address_;
  std::string namespace_;
  bool is_all_ = false;
  bool is_recent_ = false;
  bool shows_actors_ = false;
  TraceChoices choices_;
};

}  // namespace

Subcommand trace_command() {
  return {
      .name = "trace",
      .summary = "Follow decisions through a running replica's actors",
      .description =
          "Switches tracing on for one VPA, a namespace or everything, and prints each message "
          "under the one that caused it. The replica must run with --debug-address, and kubectl "
          "port-forward gives access to that port. Tracing stops ten seconds after this command "
          "ends.",
      .arguments = {"[VPA]", 0, 1},
      .examples = {{"Follow one VPA", "trace hamster -n shop --address=:8945"},
                   {"Wait for an OOM kill anywhere, and show what Plumb did about it",
                    "trace -A --grep=OOM --count=1 --address=:8945"},
                   {"Record a minute for ui.perfetto.dev",
                    "trace -A --for=1m -o perfetto --address=:8945 > plumb.json"},
                   {"Find an actor that is stuck or failing", "trace --actors --address=:8945"}},
      .make = make_task<TraceTask>};
}

}  // namespace plumb::cli
