#pragma once

#include "tests/e2e/inspection/inspection.hpp"

namespace plumb::e2e {

struct Expected {
  std::string check;
  std::string verdict;
  /// In its message, its remedy or its missing right.
  std::vector<std::string> words;
};

/// Runs `plumb doctor -o json` until it finds that, as the admin unless a kubeconfig is given.
/// The exit status and the remedies must agree with the findings, which are returned.
Document await_finding(const Scenario& it, const Expected& expected,
                       std::vector<std::string> words = {}, const sandbox::Path& kubeconfig = {});

/// Until there is no warning and no failure.
void await_health(const Scenario& it, std::vector<std::string> words = {});

/// Removes whatever earlier cases have left of an installation.
void clear_installation(const Scenario& it);

/// Stands for a replica that the test runs itself. Its pods are simulated.
Document deployment_of(const std::string& name, const std::string& image,
                       const std::vector<std::string>& arguments);

inline const Name kube_system{"kube-system"};

void names_each_fault(Scenario& it);

}  // namespace plumb::e2e
