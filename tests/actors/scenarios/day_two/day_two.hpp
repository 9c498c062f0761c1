#pragma once

#include "kube/api/pin.hpp"
#include "tests/actors/scenarios/decreases/decreases.hpp"

namespace plumb::model {

/// What a person does to a running workload. The parameter is the VPA's mode.
class DayTwo : public Decreases, public testing::WithParamInterface<const char*> {
 protected:
  using Cause = kube::SizeChange::Cause;
  using TrialState = kube::SizeChange::Trial;

  static constexpr Size medium{{1000}, mebibytes(2048)};

  void annotate(const Address& object, std::string_view key, const Document& value) {
    if (!store.find(object)) store.put(object, Document::object());
    store.merge(object, Document{{"metadata", {{"annotations", {{key, value}}}}}}.dump());
  }

  void annotate(std::string_view key, const Document& value) {
    annotate(address_of(kinds::vpa, "web"), key, value);
  }

  void pause_cluster(const Document& value) {
    annotate(address_of(kinds::name_space, "kube-system", ""), kube::cluster_pause_keys.paused,
             value);
  }

  void pin(const Size& requests, const Size& limits, std::optional<Time> until = std::nullopt) {
    kube::Pin pinned{.until = until, .asked = {Name{"pin"}, Name{"oncall"}, time.now()}};
    for (const auto resource : all_resources)
      pinned.containers[Name{"app"}][resource] = {requests[resource], limits[resource]};
    annotate(kube::pin_annotation, encode_pin(pinned));
  }

  /// Returns once all four pods have passed from `large` to their target.
  Workload& lowered_workload() {
    auto& web = running(oversized(GetParam()));
    start();
    EXPECT_TRUE(all_are_lowered_within(web, 1h));
    run_for(1min);
    return web;
  }

  std::vector<Size> sizes_of(const Workload& workload, Size Pod::* side = &Pod::requests) const {
    std::vector<Size> sizes;
    for (const auto* const pod : workloads.kubelets().of(workload)) sizes.push_back(pod->*side);
    return sizes;
  }

  void replace_all_pods(const Workload& workload) {
    for (const auto& pod : workloads.pods_of(workload)) workloads.kubelets().terminate(pod);
    run_for(1min);
  }

  std::vector<kube::SizeChange> changes() const {
    const auto stored = store.find(address_of(kinds::checkpoint, "web-app"));
    if (!stored) return {};
    const auto checkpoint = kube::parse_as<kube::CheckpointPtr>(kinds::checkpoint, stored->text);
    const auto& sizes = checkpoint.value()->history.sizes;
    return sizes ? sizes->changes.changes() : std::vector<kube::SizeChange>{};
  }

  /// Such as `Usage Passed`, or `Pin`.
  std::vector<std::string> causes() const {
    std::vector<std::string> all;
    for (const auto& change : changes())
      all.emplace_back(
          kube::trim(fmt::format("{} {}", name_of(change.cause), name_of(change.trial))));
    return all;
  }

  static Size requests_in(const kube::Sizes& sizes) {
    return {sizes.of(Name{"app"}).cpu.request, sizes.of(Name{"app"}).memory.request};
  }
};

using testing::Each;
using testing::ElementsAre;

}  // namespace plumb::model
