#include "cli/export/export.hpp"

#include "cli/common/controller_flags.hpp"
#include "cli/common/fleet_prometheus.hpp"
#include "cli/common/human.hpp"
#include "cli/export/patches.hpp"
#include "cli/export/selection.hpp"
#include "cli/export/write_manifests.hpp"
#include "cli/export/write_values.hpp"
#include "kube/client/clock.hpp"

namespace plumb::cli {
namespace exporting {
namespace {

/// A size from part of the facts could be wrong, and would end up in Git.
Result<> check_is_complete(const Snapshot& snapshot, Console& console) {
  for (const auto& sentence : sentences_on(snapshot.gaps)) console.complain(sentence);
  if (is_complete_despite(snapshot.gaps) && !snapshot.gap_in(kube::kinds::hpa)) return {};
  return fail("nothing is exported, because not everything could be read");
}

class ExportTask final : public Task {
 public:
  explicit ExportTask(flags::FlagSet& flags)
      : cluster_(flags, ClusterFlags::Namespaces::one_or_all), controller_(flags) {
    add_output_flag(flags, format_, {"yaml", "json"});
    flags.add("omit-namespace", omits_namespace_,
              "Print patches without a namespace, for Kustomize resources that have none");
    flags
        .add("min-change", least_percent_,
             "Leave out changes below this many percent. 0 exports every change")
        .at_least(0);
    flags.add("proven-only", is_proven_only_,
              "Leave out VPAs in mode Off, whose sizes had no trial");
    flags.add("hpa", with_hpas_, "Add the suggested AverageValue change for each HPA");
    flags.add("write", folder_, "Edit the manifests in this folder or file");
    flags.add("helm", helm_.chart,
              "Edit the values of this chart: a folder, an archive or a reference");
    flags.add_custom("values", "FILE", "",
                     "The release's values. If it is repeated, the last is edited",
                     [this](std::string_view file) {
                       helm_.values.emplace_back(file);
                       return Result<>{};
                     });
    flags.add("release", helm_.release,
              "The release's name. If empty, the one that its workloads name");
    flags.add("chart-version", helm_.version, "The version of a chart that Helm downloads");
    flags.add("dry-run", is_dry_run_, "Say what would change, and write no file");
    prometheus_.emplace(flags);
  }

  Result<Exit> run(const Invocation& call) override {
    if (const auto checked = check_flags(call); !checked)
      return call.misused(checked.error().message);
    const auto names = parse_names(call.arguments);
    if (!names) return call.misused(names.error().message);
    auto cluster = cluster_.connect(call.host.process, call.console);
    if (!cluster) return fail(cluster.error());
    const auto now = kube::system_clock().now();
    const auto fleet = read(call, *cluster, now);
    if (!fleet) return fail(fleet.error());
    call.console.end_progress();

    const auto done =
        select_workloads(*fleet, live_, {*names, cluster->ns, with_hpas_, is_proven_only_}, now,
                         outcome_)
            .and_then([&](const std::vector<Workload>& workloads) {
              return put_out(workloads, cluster->ns, call);
            });
    for (const auto& line : outcome_.notes + outcome_.refusals) call.console.complain(line);
    if (!done) return fail(done.error());
    if (const auto untried = outcome_.untried_decreases; untried > 0)
      call.console.complain(
          fmt::format("Plumb has run no trial for {}", counted(untried, "decrease")));
    if (fleet->subjects.empty())
      call.console.complain("no workload has a VPA; without one, give --prometheus-address");
    return outcome_.refusals.empty() ? Exit::success : Exit::failure;
  }

 private:
  bool writes() const { return !folder_.empty() || !helm_.chart.empty(); }

  Result<> check_form(const flags::FlagSet& flags) const {
    for (const auto* const flag : {"write", "helm", "values", "release", "chart-version"}) {
      if (flags.given_value(flag) == "") return fail("--{} is empty", flag);
    }
    const bool is_helm = !helm_.chart.empty();
    if (is_helm && !folder_.empty()) return fail("--write and --helm exclude each other");
    if (is_helm && helm_.values.empty()) return fail("--helm needs --values, the file to edit");
    for (const auto* const flag : {"values", "release", "chart-version"}) {
      if (flags.was_set(flag) && !is_helm) return fail("--{} needs --helm", flag);
    }
    for (const auto* const flag : {"output", "omit-namespace"}) {
      if (flags.was_set(flag) && writes())
        return fail("--{} is for printed patches, not for --write or --helm", flag);
    }
    if (is_proven_only_ && PrometheusChoice::is_asked_for(flags))
      return fail("--proven-only excludes Prometheus, whose sizes had no trial");
    if (is_dry_run_ && !writes())
      return fail("--dry-run needs --write or --helm; printing patches changes nothing");
    return {};
  }

