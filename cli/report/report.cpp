#include "cli/report/report.hpp"

#include <nlohmann/json.hpp>

#include "cli/common/controller_flags.hpp"
#include "cli/common/fleet_prometheus.hpp"
#include "cli/report/formats.hpp"
#include "kube/client/clock.hpp"

namespace plumb::cli {
namespace report {
namespace {

constexpr std::string_view label_prefix = "label:";

/// Without this, a VPA whose pods the user may not read would be reported as having no pods or no
/// target.
void note_hidden_pods(Report& report) {
  const auto hides_some = [](const Gap& gap) { return gap.hides_pods() && !gap.is_dispensable; };
  if (std::ranges::none_of(report.gaps, hides_some)) return;
  for (auto& workload : report.ranking.workloads) {
    if (workload.pods == 0) workload.note = "No pods among what could be read";
  }
}

class ReportTask final : public Task {
 public:
  explicit ReportTask(flags::FlagSet& flags)
      : cluster_(flags, ClusterFlags::Namespaces::one_or_all), controller_(flags) {
    add_output_flag(flags, format_, {"text", "json", "csv", "html"});
    flags.add("top", top_, "Number of workloads in each list of the text output. 0 means all")
        .at_least(0);
    flags.add("by", grouped_by_,
              "Group by namespace, or by label:KEY of the workload or else of its namespace");
    flags.add_custom("price", "cpu=PRICE,memory=PRICE", "",
                     "The price of a core-hour and of a GiB-hour. If empty, OpenCost's node prices "
                     "from Prometheus, or else OpenCost's defaults",
                     [this](std::string_view text) { return prices_.read_flag(text); });
    flags.add("currency", prices_.currency, "The currency that the prices are in");
    prometheus_.emplace(flags);
  }

  Result<Exit> run(const Invocation& call) override {
    if (const auto checked = check_flags(call); !checked)
      return call.misused(checked.error().message);
    const auto report = read_report(call);
    if (!report) return fail(report.error());
    write(*report, call.console);
    for (const auto& sentence : sentences_on(report->gaps)) call.console.complain(sentence);
    return report->is_complete() ? Exit::success : Exit::failure;
  }

 private:
  Result<> check_flags(const Invocation& call) const {
    if (call.flags.was_set("top") && format_ != "text")
      return fail("--top is for text; -o {} has every workload", format_);
    if (grouped_by_ != "namespace" &&
        (!grouped_by_.starts_with(label_prefix) || grouped_by_ == label_prefix))
      return fail("--by: {:?} is not namespace or label:KEY, such as label:team", grouped_by_);
    return cluster_.check().and_then([&] { return prometheus_->check(call); }).and_then([&] {
      return controller_.settings(call.host).map([](const Settings&) {});
    });
  }

  Result<Report> read_report(const Invocation& call) const {
    auto cluster = cluster_.connect(call.host.process, call.console);
    if (!cluster) return fail(cluster.error());
    std::optional<PrometheusServer> prometheus;
    if (PrometheusChoice::is_asked_for(call.flags)) {
      auto server = prometheus_->connect(call, *cluster);
      if (!server) return fail(server.error());
      prometheus = std::move(*server);
    }
    const auto settings_for = [&](const sizing::StatedFlags& stated) {
      return controller_.settings_with_open_gates(call.flags, call.host, stated).value();
    };
    const auto label = grouped_by_ == "namespace" ? "" : grouped_by_.substr(label_prefix.size());
    auto fleet = read_fleet(*cluster, call.console, {label, prometheus.has_value(), settings_for});
    if (!fleet) return fail(fleet.error());

    Report report{cluster->name(),        cluster->ns, grouped_by_, kube::system_clock().now(),
                  prometheus.has_value(), prices_};
    if (prometheus) {
      const auto read =
          recommend_from_prometheus(*fleet, *prometheus, call.console, report.time).and_then([&] {
            return report.prices.read_from(*prometheus, call.console, report.time);
          });
      if (!read) return fail(read.error());
    }
    if (!report.prices.are_in_own_currency())
      return fail("--currency needs a --price for CPU and memory, because the defaults are in USD");
    call.console.progress("Ranking");
    report.ranking = rank_workloads(std::move(fleet->subjects), std::move(fleet->uncovered),
                                    report.prices, report.time);
    report.nodes = fleet->nodes;
    report.gaps = std::move(fleet->snapshot.gaps);
    note_hidden_pods(report);
    return report;
  }

  void write(const Report& report, Console& console) const {
    if (format_ == "json") {
      console.json(document_of(report, Histograms::left_out));
    } else if (format_ == "csv") {
      write_csv(report, console.raw());
    } else if (format_ == "html") {
      write_page(report, console.raw());
    } else {
      print_tables(report, top_ == 0 ? SIZE_MAX : static_cast<std::size_t>(top_), console);
      if (!report.is_complete()) print_incompleteness(console);
    }
  }

  ClusterFlags cluster_;
  ControllerFlags controller_;
  std::string format_;
  std::int64_t top_ = 10;
  std::string grouped_by_ = "namespace";
  Prices prices_;
  /// Made last, so that its flags are listed last.
  std::optional<PrometheusChoice> prometheus_;
};

}  // namespace
}  // namespace report

Subcommand report_command() {
  return {
      .name = "report",
      .summary = "Show what Plumb's sizes would save, and which workloads are at risk",
      .description =
          "With Prometheus, it needs no VPA and no installed Plumb. Without Prometheus, it covers "
          "the workloads that have a VPA. It changes nothing. The command uses the flags that the "
          "controller runs with, and accepts those of plumb run for estimation, safeguards and "
          "decreases. The exit status is 1 if the report is incomplete.",
      .examples = {{"The savings of each team, as a page",
                    "report -A --prometheus-address=http://localhost:9090 --by=label:team -o html "
                    "> savings.html"},
                   {"Without a port-forward, at your own prices",
                    "report -A --prometheus-service=monitoring/prometheus-operated:9090 "
                    "--price=cpu=0.04,memory=0.005"},
                   {"One namespace, from its VPAs", "report -n shop"},
                   {"A row for each container", "report -A -o csv > report.csv"}},
      .make = make_task<report::ReportTask>};
}

}  // namespace plumb::cli
