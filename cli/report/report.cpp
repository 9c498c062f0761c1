#include "cli/report/report.hpp"

#include <nlohmann/json.hpp>

#include "cli/common/kubectl_flags.hpp"
#include "cli/report/formats.hpp"

namespace plumb::cli {
namespace report {
namespace {

/// Without this, a VPA whose pods the user may not read would be reported as having no pods or no
/// target.
void note_hidden_pods(Report& report) {
  const auto hides_some = [](const Gap& gap) { return gap.hides_pods() && !gap.is_dispensable; };
  if (std::ranges::none_of(report.gaps, hides_some)) return;
  for (auto& workload : report.ranking.workloads) {
    if (workload.pods == 0) workload.note = "No pods among what could be read";
  }
}

Result<Report> read_report(Cluster& cluster, Console& console) {
  namespace kinds = kube::kinds;
  auto snapshot = take_snapshot(
      cluster.api, console,
      {.ns = cluster.ns,
       .skipped = {&kinds::limit_range, &kinds::quota, &kinds::name_space, &kinds::node}});
  if (!snapshot) return fail(snapshot.error());
  if (const auto* const gap = snapshot->gap_in(kinds::vpa)) return fail("{}", gap->problem);

  console.progress("Ranking");
  std::vector<sizing::VpaViewPtr> views;
  for (const auto& key : snapshot->inventory.vpa_keys())
    views.push_back(snapshot->inventory.view(key));
  const Time now = std::chrono::system_clock::now();
  Report report{cluster.ns, now, rank_workloads(std::move(views), now), std::move(snapshot->gaps)};
  note_hidden_pods(report);
  return report;
}

class ReportTask final : public Task {
 public:
  explicit ReportTask(flags::FlagSet& flags)
      : cluster_(flags, ClusterFlags::Namespaces::one_or_all) {
    add_output_flag(flags, format_, {"text", "json", "csv", "html"});
    flags.add("top", top_, "Number of workloads in each ranking of the text output. 0 means all")
        .at_least(0);
  }

  Result<Exit> run(const Invocation& call) override {
    if (const auto checked = cluster_.check(); !checked)
      return call.misused(checked.error().message);
    if (call.flags.was_set("top") && format_ != "text")
      return call.misused(fmt::format("--top is for text; -o {} has every workload", format_));
    auto cluster = cluster_.connect(call.host.process, call.console);
    if (!cluster) return fail(cluster.error());
    const auto report = read_report(*cluster, call.console);
    if (!report) return fail(report.error());

    write(*report, call.console);
    for (const auto& sentence : sentences_on(report->gaps)) call.console.complain(sentence);
    return report->is_complete() ? Exit::success : Exit::failure;
  }

 private:
  void write(const Report& report, Console& console) const {
    if (format_ == "json") {
      console.json(document_of(report, Histograms::left_out));
    } else if (format_ == "csv") {
      write_csv(report, console.raw());
    } else if (format_ == "html") {
      write_page(report, console.raw());
    } else {
      const auto all = report.ranking.workloads.size();
      print_tables(report, top_ == 0 ? all : static_cast<std::size_t>(top_), console);
      if (!report.is_complete()) print_incompleteness(console);
    }
  }

  ClusterFlags cluster_;
  std::string format_;
  std::int64_t top_ = 10;
};

}  // namespace

std::vector<std::optional<std::size_t>> Report::risk_ranks() const {
  std::vector<std::optional<std::size_t>> ranks(ranking.workloads.size());
  std::size_t rank = 0;
  for (const auto position : ranking.by_risk) ranks[position] = ++rank;
  return ranks;
}

kube::ObjectRef subject_of(const WorkloadSummary& workload) {
  return workload.vpa->spec.target.value_or(
      kube::ObjectRef{.kind = Name{"VPA"}, .name = workload.vpa->meta.key.name});
}

}  // namespace report

Subcommand report_command() {
  return {
      .name = "report",
      .summary = "Rank workloads by waste and by risk, with totals for each namespace",
      .description =
          "Waste is what pods request above their VPA's target. Risk is usage near a limit or "
          "above a request, and OOM kills. The report covers only workloads that have a VPA. To "
          "add a workload without changing its pods, give it a VPA with updateMode Off. The exit "
          "status is 1 if the report is incomplete.",
      .examples = {{"The most wasteful and riskiest workloads of one namespace", "report -n shop"},
                   {"An HTML page that can be sorted and searched",
                    "report -A -o html > report.html"},
                   {"A row for each container", "report -A -o csv > report.csv"}},
      .make = make_task<report::ReportTask>};
}

}  // namespace plumb::cli
