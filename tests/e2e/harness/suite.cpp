#include "tests/e2e/harness/suite.hpp"

#include <cctype>
#include <future>

#include <gtest/gtest.h>

namespace plumb::e2e {
namespace {

std::string namespace_for(std::size_t index, std::string_view case_name) {
  auto name = fmt::format("{}-{}", index, case_name.substr(0, 30));
  for (char& c : name) c = static_cast<char>(std::tolower(c));
  return name;
}

/// What went wrong, if anything.
std::string play_case(Stage& stage, const std::string& ns, const Case& test) {
  Scenario scenario{stage, ns};
  try {
    test.play(scenario);
    for (const auto& replica : stage.replicas) replica.process().expect_running();
    return {};
  } catch (const std::exception& failure) {
    return fmt::format("{}\n{}", failure.what(), scenario.report());
  }
}

/// A suite's cluster, with its selected cases under way.
class Performance {
 public:
  Performance(const Suite& suite, const testing::TestSuite& tests) : stage_(suite.cluster) {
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
    const auto policy = suite.one_at_a_time ? std::launch::deferred : std::launch::async;
    for (const auto& test : suite.cases) {
      if (!selected.contains(test.name)) continue;
      const auto ns = namespace_for(outcomes_.size(), test.name);
      outcomes_[test.name] = std::async(policy, play_case, std::ref(stage_), ns, test);
    }
  }

  std::string await_outcome(const std::string& name) { return outcomes_.at(name).get(); }

 private:
  Stage stage_;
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

int run_suites(const std::vector<Suite>& suites) {
  for (const auto& suite : suites) {
    for (const auto& test : suite.cases) {
      testing::RegisterTest(suite.name.c_str(), test.name.c_str(), nullptr, nullptr, __FILE__,
                            __LINE__, [&] { return new EndToEnd{suite, test.name}; });
    }
  }
  return RUN_ALL_TESTS();
}

}  // namespace plumb::e2e
