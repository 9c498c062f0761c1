#pragma once

#include <functional>
#include <limits>
#include <string>
#include <vector>

#include "tests/e2e/harness/scenario.hpp"

namespace plumb::e2e {

/// Minor versions of the API server, such as the 29 of 1.29.4.
struct Versions {
  int least = 0;
  int most = std::numeric_limits<int>::max();

  bool has(int version) const { return least <= version && version <= most; }
};

inline constexpr Versions with_unhealthy_pod_eviction_policy{.least = 27};
inline constexpr Versions with_native_sidecars{.least = 29};
inline constexpr Versions with_admission_policies{.least = 30};
inline constexpr Versions with_resizes{.least = 33};
inline constexpr Versions without_resizes{.most = 32};
inline constexpr Versions with_pod_level_resources{.least = 34};

/// Those on which a VPA in that mode does what its name says.
inline Versions versions_for(std::string_view mode) {
  return mode.starts_with("InPlace") ? with_resizes : Versions{};
}

struct Case {
  std::string name;
  std::function<void(Scenario&)> play;
  Versions versions;
  /// It needs the cluster to itself, and so runs after the others.
  bool runs_alone = false;
};

/// Tests that share one cluster, and the replicas of Plumb that serve them all.
struct Suite {
  std::string name;
  Versions versions;
  /// `make test` leaves it out, and `make test-node` runs it.
  bool is_long = false;
  /// With room for the pods of all its cases at once.
  sandbox::SandboxOptions cluster{.nodes = {.count = 16}};
  /// Runs before the replicas start.
  std::function<void(Stage&)> prepare;
  std::vector<ReplicaOptions> replicas;
  /// Runs after each case, whatever its outcome.
  std::function<void(const Scenario&)> clean_up;
  /// For cases that disturb the whole cluster. Otherwise they run side by side.
  bool one_at_a_time = false;
  std::ptrdiff_t most_at_once = 1000;
  std::vector<Case> cases;

  void add(std::string case_name, std::function<void(Scenario&)> play, Versions needed = {}) {
    cases.push_back({std::move(case_name), std::move(play), needed});
  }

  void add_alone(std::string case_name, std::function<void(Scenario&)> play, Versions needed = {}) {
    cases.push_back({std::move(case_name), std::move(play), needed, true});
  }

  /// One case for each row of a table. A row may have `versions` of its own.
  template <class Row>
  void add_rows(const std::vector<Row>& rows, void (*play)(Scenario&, const Row&),
                Versions needed = {}) {
    for (const auto& row : rows) {
      if constexpr (requires { row.versions; }) needed = row.versions;
      add(row.name, [row, play](Scenario& it) { play(it, row); }, needed);
    }
  }
};

using MakeSuite = Suite (*)();

/// Every suite that is defined with `PLUMB_SUITE`.
std::vector<MakeSuite>& suite_makers();

/// Starts the definition of a function that returns a `Suite`. The program and CTest both find it
/// by themselves.
#define PLUMB_SUITE(function)                                                           \
  Suite function();                                                                     \
  [[maybe_unused]] const auto function##_maker = suite_makers().emplace_back(function); \
  Suite function()

/// Makes a GoogleTest of each case that the API server's version allows, and runs those that the
/// command line selects.
int run_suites(const std::vector<Suite>& suites);

inline const sandbox::Flags every_gate{
    {"feature-gates", "CPUStartupBoost=true,InPlace=true,PerVPAConfig=true"}};

}  // namespace plumb::e2e
