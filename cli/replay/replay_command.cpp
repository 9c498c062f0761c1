#include "cli/replay/replay_command.hpp"

#include <ostream>

#include "cli/common/controller_flags.hpp"
#include "cli/common/human.hpp"
#include "cli/common/kubectl_flags.hpp"
#include "cli/replay/file_source.hpp"
#include "cli/replay/plot_page.hpp"
#include "cli/replay/prometheus_source.hpp"
#include "cli/replay/request_log.hpp"
#include "cli/replay/score_sheet.hpp"

namespace plumb::cli {
namespace {

/// A replay has no OOM kills, nodes or VPA objects.
bool affects_replay(const flags::FlagDescription& flag) {
  if (flag.group == "Estimation") {
    return !flag.name.starts_with("oom-") && flag.name != "cpu-integer-post-processor-enabled" &&
           flag.name != "memory-aggregation-interval-count";
  }
  return flag.group == "History from Prometheus" || flag.name == "container-name-label" ||
         flag.name == "pod-update-threshold" ||
         flag.name == "in-recommendation-bounds-eviction-lifetime-threshold";
}

/// The controller's whole command line may be pasted in, so the rest is not an error.
void warn_of_unused_flags(const Invocation& call, bool has_decrease_rules) {
  for (const auto& flag : flags_of(*std::ranges::find_if(commands, &Command::is_all_in_one))) {
    if (affects_replay(flag) || !call.flags.was_set(flag.name)) continue;
    const bool delays_decreases = flag.name == "min-history" || flag.name == "trial-duration";
    if (delays_decreases && has_decrease_rules) continue;
    call.console.complain(fmt::format("--{} has no effect on a replay{}", flag.name,
                                      delays_decreases ? " without --decrease-rules" : ""));
  }
}

class ReplayTask final : public Task {
 public:
  explicit ReplayTask(flags::FlagSet& flags) : controller_(flags) {
    add_output_flag(flags, output_, {"text", "json", "csv", "html"});
    flags.add("warm-up", warm_up_, "A workload is scored from this long after its first sample")
        .at_least(0s);
    flags.add("by", by_, "What gets one VPA: each pod, or each workload with all its pods")
        .one_of(std::vector<std::string>{"pod", "workload"});
    flags.add("decrease-rules", has_decrease_rules_,
              "Lower a request only after --min-history and --trial-duration, and not below a "
              "pod's own usage");
    files_.emplace(flags);
    prometheus_.emplace(flags);
  }

  Result<Exit> run(const Invocation& call) override {
    const auto settings = controller_.settings(call.host);
    if (!settings) return call.misused(settings.error().message);
    auto paths = files_->paths(call, by());
    if (!paths) return call.misused(paths.error().message);
    paths_ = std::move(*paths);
    if (paths_.empty() && !call.flags.was_set("prometheus-address")) {
      return call.misused("name a file, - for standard input, or give --prometheus-address");
    }
    if (const auto flag = prometheus_->flag_given(call.flags); flag && !paths_.empty()) {
      return call.misused(fmt::format("--{} is for Prometheus, and cannot go with a file", *flag));
    }
    if (const auto checked = prometheus_->check(by()); !checked)
      return call.misused(checked.error().message);
    warn_of_unused_flags(call, has_decrease_rules_);

    const auto& rules = settings->recommender->rules;
    std::vector estimators(sizing::all_estimators.begin(), sizing::all_estimators.end());
    if (call.flags.was_set("estimator")) estimators = {rules.estimator};
    Replay replay{{rules, settings->updater->rules, estimators, warm_up_,
                   has_decrease_rules_ ? std::optional{settings->decreases} : std::nullopt}};
    return replay_and_print(replay, call).map([] { return Exit::success; });
  }

 private:
  ReplayBy by() const { return by_ == "workload" ? ReplayBy::workload : ReplayBy::pod; }

