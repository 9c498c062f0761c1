#include "tests/e2e/harness/suite.hpp"

#include <algorithm>
#include <future>
#include <semaphore>

#include <gtest/gtest.h>

#include "kube/base/text.hpp"

namespace plumb::e2e {
namespace {

std::string namespace_for(std::size_t index, std::string_view case_name) {
  return kube::lower_case(fmt::format("{}-{}", index, case_name.substr(0, 30)));
}

/// What went wrong, if anything.
std::string failure_of(const Scenario& scenario, const std::function<void()>& step) {
  try {
    step();
    return {};
  } catch (const std::exception& failure) {
    return fmt::format("{}\n{}", failure.what(), scenario.report());
  }
}

/// A suite's cluster, with its selected cases under way.
class Performance {
 public:
  Performance(const Suite& suite, const testing::TestSuite& tests)
      : suite_(suite), stage_(suite.cluster), places_(suite.most_at_once) {
    if (suite.prepare) suite.prepare(stage_);
    for (const auto& options : suite.replicas) {
      const auto& replica = stage_.replicas.emplace_back(stage_.cluster, options);
      if (options.command == Command::admission_controller || options.command == Command::run) {
        await_webhook(stage_.cluster, replica);
      }
    }
    std::set<std::string> selected;
    for (int index = 0; index < tests.total_test_count(); ++index) {
      if (tests.GetTestInfo(index)->should_run()) selected.insert(tests.GetTestInfo(index)->name());
    }
    for (const auto& test : suite.cases) {
      if (!selected.contains(test.name)) continue;
      const bool is_alone = suite.one_at_a_time || test.runs_alone;
      outcomes_[test.name] =
          std::async(is_alone ? std::launch::deferred : std::launch::async, &Performance::play,
                     this, namespace_for(outcomes_.size(), test.name), test);
    }
  }

  std::string await_outcome(const std::string& name) { return outcomes_.at(name).get(); }

 private:
  std::string play(const std::string& ns, const Case& test) {
    places_.acquire();
    const std::shared_ptr<void> place{nullptr, [this](void*) { places_.release(); }};
    Scenario scenario{stage_, ns};
    auto failure = failure_of(scenario, [&] { stage_.cluster.nodes->expect_running(); });
    if (!failure.empty()) return failure;
    failure = failure_of(scenario, [&] {
      test.play(scenario);
      for (const auto& replica : stage_.replicas) replica.process().expect_running();
    });
    if (suite_.clean_up) failure += failure_of(scenario, [&] { suite_.clean_up(scenario); });
    return failure;
  }

  const Suite& suite_;
  Stage stage_;
  std::counting_semaphore<> places_;
  std::map<std::string, std::future<std::string>> outcomes_;
};

class EndToEnd : public testing::Test {
 public:
  EndToEnd(const Suite& suite, std::string name) : suite_(suite), name_(std::move(name)) {}

  static void TearDownTestSuite() {
    performance.reset();
    attempted = false;
  }

  void TestBody() override {
    // Not in SetUpTestSuite, whose failure would have the tests skipped.
    if (!std::exchange(attempted, true)) {
      performance.emplace(suite_, *testing::UnitTest::GetInstance()->current_test_suite());
    }
    ASSERT_TRUE(performance) << "the suite's cluster did not start";
    const auto failure = performance->await_outcome(name_);
    if (!failure.empty()) FAIL() << failure;
  }

 private:
  static inline std::optional<Performance> performance;
  static inline bool attempted = false;

  const Suite& suite_;
  std::string name_;
};

}  // namespace

std::vector<MakeSuite>& suite_makers() {
  static std::vector<MakeSuite> makers;
  return makers;
}

int run_suites(const std::vector<Suite>& suites) {
  const int version = sandbox::ControlPlane::minor_version();
  for (const auto& suite : suites) {
    auto cases = suite.cases;
    std::ranges::stable_partition(cases, std::not_fn(&Case::runs_alone));
    for (const auto& test : cases) {
      if (!suite.versions.has(version) || !test.versions.has(version)) continue;
      testing::RegisterTest(suite.name.c_str(), test.name.c_str(), nullptr, nullptr, __FILE__,
                            __LINE__,
                            [&suite, name = test.name] { return new EndToEnd{suite, name}; });
    }
  }
  return RUN_ALL_TESTS();
}

}  // namespace plumb::e2e
