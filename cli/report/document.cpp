#include <cmath>

#include <nlohmann/json.hpp>

#include "cli/report/formats.hpp"
#include "sizing/history/histogram.hpp"

namespace plumb::cli::report {
namespace {

using Document = nlohmann::ordered_json;

void add_balance(Document& to, const PerResource<sizing::Balance>& balance) {
  constexpr double millicores = 1000;
  to["wasteInCores"] = std::round(sizing::waste_in_cores(balance) * millicores) / millicores;
  for (const auto resource : all_resources) {
    auto& sums = to[name_of(resource)];
    sums["requested"] = balance[resource].requested.value;
    sums["waste"] = balance[resource].waste.value;
    sums["shortfall"] = balance[resource].shortfall.value;
  }
}

/// Every bucket from the first to the last, in percent of the heaviest. One in use is at least 1.
std::vector<std::uint32_t> heights_of(const sizing::UsageShape& usage) {
  const auto first = usage.buckets.front().index;
  const auto heaviest = std::ranges::max(usage.buckets, {}, &kube::SavedHistogram::Bucket::weight);
  std::vector<std::uint32_t> heights(usage.buckets.back().index - first + 1);
  for (const auto& [index, weight] : usage.buckets) {
    heights[index - first] = std::max(1U, 100 * weight / heaviest.weight);
  }
  return heights;
}

Document resource_document(const sizing::ResourceStanding& standing, Histograms histograms) {
  Document document;
  document["request"] = standing.request.value;
  if (standing.limit) document["limit"] = standing.limit->value;
  if (standing.target) document["target"] = standing.target->value;
  if (!standing.usage) return document;
  auto& usage = document["usage"];
  usage["median"] = standing.usage->median.value;
  usage["p95"] = standing.usage->p95.value;
  usage["peak"] = standing.usage->peak.value;
  if (histograms == Histograms::included) {
    usage["firstBucket"] = standing.usage->buckets.front().index;
    usage["weights"] = heights_of(*standing.usage);
  }
  return document;
}

Document containers_document(const sizing::WorkloadStanding& workload, Histograms histograms) {
  auto all = Document::array();
  for (const auto& container : workload.containers) {
    auto& one = all.emplace_back();
    one["name"] = container.name.view();
    for (const auto resource : all_resources)
      one[name_of(resource)] = resource_document(container.resources[resource], histograms);
  }
  return all;
}

Document risks_document(const sizing::WorkloadStanding& workload) {
  auto all = Document::array();
  for (const auto& risk : workload.risks) {
    auto& one = all.emplace_back();
    one["reason"] = risk.reason();
    one["score"] = risk.score();
    one["container"] = risk.container.view();
    one["message"] = risk.message();
  }
  return all;
}

Document workloads_document(const Report& report, Histograms histograms) {
  const auto risk_ranks = report.risk_ranks();
  auto all = Document::array();
  for (const auto& workload : report.standings.workloads) {
    const auto risk_rank = risk_ranks[all.size()];
    const auto subject = subject_of(workload);
    auto& one = all.emplace_back();
    one["namespace"] = workload.vpa->meta.key.ns.view();
    one["kind"] = subject.kind.view();
    one["name"] = subject.name.view();
    one["vpa"] = workload.vpa->meta.key.name.view();
    one["mode"] = name_of(workload.vpa->spec.mode());
    one["pods"] = workload.pods;
    if (!workload.note.empty()) one["note"] = workload.note;
    if (risk_rank) one["riskRank"] = *risk_rank;
    add_balance(one, workload.balance);
    one["risks"] = risks_document(workload);
    one["containers"] = containers_document(workload, histograms);
  }
  return all;
}

void add_totals(Document& to, const sizing::StandingTotals& totals) {
  to["workloads"] = totals.workloads;
  to["atRisk"] = totals.at_risk;
  to["pods"] = totals.pods;
  add_balance(to, totals.balance);
}

Document bucket_starts() {
  Document starts;
  for (const auto resource : all_resources) {
    for (std::size_t bucket = 0; bucket <= kube::histogram_buckets; ++bucket)
      starts[name_of(resource)].push_back(sizing::bucket_start(resource, bucket).value);
  }
  return starts;
}

}  // namespace

Document document_of(const Report& report, Histograms histograms) {
  Document document;
  document["time"] = kube::format_time(report.time);
  if (!report.ns.empty()) document["namespace"] = report.ns.view();
  document["complete"] = report.is_complete();
  document["gaps"] = json_of(report.gaps);
  add_totals(document["total"], report.standings.total);
  auto& namespaces = document["namespaces"] = Document::array();
  for (const auto& [name, totals] : report.standings.namespaces) {
    auto& one = namespaces.emplace_back();
    one["name"] = name.view();
    add_totals(one, totals);
  }
  if (histograms == Histograms::included) document["bucketStarts"] = bucket_starts();
  document["workloads"] = workloads_document(report, histograms);
  return document;
}

}  // namespace plumb::cli::report
