#include "cli/trace/trace.hpp"

#include <csignal>

#include "cli/trace/actor_view.hpp"
#include "cli/trace/target.hpp"
#include "cli/trace/timeline.hpp"
#include "cli/trace/viewer.hpp"

namespace plumb::cli {
namespace {

constexpr auto address_variable = "PLUMB_TRACE_ADDRESS";

void end_trace_on_signals() {
  for (const int number : {SIGINT, SIGTERM, SIGHUP, SIGPIPE})
    std::signal(number, [](int) { trace_is_interrupted = true; });
}

class TraceTask final : public Task {
 public:
  explicit TraceTask(flags::FlagSet& flags) : flags_(flags, ClusterFlags::Namespaces::one_or_all) {
    add_output_flag(flags, choices_.format, {"text", "json", "perfetto"});
    flags
        .add("since", choices_.since,
             "Print the decisions of this past time, such as 10m, and exit. It works without "
             "tracing having been on")
        .at_least(0s)
        .at_most(24h);
    flags.add("grep", choices_.text, "Only traces or decisions with this text, in any case");
    flags.add("show-all", choices_.shows_all, "Also print traces in which nothing was decided");
    flags
        .add("count", choices_.count,
             "Exit after this many traces. With --since, print only this many of the latest "
             "decisions. 0 means no limit")
        .at_least(0);
    flags.add("for", choices_.lasting, "Exit after this time. 0 means no limit").at_least(0s);
    flags.add("recent", is_recent_,
              "Print the traces in the replicas' buffers without turning tracing on");
    flags.add("actors", shows_actors_,
              "Print the leader's actors, each with its rate, busy share, mailbox and queue");
    flags.add("watch", choices_.watches, "With --actors, print them again every second")
        .letter('w');
    flags.add("plumb-namespace", plumb_namespace_,
              "The namespace that Plumb runs in. If empty, every namespace is searched");
    flags.add(
        "address", addresses_,
        "Where the replicas' --debug-address is reachable, separated by commas. If empty, "
        "$PLUMB_TRACE_ADDRESS, or else the command runs kubectl port-forward for each replica");
  }

  Result<Exit> run(const Invocation& call) override {
    if (const auto checked = check(call); !checked) return call.misused(checked.error().message);
    std::optional<ResourceArg> arg;
    if (!call.arguments.empty()) {
      auto parsed = ResourceArg::parse(call.arguments);
      if (!parsed) return call.misused(parsed.error().message);
      if (!kube::is_object_name(parsed->name))
        return call.misused(fmt::format("{:?} is not an object's name", parsed->name));
      arg = std::move(*parsed);
    }
    if (const auto chosen = choose_target(call, arg); !chosen) return fail(chosen.error());

    if (addresses_.empty() && plumb_namespace_.empty())
      addresses_ = call.host.process.variable(address_variable);
    auto replicas =
        addresses_.empty() ? find_replicas(call) : Replicas::at(addresses_, call.console);
    if (!replicas && !addresses_.empty()) {
      return call.misused(
          fmt::format("{}: {}", call.flags.was_set("address") ? "--address" : address_variable,
                      replicas.error().message));
    }
    if (!replicas) return fail(replicas.error());
    end_trace_on_signals();
    if (shows_actors_) return show_actors(*replicas, choices_, call.console);
    if (choices_.since > 0s) return show_decisions(*replicas, choices_, call.console);
    return (is_recent_ ? show_recent_traces : follow_traces)(*replicas, choices_, call.console);
  }

 private:
  Result<> check(const Invocation& call) const {
    if (auto checked = flags_.check(); !checked) return checked;
    if (call.flags.was_set("all-namespaces") && !call.arguments.empty())
      return fail("-A takes no name; give -n NAMESPACE instead");
    if (!plumb_namespace_.empty() && !kube::is_namespace_name(plumb_namespace_))
      return fail("{:?} is not a namespace's name", plumb_namespace_);
    if (!plumb_namespace_.empty() && !addresses_.empty())
      return fail("--address excludes --plumb-namespace");
    if (call.flags.was_set("since") && choices_.since == 0s) return fail("--since must be above 0");
    return check_mode(call.flags);
  }

