#pragma once

#include <functional>
#include <list>
#include <mutex>
#include <string>
#include <vector>

#include "tests/e2e/harness/objects.hpp"
#include "tests/sandbox/prometheus/server.hpp"
#include "tests/sandbox/replica.hpp"

namespace plumb::e2e {

using sandbox::AuditEntry;
using sandbox::Command;
using sandbox::Failure;
using sandbox::field;
using sandbox::Pod;
using sandbox::PodPtr;
using sandbox::Pods;
using sandbox::Prometheus;
using sandbox::Replica;
using sandbox::ReplicaOptions;
using sandbox::Sandbox;
using sandbox::wait_until;

/// Scenarios run side by side, where GoogleTest's macros would blame the wrong one. These throw.
template <class... Args>
void expect(bool holds, fmt::format_string<Args...> otherwise, Args&&... args) {
  if (!holds) throw Failure(otherwise, std::forward<Args>(args)...);
}
void expect_equal(std::string_view what, const Document& actual, const Document& expected);

/// Waits for a warning or an error that has all of `words`.
void await_complaint(const Replica& replica, const std::vector<std::string>& words);

/// What is in force for a container.
const kube::ResourceList& requests_of(const Pod& pod, std::size_t container = 0);

/// One entry of a VPA's recommendation, such as `target`. Empty if there is none.
kube::ResourceList recommended(const Document& vpa, const std::string& figure,
                               std::size_t container = 0);

/// The status of a VPA's condition. Empty if it is absent.
std::string condition_of(const Document& vpa, std::string_view type);

/// What the scenarios of a suite share.
struct Stage {
  explicit Stage(const sandbox::SandboxOptions& options) : cluster(options) {}

  Sandbox cluster;
  /// Refuses every connection.
  sandbox::Port dead_port;
  std::list<Replica> replicas;
};

/// A namespace of one test's own, and the steps that tests take in it.
class Scenario {
 public:
  using PodTest = std::function<bool(const Pod&)>;

  Scenario(Stage& stage, const std::string& ns);

  Stage& stage() const { return stage_; }
  Sandbox& cluster() const { return stage_.cluster; }
  const sandbox::Client& admin() const { return cluster().admin(); }
  const Name& ns() const { return ns_; }

  /// Another namespace, for a control or a bystander.
  Scenario neighbour(std::string_view role) const;

  /// A replica that runs until the scenario ends.
  Replica& start(const ReplicaOptions& options);

  std::string path(const kube::Kind& kind, std::string_view name = "web",
                   std::string_view subresource = {}) const;
  Document create(const kube::Kind& kind, const Document& object) const;

  /// `item` is the JSON members of a LimitRange's one item. Empty for no LimitRange.
  void limit(std::string_view item) const;

  /// Returns its pods once they are Ready. A CronJob gets a Job at once.
  Pods deploy(const Workload& workload) const;

  /// With `advice`, also plays the recommender.
  void autoscale(const Workload& workload, const Autoscaler& autoscaler,
                 const std::vector<Advice>& advice = {}) const;
  void advise(const Workload& workload, const std::vector<Advice>& advice) const;
  void set_usage(const Workload& workload, std::string_view usage) const;

  /// From now on this one pod uses `usage`.
  void set_usage(const Pod& pod, std::string_view usage) const;

  /// Has a simulated node OOM-kill the pod's first container once, after a run of that length.
  void kill_after(const Pod& pod, Duration ran) const;

  Document vpa(std::string_view name = "web") const;

  /// Returns the VPA once it has a recommendation.
  Document await_recommendation(std::string_view name = "web") const;
  void await_target(std::string_view target, std::string_view name = "web") const;

  /// Waits until a condition of the VPA is true and has all of `words` in its reason or message.
  void await_condition(std::string_view type, const std::vector<std::string>& words = {},
                       std::string_view name = "web") const;

  /// Without those that are being deleted.
  Pods pods(const Workload& workload) const;

  /// Waits until the workload has all its pods, and each is Ready and passes `test`.
  Pods await_pods(const Workload& workload, std::string_view what, const PodTest& test) const;
  /// The same, until every container requests `requests`.
  Pods await_requests(const Workload& workload, std::string_view requests) const;

  /// The namespace's pods after each change, oldest first.
  std::vector<Pods> history() const;
  void forget_history();
  bool ever_had_pod(const PodTest& test) const;

  /// The least number of pods that were Ready, from when `all` first were.
  std::ptrdiff_t fewest_ready(std::ptrdiff_t all) const;

  /// What Plumb has asked about `resource`, such as `pods/eviction`, in this namespace. Dry runs
  /// are left out.
  std::vector<AuditEntry> attempts(std::string_view resource) const;
  std::vector<AuditEntry> evictions() const;
  void await_eviction() const;

  /// The workload still has these very pods, and Plumb has not tried to evict anything here.
  void expect_kept(const Workload& workload, const Pods& before) const;
  /// Nor to resize anything.
  void expect_untouched(const Workload& workload, const Pods& before) const;

  /// Returns once the webhook has seen every VPA as it is now.
  void await_webhook_cache() const;

  /// Has the updater replace, one after the other, the pods of a workload that is advised after
  /// this call. Whatever it meant to do about earlier advice, it has then had the time to do.
  void await_control_update() const;

  /// The same where Plumb is also the recommender.
  void await_control_loop() const;

  /// The pods, the VPAs and Plumb's last words on them, for a failure's message.
  std::string report() const;

 private:
  Stage& stage_;
  Name ns_;
  std::list<Replica> replicas_;
  mutable std::atomic<int> neighbours_ = 0;
  mutable std::mutex mutex_;
  std::vector<Pods> history_;
  sandbox::PodMirror::Subscription subscription_;
};

}  // namespace plumb::e2e