  Result<> check_flags(const Invocation& call) const {
    if (auto checked = check_form(call.flags).and_then([&] { return cluster_.check(); }); !checked)
      return checked;
    const auto ns = cluster_.chosen_namespace(call.host.process);
    if (ns && ns->empty() && (!call.arguments.empty() || !helm_.chart.empty() || omits_namespace_))
      return fail(
          "a name, --helm and --omit-namespace are for one namespace; use -n in place of -A");
    return prometheus_->check(call).and_then(
        [&] { return controller_.settings(call.host).map([](const Settings&) {}); });
  }

  Result<Fleet> read(const Invocation& call, Cluster& cluster, Time now) {
    const auto settings_for = [&](const sizing::StatedFlags& stated) {
      return controller_.settings_with_open_gates(call.flags, call.host, stated).value();
    };
    const bool has_prometheus = PrometheusChoice::is_asked_for(call.flags);
    auto fleet = read_fleet(cluster, call.console,
                            {.has_prometheus = has_prometheus,
                             .settings_for = settings_for,
                             .on_object = std::bind_front(&LiveObjects::note, &live_)});
    if (!fleet) return fleet;
    auto done = check_is_complete(fleet->snapshot, call.console);
    if (done && has_prometheus) {
      done = prometheus_->connect(call, cluster).and_then([&](PrometheusServer server) {
        return recommend_from_prometheus(*fleet, server, call.console, now);
      });
    }
    if (!done) return fail(done.error());
    return fleet;
  }

  Result<> put_out(std::span<const Workload> workloads, const Name& ns, const Invocation& call) {
    const auto least_share = static_cast<double>(least_percent_) / 100;
    if (!writes()) {
      const auto patches = patches_for(workloads, live_, {least_share, omits_namespace_}, outcome_);
      print(patches, call.console);
      if (patches.empty() && !workloads.empty() && outcome_.refusals.empty())
        outcome_.notes.push_back(nothing_to_change());
      return {};
    }
    const WriteOptions options{least_share, is_dry_run_, ns, !call.arguments.empty()};
    const auto written = folder_.empty() ? write_values(helm_, workloads, options, outcome_)
                                         : write_manifests(folder_, workloads, options, outcome_);
    if (written) print_changes(call.console);
    return written;
  }

  std::string nothing_to_change() const {
    if (least_percent_ == 0) return "every template has its size";
    return fmt::format("no size changes by {}% or more; --min-change=0 exports smaller changes",
                       least_percent_);
  }

  void print(const std::vector<Tree>& patches, Console& console) const {
    if (format_ == "json") {
      console.json({{"apiVersion", "v1"}, {"kind", "List"}, {"items", patches}});
      return;
    }
    for (const auto& patch : patches) {
      if (&patch != patches.data()) console.print("---");
      for (const auto& line : Spelling{}.block_lines(patch)) console.line({line});
    }
  }

  void print_changes(Console& console) const {
    for (const auto& [file, lines] : outcome_.changes) {
      console.line({{file, Style::bold}});
      for (const auto& line : lines) console.print("  {}", line);
    }
    console.print("{} {}.", is_dry_run_ ? "Would change" : "Changed",
                  counted(outcome_.changes.size(), "file"));
  }

  ClusterFlags cluster_;
  ControllerFlags controller_;
  std::string format_;
  bool omits_namespace_ = false;
  std::int64_t least_percent_ = 15;
  bool is_proven_only_ = false;
  bool with_hpas_ = false;
  std::string folder_;
  HelmRelease helm_;
  bool is_dry_run_ = false;
  /// Made last, so that its flags are listed last.
  std::optional<PrometheusChoice> prometheus_;
  LiveObjects live_;
  Outcome outcome_;
};

}  // namespace
}  // namespace exporting

Subcommand export_command() {
  return {.name = "export",
          .summary = "Put Plumb's sizes into patches, manifests or Helm values",
          .description =
              "It gives the sizes that Plumb has proven, or that are pinned. For a VPA in mode "
              "Off, and with Prometheus, it gives those that Plumb would apply. NAME is a VPA, and "
              "KIND/NAME a workload. It changes nothing in the cluster, and you commit the files. "
              "The exit status is 1 if it refuses a change.",
          .arguments = {"[NAME | KIND/NAME]...", 0, Subcommand::Arguments::unlimited},
          .examples = {{"Patches for kubectl patch or Kustomize", "export -n shop"},
                       {"Edit plain manifests", "export -n shop --write deploy/"},
                       {"Edit a release's values",
                        "export -n shop --helm charts/web --values production.yaml"},
                       {"What would change before an uninstall?",
                        "export -A --proven-only --min-change=0 --write deploy/ --dry-run"}},
          .make = make_task<exporting::ExportTask>};
}

}  // namespace plumb::cli