  /// Refuses the flags that would have no effect.
  Result<> check_mode(const flags::FlagSet& flags) const {
    const auto excludes = [&](std::string_view flag, std::initializer_list<const char*> others) {
      const auto* const set =
          std::ranges::find_if(others, [&](const char* other) { return flags.was_set(other); });
      return set == others.end() ? Result<>{} : fail("--{} excludes --{}", flag, *set);
    };
    if (choices_.watches && !shows_actors_) return fail("--watch needs --actors");
    if ((shows_actors_ || choices_.since > 0s) && choices_.format == "perfetto")
      return fail("--{} excludes -o perfetto", shows_actors_ ? "actors" : "since");
    if (shows_actors_ && !choices_.watches && flags.was_set("for"))
      return fail("with --actors, --for needs --watch");
    if (shows_actors_) return excludes("actors", {"grep", "count", "recent", "since", "show-all"});
    if (choices_.since > 0s) return excludes("since", {"for", "recent", "show-all"});
    return is_recent_ ? excludes("recent", {"for"}) : Result<>{};
  }

  Result<Cluster*> cluster(const Invocation& call) {
    if (cluster_) return &*cluster_;
    return flags_.connect(call.host.process, call.console).map([this](Cluster connected) {
      return &cluster_.emplace(std::move(connected));
    });
  }

  /// With `--address`, a VPA's name needs no API server.
  Result<> choose_target(const Invocation& call, const std::optional<ResourceArg>& arg) {
    if (shows_actors_ && !arg && !call.flags.was_set("namespace")) return {};
    if (arg && (addresses_.empty() || !arg->kind.empty())) {
      return cluster(call)
          .and_then([&](Cluster* connected) { return find_target(*connected, *arg, call.console); })
          .map([this](tracing::Target found) { choices_.target = std::move(found); });
    }
    if (addresses_.empty() && call.flags.was_set("namespace")) {
      if (const auto connected = cluster(call); !connected) return fail(connected.error());
    }
    const auto ns = flags_.chosen_namespace(call.host.process);
    if (!ns) return fail("give -n or -A, since {}", ns.error().message);
    choices_.target = {*ns, arg ? Name{arg->name} : Name{}};
    return {};
  }

  Result<Replicas> find_replicas(const Invocation& call) {
    return cluster(call).and_then([&](Cluster* connected) {
      return Replicas::find(connected->api, Name{plumb_namespace_}, flags_, call.console);
    });
  }

  ClusterFlags flags_;
  std::optional<Cluster> cluster_;
  std::string addresses_;
  std::string plumb_namespace_;
  bool is_recent_ = false;
  bool shows_actors_ = false;
  TraceChoices choices_;
};

}  // namespace

Subcommand trace_command() {
  return {.name = "trace",
          .summary = "Show what Plumb decided, why, and where the time went",
          .description =
              "NAME is a VPA, and KIND/NAME a workload or a pod. With --since, it prints the "
              "decisions that the replicas have kept. Otherwise it switches tracing on, and prints "
              "each message under the one that caused it. Tracing stops ten seconds after this "
              "command ends. It finds the replicas itself, and needs kubectl and the permission to "
              "create pods/portforward in Plumb's namespace.",
          .arguments = {"[NAME | KIND/NAME]", 0, 2},
          .examples = {{"What happened to a workload?", "trace deployment/web -n shop --since=10m"},
                       {"What has failed anywhere?", "trace -A --since=1h --grep=Failed"},
                       {"Wait for an OOM kill anywhere, and show what Plumb does about it",
                        "trace -A --grep=OOM --count=1"},
                       {"Which actor is the bottleneck?", "trace --actors --watch"},
                       {"Record a minute for ui.perfetto.dev",
                        "trace -A --for=1m -o perfetto > plumb.json"}},
          .make = make_task<TraceTask>};
}

}  // namespace plumb::cli
