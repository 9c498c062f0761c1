#include "kube/api/checkpoint.hpp"
#include "tests/e2e/harm/cases.hpp"

namespace plumb::e2e {
namespace {

constexpr std::int64_t gibibyte = std::int64_t{1} << 30;

std::int64_t seconds_at(Duration ago) { return (sandbox::now() - ago).time_since_epoch() / 1s; }

/// One pod, which is never updated, and a checkpoint that carries `safeguards`.
void resume_from(const Scenario& it, const std::string& name, Document safeguards) {
  auto checkpoint = checkpoint_object(name, "first");
  safeguards["version"] = 1;
  for (const auto* const key : {"lastUpdateTime", "totalSamplesCount"})
    safeguards[key] = checkpoint["status"][key];
  checkpoint["metadata"]["annotations"][kube::open_windows_annotation] = safeguards.dump();
  autoscale_from(it, {.name = name, .replicas = 1}, checkpoint);
}

Document floor_at(std::int64_t memory, Duration age) {
  return {{"oomFloor", Document::array({memory, seconds_at(age)})}};
}

void floor_expires(Scenario& it) {
  resume_from(it, "lasting", floor_at(2 * gibibyte, 191h));
  resume_from(it, "expiring", floor_at(2 * gibibyte, 192h - 10s));
  it.await_target("587m/2Gi", "lasting");
  it.await_target(steady_target, "expiring");
}

void remembered_node_expires(Scenario& it) {
  const auto placement = it.deploy({.replicas = 1}).front()->placement;
  const auto with_node_seen = [&](Duration ago) {
    // The floor stands for a need that no node meets.
    auto safeguards = floor_at(20 * gibibyte, 1h);
    safeguards["placement"] = static_cast<std::uint32_t>(stable_hash(placement.view()));
    safeguards["nodes"].push_back(
        Document::array({1000, 12 * gibibyte, 1000, 12 * gibibyte, seconds_at(ago)}));
    return safeguards;
  };
  resume_from(it, "lasting", with_node_seen(23h));
  resume_from(it, "expiring", with_node_seen(24h - 10s));
  it.await_target("587m/12Gi", "lasting");
  it.await_target("587m/8Gi", "expiring");
}

}  // namespace

void add_expiry_cases(Suite& suite) {
  suite.add("AnOomFloorEndsAfterEightDays", floor_expires);
  suite.add("ARemovedNodeIsForgottenAfterADay", remembered_node_expires);
}

}  // namespace plumb::e2e
