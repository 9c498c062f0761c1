#include <cmath>

#include <nlohmann/json.hpp>

#include "cli/common/size_patch.hpp"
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
    sums["freed"] = totals[resource].freed.value;
    sums["released"] = totals[resource].released.value;
  }
}

void add_savings(Document& to, const Savings& savings) {
  to["monthlySavings"] = savings.net().rounded();
  to["monthlyDecreases"] = savings.decreases.rounded();
  to["monthlyIncreases"] = savings.increases.rounded();
  to["monthlyReleased"] = savings.released.rounded();
}

Document patch_for(const WorkloadSummary& workload) {
  const auto& owner = workload.subject.view->template_owner;
  if (!workload.has_enough_history || !owner || owner->ref() != workload.ref()) return nullptr;
  // An operator would undo the patch.
  if (owner->controller) return nullptr;
  std::vector<ContainerPatch> containers;
  for (const auto& container : workload.containers) {
    auto& [requests, limits] =
        containers.emplace_back(ContainerPatch{container.name, container.role}).resources;
    for (const auto resource : all_resources) {
      const auto& one = container.resources[resource];
      if (one.target) requests[resource] = kube::quantity_of(resource, *one.target);
      if (one.target_limit) limits[resource] = kube::quantity_of(resource, *one.target_limit);
    }
  }
  return size_patch(*owner, containers);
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
  if (summary.target_limit) document["targetLimit"] = summary.target_limit->value;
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

Document workload_document(const WorkloadSummary& workload, std::optional<std::size_t> risk_rank,
                           Histograms histograms) {
  const auto ref = workload.ref();
  Document one{{"namespace", workload.ns().view()}, {"kind", ref.kind.view()},
               {"name", ref.name.view()},           {"vpa", workload.vpa_name()},
               {"mode", workload.mode()},           {"pods", workload.pods}};
  if (!workload.note.empty()) one["note"] = workload.note;
  if (risk_rank) one["riskRank"] = *risk_rank;
  add_request_totals(one, workload.totals);
  if (workload.hpa_change) one["hpaChange"] = json_of(*workload.hpa_change);
  one["risks"] = risks_document(workload);
  one["containers"] = containers_document(workload, histograms);
  add_savings(one, workload.savings);
  one["group"] = workload.subject.group;
  if (const auto mean = workload.subject.mean_pods) one["meanPods"] = std::round(*mean * 1e4) / 1e4;
  one["source"] = source_of(workload);
  one["historyHours"] = history_in_hours(workload);
  one["enoughHistory"] = workload.has_enough_history;
  auto& notices = one["notices"] = Document::array();
  if (workload.lacks_history())
    notices.push_back(
        {{"reason", "TooLittleHistory"}, {"message", why_history_is_short(workload)}});
  for (const auto& [reason, message] : workload.notices)
    notices.push_back({{"reason", reason}, {"message", message}});
  if (auto patch = patch_for(workload); !patch.is_null()) one["patch"] = std::move(patch);
  return one;
}

Document workloads_document(const Report& report, Histograms histograms) {
  const auto risk_ranks = report.risk_ranks();
  auto all = Document::array();
  for (const auto& workload : report.ranking.workloads)
    all.push_back(workload_document(workload, risk_ranks[all.size()], histograms));
  return all;
}

void add_group(Document& to, const GroupSummary& group) {
  to["workloads"] = group.workloads;
  to["atRisk"] = group.at_risk;
  to["pods"] = group.pods;
  add_request_totals(to, group.totals);
  add_savings(to, group.savings);
  to["tooLittleHistory"] = group.lacking_history;
  to["notCovered"] = group.uncovered;
}

Document groups_document(const Groups& groups) {
  auto all = Document::array();
  for (const auto& [name, group] : groups)
    add_group(all.emplace_back(Document{{"name", name}}), group);
  return all;
}

Document uncovered_document(std::span<const Uncovered> uncovered) {
  auto all = Document::array();
  for (const auto& [ns, workload, pods, reason, group] : uncovered) {
    all.push_back({{"namespace", ns.view()},
                   {"kind", workload.kind.view()},
                   {"name", workload.name.view()},
                   {"pods", pods},
                   {"reason", reason},
                   {"group", group}});
  }
  return all;
}

/// What the savings rest on.
void add_basis(Document& to, const Report& report) {
  to["cluster"] = report.cluster;
  if (const auto period = report.period())
    to["period"] = {{"from", kube::format_time(period->first)},
                    {"to", kube::format_time(period->second)}};
  to["prices"]["currency"] = report.prices.currency;
  for (const auto resource : all_resources) {
    const auto& price = report.prices.of[resource];
    to["prices"][name_of(resource)] = {{"hourly", price.hourly}, {"source", name_of(price.source)}};
    if (!report.nodes) continue;
    to["nodes"]["filledBy"] = name_of(report.nodes->fullest());
    to["nodes"][name_of(resource)] = {{"requested", report.nodes->requested[resource].value},
                                      {"allocatable", report.nodes->allocatable[resource].value}};
  }
  to["remarks"] = remarks_on(report);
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
  document["namespaces"] = groups_document(report.ranking.namespaces);
  if (histograms == Histograms::included) document["bucketStarts"] = bucket_starts();
  document["workloads"] = workloads_document(report, histograms);
  document["groupedBy"] = report.grouped_by;
  document["groups"] = groups_document(report.ranking.groups);
  document["notCovered"] = uncovered_document(report.ranking.uncovered);
  add_basis(document, report);
  return document;
}

}  // namespace plumb::cli::report
