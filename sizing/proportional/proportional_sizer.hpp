#pragma once

#include "sizing/base/derivation.hpp"
#include "sizing/inventory/vpa_view.hpp"
#include "sizing/proportional/stabilizer.hpp"
#include "sizing/settings/recommender_rules.hpp"

namespace plumb::sizing {

/// Sizes one VPA's containers in proportion to the cluster, as its annotation says.
///
/// Whatever keeps a rule from being worked out, the amount that it last gave stays in force.
class ProportionalSizer {
 public:
  /// Whether the VPA has a rule, or its status still shows the work of one.
  static bool concerns(const VpaView& view);

  /// Takes up the amounts that the status says are in force.
  explicit ProportionalSizer(const kube::Vpa& vpa);

  void observe(const VpaView& view, Time now);

  /// When time alone will change something.
  std::optional<Time> revisit_at() const { return revisit_at_; }

  /// Without usage the estimator repeats the status, and so what a rule once put there. This takes
  /// that out again, or no amount could ever shrink.
  static void withdraw_echoes(kube::Recommendation& recommendation, const VpaView& view,
                              const RecommenderRules& rules);

  void apply(kube::Recommendation& recommendation, const VpaView& view,
             const RecommenderRules& rules, Derivation* derivation) const;

  void add_conditions(std::vector<kube::Condition>& conditions) const;

 private:
  struct Problem {
    std::string_view reason;
    std::string message;
  };

  static std::optional<Problem> misfit_of(const ContainerRule& rule, const VpaView& view);
  std::optional<Problem> follow(const ContainerRule& rule, const VpaView& view, Time now);
  const ContainerRule* rule_for(const RuleAmount& rule_amount) const;

  Result<RuleSet> rules_;
  std::vector<Stabilizer> stabilizers_;
  std::vector<Problem> problems_;
  std::optional<Time> revisit_at_;
};

}  // namespace plumb::sizing
