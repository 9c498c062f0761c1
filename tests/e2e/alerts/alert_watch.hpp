#pragma once

#include "tests/e2e/harness/scenario.hpp"
#include "tests/e2e/install/release.hpp"

namespace plumb::e2e {

/// A real Prometheus that scrapes a release's pods and evaluates the rules that the chart renders.
/// Only the rules' times are changed, so that a minute passes in `minute`.
class AlertWatch {
 public:
  static constexpr Duration minute = 1500ms;

  /// The chart's label for the cluster is `site`.
  AlertWatch(const Scenario& it, const Release& release);

  /// From now on Prometheus scrapes these pods as that site's.
  void scrape(const std::list<ChartPod>& pods, const std::string& site = "here");

  /// Waits until an alert with that name and these labels fires, and returns it.
  Document await(std::string_view name,
                 const std::map<std::string, std::string>& labels = {}) const;

  /// The names of the alerts that have ever fired with labels such as `site="here"`.
  Document ever_fired(std::string_view labels = {}) const;

  /// Waits until Prometheus has evaluated the rules for that many of their minutes.
  void let_pass(int minutes) const;

 private:
  Document query(const std::string& expression) const;

  const Scenario& it_;
  Name release_namespace_;
  Prometheus prometheus_;
  sandbox::Client client_;
};

}  // namespace plumb::e2e
