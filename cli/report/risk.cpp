#include <algorithm>
#include <array>

#include "cli/report/summary.hpp"
#include "sizing/base/amounts.hpp"

namespace plumb::cli::report {
namespace {

constexpr Duration oom_is_recent_for = 24h;
/// A bucket is some 5% wide, so this finds all use above about 90% of a limit.
constexpr double near_limit_from = 0.85;
constexpr PerResource<double> least_share_near_limit{0.05, 0.01};
/// A request at the target leaves up to a tenth of the usage above it.
constexpr double least_share_above_request = 0.2;

struct RiskTraits {
  PerResource<std::string_view> reason;
  PerResource<int> least_score;
  /// `{}` is the share, in percent.
  PerResource<std::string_view> message;
};

/// What a share of 100% adds to the least score.
constexpr double score_for_share = 20;

constexpr std::array<RiskTraits, 5> risk_traits{{
    {{"", "OomKilled"}, {0, 100}, {"", "OOM-killed in the last day"}},
    {{"CpuNearLimit", "MemoryNearLimit"},
     {30, 70},
     {"CPU near its limit {}% of the time", "{}% of memory peaks near the limit"}},
    {{"CpuAboveRequest", "MemoryAboveRequest"},
     {10, 45},
     {"CPU above its request {}% of the time", "{}% of memory peaks above the request"}},
    {{"NoCpuRequest", "NoMemoryRequest"}, {30, 65}, {"no CPU request", "no memory request"}},
    {{"CpuBelowLowerBound", "MemoryBelowLowerBound"},
     {10, 45},
     {"CPU request below the lower bound", "memory request below the lower bound"}},
}};

const RiskTraits& traits_of(const Risk& risk) {
  return risk_traits.at(static_cast<std::size_t>(risk.kind));
}

std::optional<Risk> risk_from_limit(Resource resource, const ResourceSummary& summary) {
  if (!summary.limit || !summary.usage) return std::nullopt;
  const double share = summary.usage->share_from(sizing::times(*summary.limit, near_limit_from));
  if (share < least_share_near_limit[resource]) return std::nullopt;
  return Risk{.kind = Risk::Kind::near_limit, .resource = resource, .share = share};
}

std::optional<Risk> risk_from_request(Resource resource, const ResourceSummary& summary) {
  if (summary.has_pod_level_request) return std::nullopt;
  if (summary.request == Amount{}) return Risk{Risk::Kind::no_request, resource};
  if (!summary.usage) {
    if (summary.request >= summary.lower_bound.value_or(Amount{})) return std::nullopt;
    return Risk{Risk::Kind::below_lower_bound, resource};
  }
  const double share = summary.usage->share_from(summary.request);
  if (share < least_share_above_request) return std::nullopt;
  return Risk{.kind = Risk::Kind::above_request, .resource = resource, .share = share};
}

}  // namespace

int Risk::score() const {
  return traits_of(*this).least_score[resource] +
         static_cast<int>(std::lround(share * score_for_share));
}

std::string_view Risk::reason() const { return traits_of(*this).reason[resource]; }

std::string Risk::message() const {
  return fmt::format(fmt::runtime(traits_of(*this).message[resource]), std::lround(share * 100));
}

std::optional<Risk> risk_from_kill(const Name& container, std::optional<Time> killed, Time now) {
  if (killed <= now - oom_is_recent_for) return std::nullopt;
  return Risk{.kind = Risk::Kind::oom_killed, .container = container};
}

std::vector<Risk> risks_of(const ContainerSummary& container, Time now) {
  std::vector<Risk> risks;
  if (const auto risk = risk_from_kill(container.name, container.last_oom, now))
    risks.push_back(*risk);
  for (const auto resource : all_resources) {
    for (const auto find : {risk_from_limit, risk_from_request}) {
      if (const auto risk = find(resource, container.resources[resource])) risks.push_back(*risk);
    }
  }
  for (auto& risk : risks) risk.container = container.name;
  return risks;
}

}  // namespace plumb::cli::report
