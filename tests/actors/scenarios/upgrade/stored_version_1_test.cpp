// Starts a replica on the objects that the first release left in a real API server.

#include <fstream>

#include "kube/api/keyring.hpp"
#include "kube/base/base64.hpp"
#include "kube/tls/certificates.hpp"
#include "tests/actors/scenarios/cluster.hpp"

namespace plumb::model {
namespace {

Document stored_file(const std::string& name) {
  return Document::parse(std::ifstream{PLUMB_SOURCE_DIR "/tests/stored/version-1/" + name});
}

Time time_at(std::string_view text) { return kube::parse_time(text).value().value(); }

Time old_program_stopped() { return time_at("2026-12-31T05:39:09Z"); }

class StoredVersion1 : public Cluster {
 protected:
  void SetUp() override {
    settings.recommender->rules.confidence_interval = {1min, 1min};
    run_for(old_program_stopped() - time.now());
  }

  /// Runs the workload under the stored VPA and checkpoint of the same name.
  const Workload& restore(const Workload& workload) {
    const auto& deployed = workloads.deploy(workload);
    const auto vpa = address_of(kinds::vpa, workload.name);
    store.erase(vpa);
    store.put(vpa, stored_file(fmt::format("vpa-{}.json", workload.name)));
    store.put(address_of(kinds::checkpoint, workload.name + "-app"),
              stored_file(fmt::format("checkpoint-{}.json", workload.name)));
    run_for(workload.start_time + 3s);
    return deployed;
  }

  /// What a replica recommends with nothing but the checkpoint to go by.
  Size target_from_checkpoint(const std::string& name) {
    restore({.name = name});
    store.merge(address_of(kinds::vpa, name), R"({"status": null})");
    refuse(&Call::reads_usage, {.status = 503});
    start();
    run_for(10s);
    return target(name);
  }
};

TEST_F(StoredVersion1, ACheckpointGivesTheSameTargetWithItsOomFloor) {
  EXPECT_EQ(target_from_checkpoint("killed"), (Size{{587}, {1'555'165'137}}));
}

TEST_F(StoredVersion1, ACheckpointGivesTheSameAdaptiveTarget) {
  EXPECT_EQ(target_from_checkpoint("adaptive"), (Size{{553}, {560'988'160}}));
}

TEST_F(StoredVersion1, NewSamplesAreAddedToACheckpoint) {
  restore({.name = "killed"});
  auto& replica = start();
  run_for(30s);
  replica.terminate();
  run_for(10s);
  EXPECT_EQ(saved("killed-app").samples, 186 + 2) << "one more for each pod";
  EXPECT_EQ(saved("killed-app").first_sample, time_at("2026-12-31T05:36:02Z"));
}

TEST_F(StoredVersion1, ARulesAmountShrinksAtTheStoredTime) {
  for (auto count = store.list(address_of(kinds::node, "", "")).size(); count < 3; ++count)
    store.put(address_of(kinds::node, fmt::format("node-{}", count), ""), Document::object());
  restore({.name = "add-on"});
  start();
  run_for(10s);
  EXPECT_EQ(condition_message(store, "add-on", "SizedByCluster"),
            "app memory is at least 1524Mi for 5 nodes until 2026-12-31T06:36:04Z");
  ASSERT_TRUE(run_until([&] { return target("add-on").memory != mebibytes(1524); }, 1h));
  EXPECT_EQ(target("add-on").memory, mebibytes(1324));
  EXPECT_EQ(std::chrono::floor<std::chrono::seconds>(time.now()), time_at("2026-12-31T06:36:04Z"));
}

TEST_F(StoredVersion1, AnEvictionBackOffEndsAtTheSameTimeAndKeepsCounting) {
  restore({.name = "stubborn", .mode = "Recreate", .resets_requests = true});
  start();
  ASSERT_TRUE(run_until([&] { return referee.disruptions() > 0; }, 10min));
  EXPECT_EQ(std::chrono::floor<std::chrono::seconds>(time.now()),
            time_at("2026-12-31T05:39:04Z") + 4min);
  run_for(30s);
  EXPECT_THAT(condition_message(store, "stubborn", "EvictionBackoff"),
              testing::HasSubstr("8m0s (failure 4 in a row)"));
}

TEST_F(StoredVersion1, TheDefaultInstallationLeavesANamedInstallationsPodsAlone) {
  const auto& named = restore({.name = "named", .mode = "Initial"});
  start();
  run_for(10s);
  workloads.roll_out(named);
  run_for(1min);
  EXPECT_TRUE(workloads.runs_at(named, named.requests));

  store.merge(address_of(kinds::vpa, "named"), R"({"status": {"conditions": null}})");
  run_for(1s);
  workloads.roll_out(named);
  run_for(1min);
  EXPECT_TRUE(workloads.runs_at(named, target("named")));
}

TEST_F(StoredVersion1, AnUpgradeLowersNoPodAndNoNewOne) {
  settings.decreases = {};
  constexpr Size large{{2000}, mebibytes(4096)};
  std::vector<const Workload*> fleet;
  for (const auto* const name : {"killed", "adaptive", "stubborn"}) {
    fleet.push_back(&restore({.name = name, .requests = large, .limits = large}));
    store.merge(address_of(kinds::vpa, name),
                R"({"spec": {"updatePolicy": {"updateMode": "InPlaceOrRecreate"}}})");
  }
  start();
  run_for(1h);
  for (const auto* const workload : fleet) workloads.roll_out(*workload);
  run_for(1h);
  EXPECT_EQ(referee.disruptions(), 0);
  for (const auto* const workload : fleet)
    EXPECT_TRUE(workloads.runs_at(*workload, large)) << workload->name;
}

TEST(StoredVersion1Secret, HasACertificateThatTheRegisteredCaBundleTrusts) {
  const auto keyring = kube::parse_keyring(stored_file("secret.json").dump()).value();
  const std::string bundle =
      stored_file("webhook-configuration.json")["webhooks"][0]["clientConfig"]["caBundle"];
  EXPECT_EQ(keyring.bundle(), kube::decode_base64(bundle).value());
  EXPECT_TRUE(kube::verify_server({keyring.current.value().certificate, keyring.current->key},
                                  keyring.bundle(), "127.0.0.1", old_program_stopped()));
}

}  // namespace
}  // namespace plumb::model
