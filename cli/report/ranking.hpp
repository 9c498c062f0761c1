#pragma once

#include <span>
#include <string>
#include <vector>

#include "cli/common/hpa_change.hpp"
#include "cli/report/usage_distribution.hpp"
#include "sizing/inventory/vpa_view.hpp"

// How well each workload's requests fit what it uses, and which fit worst.
namespace plumb::cli::report {

/// Sums over containers. Waste and shortfall do not cancel out, because one container cannot use
/// what another wastes.
struct RequestTotals {
  Amount requested;
  /// What is requested above the target.
  Amount waste;
  /// What is missing from requests that are below the target.
  Amount shortfall;

  void add(const RequestTotals& more);
};

/// One number to rank waste by. A core counts as 4 GiB, as on a general-purpose node.
double waste_in_cores(const PerResource<RequestTotals>& totals);

/// One resource of the containers of one name.
struct ResourceSummary {
  /// The smallest request among the pods, because that pod is most at risk. The same goes for the
  /// limit.
  Amount request;
  std::optional<Amount> limit;
  std::optional<Amount> target;
  std::optional<Amount> lower_bound;
  std::optional<UsageDistribution> usage;
  RequestTotals totals;
  /// The containers share a pod-level request.
  bool has_pod_level_request = false;
};

struct ContainerSummary {
  Name name;
  std::int64_t pods = 0;
  PerResource<ResourceSummary> resources;
  std::optional<Time> last_oom;
};

struct Risk {
  enum class Kind : std::uint8_t {
    oom_killed,
    near_limit,
    above_request,
    no_request,
    /// Used instead of `above_request` if there is no usage history.
    below_lower_bound,
  };

  Kind kind = Kind::oom_killed;
  Resource resource = Resource::memory;
  Name container;
  /// How much of the usage it concerns, for the kinds that are read from usage.
  double share = 0;

  /// From 1 to 100. Running out of memory ends a container, where CPU only slows it.
  int score() const;
  std::string_view reason() const;
  std::string message() const;
};

std::optional<Risk> risk_from_kill(const Name& container, std::optional<Time> killed, Time now);
std::vector<Risk> risks_of(const ContainerSummary& container, Time now);

struct WorkloadSummary {
  kube::VpaPtr vpa;
  std::int64_t pods = 0;
  std::vector<ContainerSummary> containers;
  PerResource<RequestTotals> totals;
  /// The highest score first.
  std::vector<Risk> risks;
  /// Why figures are missing, if any are.
  std::string note;
  std::optional<HpaChange> hpa_change;

  int risk_score() const { return risks.empty() ? 0 : risks.front().score(); }
};

struct GroupSummary {
  std::int64_t workloads = 0;
  std::int64_t at_risk = 0;
  std::int64_t pods = 0;
  PerResource<RequestTotals> totals;

  void add(const WorkloadSummary& workload);
};

struct Ranking {
  /// Both are sorted by waste, the highest first.
  std::vector<WorkloadSummary> workloads;
  std::vector<std::pair<Name, GroupSummary>> namespaces;
  /// The positions in `workloads` of those at risk, the highest score first.
  std::vector<std::size_t> by_risk;
  GroupSummary total;
};

/// A pod that several VPAs match counts once: under the one that controls it, else under the oldest
/// with a recommendation.
Ranking rank_workloads(std::vector<sizing::VpaViewPtr> views, Time now);

}  // namespace plumb::cli::report