  Result<> replay_and_print(Replay& replay, const Invocation& call) const {
    std::optional<PrometheusHistory> history;
    if (paths_.empty()) {
      auto opened = prometheus_->open(call, by());
      if (!opened) return fail(opened.error());
      history.emplace(std::move(*opened));
    }
    const bool has_requests = history && history->has_requests();
    const RequestLog::ExtraColumns extra{.actual = has_requests, .pod = by() == ReplayBy::workload};
    std::optional<RequestLog> log;
    std::optional<PlotPage> page;
    if (output_ == "csv") log.emplace(replay.rules().estimators, extra, call.console);
    if (output_ == "html") page.emplace();
    std::size_t samples = 0;
    const auto play = [&](std::string_view workload, const Reading& reading) -> Result<> {
      const auto step = replay.add(workload, reading);
      if (!step) return fail(step.error());
      if (*step && log) log->add(workload, reading, **step);
      if (*step && page) page->add(workload, reading, **step);
      if (samples++ % 1024 == 0) call.console.progress("Replaying samples", samples);
      return {};
    };
    const auto left_out = history ? history->read_usage(play) : files_->read(call, by(), play);
    if (!left_out) return fail(left_out.error());
    replay.finish();
    if (history) {
      for (const auto& warning : history->warnings()) call.console.complain(warning);
    }
    if (*left_out > 0) {
      call.console.complain(
          fmt::format("left out {} without both CPU and memory", counted(*left_out, "sample")));
    }
    if (samples == 0) return fail("{} has a header and no samples", source());

    if (!log) return print_result(replay, page, has_requests, call);
    log->flush();
    return {};
  }

  Result<> print_result(const Replay& replay, const std::optional<PlotPage>& page,
                        bool has_requests, const Invocation& call) const {
    if (replay.scores().front().samples == 0) {
      return fail(
          "nothing was scored, since no workload has data after the warm-up of {}; give more "
          "history or a shorter --warm-up",
          human(warm_up_));
    }
    if (has_requests && !replay.actual_scores()) {
      call.console.complain(
          fmt::format("the actual requests are not scored: no series of {} matches a scored sample",
                      kube::requests_metric));
    }
    if (page) {
      page->write(replay, source(), call.console.raw());
    } else if (output_ == "json") {
      print_scores_as_json(replay, call.console);
    } else {
      print_scores(replay, call.console);
    }
    return {};
  }

  /// The page may be shared, so this omits folders, and the address, which may hold a password.
  std::string source() const {
    if (paths_.empty()) return "history from Prometheus";
    std::vector<std::string> names;
    names.reserve(paths_.size());
    for (const auto& path : paths_)
      names.push_back(path == "-" ? "standard input" : path.substr(path.rfind('/') + 1));
    return fmt::to_string(fmt::join(names, " and "));
  }

  ControllerFlags controller_;
  std::optional<FileSource> files_;
  std::vector<std::string> paths_;
  std::optional<PrometheusSource> prometheus_;
  std::string output_;
  std::string by_ = "pod";
  bool has_decrease_rules_ = false;
  Duration warm_up_ = ReplayRules{}.warm_up;
};

}  // namespace

Subcommand replay_command() {
  return {
      .name = "replay",
      .summary = "Score the estimators on past usage",
      .description =
          "Runs usage history through the controller's own estimators and update rule, and shows "
          "what each would have reserved, missed and resized. FILE is a CSV or a log of `kubectl "
          "top`, gzipped or not, with a name, a time, CPU and memory; - is standard input. It "
          "takes the flags of `plumb run` for estimation and for when to update. With --estimator "
          "only that one is replayed. With Prometheus, it also scores the requests that the pods "
          "really had.",
      .arguments = {"[FILE]", 0, 1},
      .examples =
          {{"Compare the estimators", "replay usage.csv.gz"},
           {"See what a wider margin would have done",
            "replay usage.csv --recommendation-margin-fraction=0.3"},
           {"Plot usage against requests", "replay usage.csv -o html > replay.html"},
           {"Replay two panels that were downloaded from Grafana",
            "replay --cpu-file=cpu.csv --memory-file=memory.csv --cpu-unit=cores "
            "--time-zone=Europe/Berlin"},
           {"Replay two weeks from Prometheus",
            "replay --prometheus-address=http://localhost:9090 --history-length=2w"},
           {"Replay each workload as one VPA would size it, with the rules for decreases",
            "replay --prometheus-address=http://localhost:9090 --by=workload --decrease-rules"}},
      .make = make_task<ReplayTask>};
}

}  // namespace plumb::cli
