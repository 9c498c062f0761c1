#pragma once

#include "cli/common/hpa_change.hpp"
#include "cli/common/subject.hpp"
#include "cli/report/prices.hpp"
#include "cli/report/usage_distribution.hpp"

// How well one workload's requests fit what it uses, and what Plumb's size would save.
namespace plumb::cli::report {

/// Sums over containers. Waste and shortfall do not cancel out, because one container cannot use
/// what another wastes.
struct RequestTotals {
  Amount requested;
  /// What is requested above the size that Plumb would apply.
  Amount waste;
  /// What is missing from requests that are below it.
  Amount shortfall;
  /// The change that the savings stand for. Negative for an increase.
  Amount freed;
  /// The templates' requests less the pods'.
  Amount released;

  void add(const RequestTotals& more);
};

/// One number to rank waste by. A core counts as 4 GiB, as on a general-purpose node.
double waste_in_cores(const PerResource<RequestTotals>& totals);

struct Savings {
  /// Neither is negative.
  Monthly decreases;
  Monthly increases;
  /// What has been released already.
  Monthly released;

  Monthly net() const { return {decreases.value - increases.value}; }
  void add(const Savings& more);
};

/// One resource of the containers of one name.
struct ResourceSummary {
  /// The smallest request among the pods, because that pod is most at risk. The same goes for the
  /// limit.
  Amount request;
  std::optional<Amount> limit;
  /// The request that Plumb would give a pod that is no busier than the others.
  std::optional<Amount> target;
  /// The highest limit that it would give any pod.
  std::optional<Amount> target_limit;
  /// Unset if a minimum has raised it, so that it says nothing about usage.
  std::optional<Amount> lower_bound;
  std::optional<UsageDistribution> usage;
  RequestTotals totals;
  /// The containers share a pod-level request.
  bool has_pod_level_request = false;
};

struct ContainerSummary {
  Name name;
  kube::ContainerRole role = kube::ContainerRole::app;
  std::int64_t pods = 0;
  PerResource<ResourceSummary> resources;
  Savings savings;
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

/// Something that limits or delays the savings.
struct Notice {
  /// One word.
  std::string reason;
  std::string message;
};

/// Those that follow from the VPA's status and settings.
std::vector<Notice> notices_on(const sizing::VpaView& view, Time now);

struct WorkloadSummary {
  Subject subject;
  std::int64_t pods = 0;
  std::vector<ContainerSummary> containers;
  PerResource<RequestTotals> totals;
  /// Only `released` is set unless there is enough history.
  Savings savings;
  /// Of the container that has the least.
  Duration history{};
  bool has_enough_history = false;
  /// The highest score first.
  std::vector<Risk> risks;
  std::vector<Notice> notices;
  /// Why figures are missing, if any are.
  std::string note;
  std::optional<HpaChange> hpa_change;

  const kube::Vpa& vpa() const { return *subject.view->vpa; }
  const Name& ns() const { return vpa().meta.key.ns; }
  /// The VPA's target, or the VPA itself if it has none.
  kube::ObjectRef ref() const;
  /// Both are empty for a workload without a VPA.
  std::string_view vpa_name() const { return subject.has_vpa ? vpa().meta.key.name.view() : ""; }
  std::string_view mode() const { return subject.has_vpa ? name_of(vpa().spec.mode()) : ""; }

  bool lacks_history() const { return !has_enough_history && !vpa().recommendation().empty(); }
  int risk_score() const { return risks.empty() ? 0 : risks.front().score(); }
};

/// Names the VPA under which a pod counts.
using FindVpa = std::function<const sizing::VpaView&(const kube::Pod&)>;

WorkloadSummary summarize(Subject subject, const FindVpa& vpa_of, const Prices& prices, Time now);

}  // namespace plumb::cli::report
