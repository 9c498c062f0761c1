#pragma once

#include <random>

#include "tests/chaos/referee.hpp"

namespace plumb::chaos {

/// The workloads, and what their owners do to them between two faults.
class Tenants {
 public:
  /// Deploys workloads in each update mode, one under an HPA, and one that a policy covers.
  Tenants(const e2e::Scenario& scenario, std::string plumb, std::mt19937_64& random);

  /// Those whose number of replicas never changes.
  const std::vector<e2e::Workload>& fixed_workloads() const { return fixed_; }

  /// Changes all usage, and perhaps a pin or the policy.
  void act();
  /// Waits until Plumb has carried out the last change of a pin or the policy.
  void await_effect();

  /// Such as `3 pins`. It also notes a violation for a feature that never came into play.
  std::string summary(Referee& referee) const;

 private:
  std::size_t below(std::size_t bound) { return random_() % bound; }
  void run_plumb(std::vector<std::string> arguments) const;
  void pin_or_unpin();
  void edit_policy();
  void delete_policy_vpa();
  sandbox::Document policy_vpa() const;

  const e2e::Scenario& scenario_;
  std::string plumb_;
  std::mt19937_64& random_;
  std::vector<e2e::Workload> fixed_;
  bool is_pinned_ = false;
  std::function<void()> await_effect_;
  std::map<std::string, std::int64_t> tally_;
};

}  // namespace plumb::chaos
