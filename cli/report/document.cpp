#include <cmath>

#include <nlohmann/json.hpp>

#include "cli/report/formats.hpp"
#include "sizing/history/histogram.hpp"

namespace plumb::cli::report {
namespace {

using Document = nlohmann::ordered_json;

void add_request_totals(Document& to, const PerResource<RequestTotals>& totals) {
  constexpr double millicores = 1000;
  to["wasteInCores"] = std::round(waste_in_cores(totals) * millicores) / millicores;
  for (const auto resource : all_resources) {
    auto& sums = to[name_of(resource)];
    sums["requested"] = totals[resource].requested.value;
    sums["waste"] = totals[resource].waste.value;
    sums["shortfall"] = totals[resource].shortfall.value;
  }
}

/// Every bucket from the first to the last, in percent of the heaviest. One in use is at least 1.
std::vector<std::uint32_t> heights_of(const UsageDistribution& usage) {
  const auto first = usage.buckets.front().index;
  const auto heaviest = std::ranges::max(usage.buckets, {}, &kube::SavedHistogram::Bucket::weight);
  std::vector<std::uint32_t> heights(usage.buckets.back().index - first + 1);
  for (const auto& [index, weight] : usage.buckets) {
    heights[index - first] = std::max(1U, 100 * weight / heaviest.weight);
  }
  return heights;
}

Document resource_document(const ResourceSummary& summary, Histograms histograms) {
  Document document;
  document["request"] = summary.request.value;
  if (summary.limit) document["limit"] = summary.limit->value;
  if (summary.target) document["target"] = summary.target->value;
  if (!summary.usage) return document;
  auto& usage = document["usage"];
  usage["median"] = summary.usage->median.value;
  usage["p95"] = summary.usage->p95.value;
  usage["peak"] = summary.usage->peak.value;
  if (histograms == Histograms::included) {
    usage["firstBucket"] = summary.usage->buckets.front().index;
    usage["weights"] = heights_of(*summary.usage);
  }
  return document;
}

Document containers_document(const WorkloadSummary& workload, Histograms histograms) {
  auto all = Document::array();
  for (const auto& container : workload.containers) {
    auto& one = all.emplace_back();
    one["name"] = container.name.view();
    for (const auto resource : all_resources)
      one[name_of(resource)] = resource_document(container.resources[resource], histograms);
  }
  return all;
}

Document risks_document(const WorkloadSummary& workload) {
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
  for (const auto& workload : report.ranking.workloads) {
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
    add_request_totals(one, workload.totals);
    if (workload.hpa_change) one["hpaChange"] = json_of(*workload.hpa_change);
    one["risks"] = risks_document(workload);
    one["containers"] = containers_document(workload, histograms);
  }
  return all;
}

void add_group(Document& to, const GroupSummary& group) {
  to["workloads"] = group.workloads;
  to["atRisk"] = group.at_risk;
  to["pods"] = group.pods;
  add_request_totals(to, group.totals);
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
  add_group(document["total"], report.ranking.total);
  auto& namespaces = document["namespaces"] = Document::array();
  for (const auto& [name, group] : report.ranking.namespaces) {
    auto& one = namespaces.emplace_back();
    one["name"] = name.view();
    add_group(one, group);
  }
  if (histograms == Histograms::included) document["bucketStarts"] = bucket_starts();
  document["workloads"] = workloads_document(report, histograms);
  return document;
}

}  // namespace plumb::cli::report
