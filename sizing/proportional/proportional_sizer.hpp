#pragma once

#include "sizing/base/derivation.hpp"
#include "sizing/proportional/stabilizer.hpp"
#include "sizing/proportional/usage_recorder.hpp"

namespace plumb::sizing {

/// The condition `SizedByCluster`.
kube::Condition condition_for(std::span<const RuleAmount> amounts);

/// Sizes one VPA's containers in proportion to the cluster, by the rules in its annotation.
///
/// If a rule cannot be evaluated, its last amount stays in effect.
class ProportionalSizer {
 public:
  /// Whether the VPA has a rule or learns one, or still has the condition `SizedByCluster`.
  static bool concerns(const VpaView& view);

  /// Restores the amounts from the VPA's status.
  explicit ProportionalSizer(const kube::Vpa& vpa);

  void observe(const VpaView& view, Time now);
  void note_bump(const OomBump& bump, const RecommenderRules& rules);

  /// When to call `observe` again, even if nothing has changed.
  std::optional<Time> revisit_at() const { return revisit_at_; }

  /// Without usage data, the estimator copies the recommendation from the status, including what a
  /// rule put there. This removes those amounts. Otherwise they could never shrink.
  static void remove_previous_amounts(kube::Recommendation& recommendation, const VpaView& view,
                                      const RecommenderRules& rules);

  /// Lowers a target that is high only because of usage in a much larger cluster.
  void leave_out_larger_clusters(kube::Recommendation& recommendation, const VpaView& view,
                                 const RecommenderRules& rules, Derivation* derivation) const;

  void apply(kube::Recommendation& recommendation, const VpaView& view,
             const RecommenderRules& rules, Derivation* derivation) const;

  void add_conditions(std::vector<kube::Condition>& conditions);

  /// As the status should have them.
  std::vector<RuleAmount> amounts() const;

  UsageRecorder& recorder() { return recorder_; }

 private:
  struct Problem {
    std::string_view reason;
    std::string message;
  };

  static std::optional<Problem> mismatch_of(const ContainerRule& rule, const VpaView& view);
  std::optional<Problem> follow(const ContainerRule& rule, const VpaView& view);
  const ContainerRule* rule_for(const RuleAmount& rule_amount) const;
  /// The counts that the rule uses: the present ones, or those of its amount if they are higher.
  ClusterSize size_behind(const RuleAmount& rule_amount) const;
  /// What OOM kills have asked for beyond a rule in mode `only`. Nothing if they have not.
  std::optional<kube::DailyPeak> kill_above(const RuleAmount& rule_amount) const;

  Result<RuleSet> rules_;
  std::vector<Stabilizer> stabilizers_;
  std::vector<Problem> problems_;
  UsageRecorder recorder_;
  /// Both as of the last call of `observe`.
  ClusterSize size_;
  Time now_;
  std::optional<Time> revisit_at_;
};

}  // namespace plumb::sizing
