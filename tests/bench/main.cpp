#include <csignal>

#include "bootstrap/listeners/http_server.hpp"
#include "config/flags/flag_set.hpp"
#include "tests/bench/report.hpp"
#include "tests/bench/trial.hpp"

namespace plumb::bench {
namespace {

struct Options {
  Shape shape;
  std::int64_t minutes = 3;
  std::string plumb = PLUMB_PROGRAM;
  std::string upstream;
  std::string baseline;
  bool drift = true;
  bool increase = false;
  bool stand_in = false;
  bool keep = false;
  bool report = false;
  bool tracing = false;
  bool exports = false;
};

/// Nothing if it has printed the help instead.
std::optional<Options> parse_options(const std::vector<std::string>& words) {
  Options options;
  auto& shape = options.shape;
  flags::FlagSet flags;
  flags.add("vpas", shape.vpas, "0 measures an idle replica").at_least(0).at_most(400'000);
  flags.add("vpas-per-namespace", shape.vpas_per_namespace, "How they are spread").at_least(1);
  flags.add("pods-per-vpa", shape.pods_per_vpa, "Of two containers").at_least(1).at_most(99'999);
  flags.add("unmanaged-pods", shape.unmanaged_pods, "Further pods, whose workloads have no VPA")
      .at_least(0)
      .at_most(400'000);
  flags.add("hpas", shape.has_hpas, "Give each workload an HPA on CPU utilization");
  flags.add("policy", shape.has_policy, "Start with one SizingPolicy in place of the VPAs");
  flags.add("minutes", options.minutes, "How long rates are measured").at_least(1);
  flags.add("plumb", options.plumb, "The program to measure");
  flags.add("upstream", options.upstream,
            "A folder with upstream's recommender, updater and admission-controller, to compare");
  flags.add("baseline", options.baseline, "Another build of Plumb, to compare");
  flags.add("drift", options.drift,
            "Measure rates again, while a tenth of the targets rise each minute");
  flags.add("increase", options.increase,
            "Also raise the usage of every pod, and wait until all are resized");
  flags.add("stand-in", options.stand_in, "Serve the fleet without the real API server");
  flags.add("tracing", options.tracing, "Measure CPU a second time, with every message traced");
  flags.add("export", options.exports, "Export every span as OTLP, to a collector that drops it");
  flags.add("report", options.report, "Measure only plumb report, on a Prometheus with 8 days");
  flags.add("keep", options.keep, "Measure nothing, and leave the fleet and Plumb up until Ctrl-C");
  const auto parsed = sandbox::must(flags.parse(words));
  if (parsed.help) {
    fmt::print("Measures `plumb run` on a fleet of any size, all on loopback.\n\n{}", flags.help());
    return std::nullopt;
  }
  if (!parsed.positionals.empty()) {
    throw sandbox::Failure("{:?} is not a flag; see --help", parsed.positionals.front());
  }
  if (options.keep && (options.tracing || options.exports)) {
    throw sandbox::Failure("--keep goes with neither --tracing nor --export");
  }
  if (shape.has_policy && (options.stand_in || shape.unmanaged_pods > 0))
    throw sandbox::Failure("--policy goes with neither --stand-in nor --unmanaged-pods");
  const bool needs_real_server =
      options.increase || !options.upstream.empty() || !options.baseline.empty();
  if (needs_real_server && (options.stand_in || options.keep))
    throw sandbox::Failure(
        "--increase, --upstream and --baseline go with neither --stand-in nor --keep");
  if (!options.upstream.empty()) expect_upstream_can_run(options.upstream);
  return options;
}

void announce(std::string_view step) {
  static const auto began = sandbox::now();
  fmt::print(stderr, "{:5.0f} s  {}\n", to_seconds(sandbox::now() - began), step);
}

void keep_running(const Rig& rig, const Options& options) {
  const Program plumb{rig, plumb_role(options.plumb)};
  const auto& launch = plumb.launch();
  fmt::print("export KUBECONFIG={}\npid: {}\nlog: {}\nmetrics: http://{}/metrics\n",
             rig.cluster.admin_kubeconfig().string(), plumb.process().id(), launch.output.string(),
             plumb.port().address());
  fmt::print("command: NAMESPACE=kube-system {} {}\n", launch.program.string(),
             fmt::join(launch.arguments, " "));
  std::fflush(stdout);
  announce("The fleet stays until Ctrl-C, even if Plumb is stopped");
  sandbox::wait_until("Ctrl-C", [] { return false; }, std::chrono::days{365});
}

void measure_running(Trial& trial, const Options& options) {
  announce("  rates");
  trial.measure_steady_state(options.minutes * 1min);
  if (options.drift) {
    announce("  drifting usage");
    trial.measure_drift(options.minutes * 1min);
  }
  announce("  webhook");
  trial.measure_webhook();
  announce("  OOM kills");
  trial.measure_oom_kills();
  trial.measure_memory();
}

Figures measure_plumb(const Rig& rig, const Options& options) {
  announce("Starting Plumb");
  const sandbox::Port debug;
  auto role = plumb_role(options.plumb);
  if (options.tracing) role.arguments.push_back("--debug-address=" + debug.address());
  const auto collector = sandbox::must(listeners::HttpServer::start(
      {.address = {"127.0.0.1"}},
      [](const listeners::HttpRequest&, const listeners::Respond& respond) {
        respond({200, "application/json", "{}"});
      }));
  if (options.exports) {
    role.environment["OTEL_EXPORTER_OTLP_ENDPOINT"] =
        fmt::format("http://127.0.0.1:{}", collector->port());
  }
  std::optional<Kubelets> kubelets;
  if (!options.stand_in) kubelets.emplace(rig.cluster.admin());
  Trial trial{rig, {role}};
  trial.measure_start_up(!options.stand_in);
  measure_running(trial, options);
  if (options.tracing) {
    announce("  tracing");
    trial.measure_tracing(debug, options.minutes * 1min);
  }
  trial.measure_thoroughness();
  if (options.increase) {
    announce("  an increase for every pod");
    trial.measure_increase(*kubelets);
  }
  announce("  takeover");
  trial.measure_takeover(plumb_role(options.plumb));
  return trial.figures();
}

Column measure_other(std::string_view title, const Rig& rig,
                     const std::vector<Program::Role>& roles, const Options& options) {
  announce("Resetting the fleet");
  dynamic_cast<const RealCluster&>(rig.cluster).reset();
  rig.usage.scale_memory(1);
  announce(title);
  const Kubelets kubelets{rig.cluster.admin()};
  Trial trial{rig, roles};
  trial.measure_start_up(false);
  measure_running(trial, options);
  return {title, trial.figures()};
}

void run_bench(const Options& options) {
  announce("Building the fleet");
  const sandbox::Scratch scratch;
  std::optional<sandbox::ControlPlane> control_plane{std::in_place, scratch};
  control_plane->apply({sandbox::source_path("deploy/crds"), sandbox::source_path("deploy/rbac")});
  const Fleet fleet{options.shape, *control_plane};
  UsageFeed usage{fleet};
  if (options.stand_in) control_plane.reset();
  const auto cluster = options.stand_in
                           ? start_stand_in(scratch, fleet, usage)
                           : std::make_unique<RealCluster>(*control_plane, fleet, usage);
  if (options.report) {
    measure_report(scratch, fleet, *cluster, options.plumb);
    return;
  }
  const Rig rig{scratch, fleet, usage, *cluster};
  if (options.keep) keep_running(rig, options);

  auto plumb = measure_plumb(rig, options);
  // Read before a reset replaces it.
  const auto written_vpa =
      options.stand_in || options.shape.vpas == 0
          ? std::nullopt
          : std::optional{cluster->admin().get(kinds::vpa.path(fleet.key(kinds::vpa, 0)))};
  std::vector<Column> others;
  const auto compare_with = [&](std::string_view title, const std::vector<Program::Role>& roles) {
    // A failure of the other program must not lose what has been measured.
    print_table(plumb, others);
    std::fflush(stdout);
    others.push_back(measure_other(title, rig, roles, options));
  };
  if (!options.baseline.empty()) compare_with("Baseline", {plumb_role(options.baseline)});
  if (!options.upstream.empty())
    compare_with("Upstream", upstream_roles(*cluster, options.upstream));
  if (written_vpa) {
    announce("A bare client");
    plumb[Figure::bare_client] = to_seconds(time_bare_client(fleet, *cluster, *written_vpa));
  }
  fmt::print("\n{} VPAs and {} pods of {} bytes on {} nodes, from {}; rates over {} min\n\n",
             options.shape.vpas, options.shape.pods(),
             fleet.object(kinds::pod, 0, Encoding::served).size(), options.shape.nodes(),
             options.stand_in ? "a stand-in for the API server" : "the real API server",
             options.minutes);
  print_table(plumb, others);
}

}  // namespace
}  // namespace plumb::bench

int main(int argc, char** argv) {
  plumb::sandbox::interrupt_waits_on_signals();
  // Unlike ignoring the signal, a handler is not passed on to the programs that are measured.
  std::signal(SIGPIPE, [](int) {});
  try {
    if (const auto options = plumb::bench::parse_options({argv + 1, argv + argc})) {
      plumb::bench::run_bench(*options);
    }
    return 0;
  } catch (const plumb::sandbox::Interrupted& interruption) {
    std::fputs("\nStopped. Nothing is left running.\n", stderr);
    return 128 + interruption.signal;
  } catch (const std::exception& failure) {
    std::fprintf(stderr, "plumb-bench: %s\n", failure.what());
    return 1;
  }
}
