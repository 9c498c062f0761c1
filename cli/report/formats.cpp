// What all formats of the report say alike.

#include "cli/report/formats.hpp"

#include <cmath>

#include "cli/common/human.hpp"

namespace plumb::cli::report {
namespace {

std::string_view word_for(Resource resource) {
  return resource == Resource::cpu ? "CPU" : "memory";
}

std::string remark_on_nodes(const Report& report) {
  const std::string first = "Freed requests become money only when nodes are removed. ";
  if (!report.nodes) {
    return first + (report.ns.empty()
                        ? "The nodes are not known, nor which resource fills them."
                        : "With -A, the report shows which resource fills the nodes.");
  }
  const auto& now = *report.nodes;
  auto after = now;
  for (const auto resource : all_resources)
    after.requested[resource].value -= report.ranking.total.totals[resource].freed.value;
  const auto percent = [](const NodeFill& fill, Resource resource) {
    return std::lround(100 * std::max(fill.share(resource), 0.0));
  };
  auto text = fmt::format(
      "{}The nodes are filled by {}: pods request {}% of their CPU and {}% of their memory.", first,
      word_for(now.fullest()), percent(now, Resource::cpu), percent(now, Resource::memory));
  if (after.requested == now.requested) return text;
  return text +
         fmt::format(
             " At the recommended sizes that is {}% and {}%, so {} decides how many nodes can go.",
             percent(after, Resource::cpu), percent(after, Resource::memory),
             word_for(after.fullest()));
}

std::string workloads_that(std::int64_t count, std::string_view one, std::string_view many) {
  return fmt::format("{} {}", counted(static_cast<std::size_t>(count), "workload"),
                     count == 1 ? one : many);
}

}  // namespace

std::vector<std::optional<std::size_t>> Report::risk_ranks() const {
  std::vector<std::optional<std::size_t>> ranks(ranking.workloads.size());
  std::size_t rank = 0;
  for (const auto position : ranking.by_risk) ranks[position] = ++rank;
  return ranks;
}

std::optional<std::pair<Time, Time>> Report::period() const {
  std::pair span{Time::max(), Time{}};
  for (const auto& workload : ranking.workloads) {
    for (const auto& checkpoint : workload.subject.view->checkpoints) {
      span.first = std::min(span.first, checkpoint->history.first_sample.value_or(Time::max()));
      span.second = std::max(span.second, checkpoint->history.last_sample.value_or(Time{}));
    }
  }
  return span.first <= span.second ? std::optional{span} : std::nullopt;
}

bool Report::shows_released() const {
  return std::ranges::any_of(ranking.workloads, [](const WorkloadSummary& one) {
    return (one.subject.has_vpa && one.vpa().spec.mode() != kube::UpdateMode::off) ||
           one.totals.cpu.released.value != 0 || one.totals.memory.released.value != 0;
  });
}

std::vector<std::string> remarks_on(const Report& report) {
  std::vector remarks{remark_on_nodes(report), report.prices.describe()};
  const auto& total = report.ranking.total;
  if (std::ranges::count(report.gaps, &kube::kinds::vpa, &Gap::kind) > 0) {
    remarks.emplace_back(
        "VPAs could not be read. If a workload has one, its settings such as minAllowed are left "
        "out, and so is what it has released.");
  }
  if (const auto& groups = report.ranking.groups; groups.size() == 1 && groups[0].first == no_group)
    remarks.push_back(
        fmt::format("No workload or namespace has the label of --by={}.", report.grouped_by));
  if (total.lacking_history > 0) {
    remarks.push_back(fmt::format("{} too little history to count towards the savings.",
                                  workloads_that(total.lacking_history, "has", "have")));
  }
  if (total.uncovered > 0) {
    remarks.push_back(fmt::format(
        "{} not covered.{}", workloads_that(total.uncovered, "is", "are"),
        report.has_prometheus
            ? ""
            : " With --prometheus-address or --prometheus-service, the report needs no VPAs."));
  }
  return remarks;
}

std::string_view source_of(const WorkloadSummary& workload) {
  return workload.subject.is_from_prometheus ? "prometheus" : "vpa";
}

std::string why_history_is_short(const WorkloadSummary& workload) {
  return fmt::format("Too little history: a decrease needs {}{}",
                     human(workload.subject.view->settings->decreases.min_history),
                     workload.vpa().spec.targets_jobs() ? " and three runs" : "");
}

double history_in_hours(const WorkloadSummary& workload) {
  return static_cast<double>(workload.history / 6min) / 10;
}

}  // namespace plumb::cli::report
