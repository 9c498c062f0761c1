#pragma once

#include <set>

#include "tests/actors/model/api_server.hpp"
#include "tests/actors/model/nodes.hpp"

namespace plumb::model {

/// The truth about a pod, which its stored object follows.
struct Pod {
  Workload* workload = nullptr;
  std::string name;
  /// The name of its direct owner.
  std::string owner;
  int replica = 0;
  Template made_from;
  /// In its spec.
  Size requests;
  Size limits;
  Time created;
  /// Set with `is_deleting`.
  Time deleted;
  /// When it last became Ready, or ceased to be. At first, when it was created.
  Time readiness_changed;
  /// When it last ceased to be Ready after two minutes or more. At first, when it was created.
  Time trouble_began;
  /// Its latest OOM kill.
  std::optional<Time> killed;
  bool is_ready = false;
  bool is_resizing = false;
  bool is_deleting = false;
  bool is_unschedulable = false;
  /// Whether it has its size from an eviction or a resize.
  bool was_disrupted = false;
  /// Changes whenever what its kubelet had planned for it is void.
  int run = 0;
  int restarts = 0;

  bool is_available() const { return is_ready && !is_resizing && !is_deleting; }
  /// It is Ready, and nothing is about to stop it.
  bool serves() const {
    return is_ready && !is_deleting && !(is_resizing && workload->restarts_on_resize);
  }
  /// As its owner counts, from a time that is cut to a second.
  Time available_from() const {
    return std::chrono::floor<std::chrono::seconds>(readiness_changed) + workload->min_ready;
  }
};

/// Stands for the scheduler, the kubelets and metrics-server.
class Pods {
 public:
  Pods(Timeline& time, Store& store, ApiServer& server, const Nodes& nodes);

  /// Sends it through admission. Without a name it gets one after its owner's.
  void create(Pod pod, const kube::Kind& owner_kind, const Document& labels = Document::object());
  /// As its owner or a user deletes it: it is gone a little later.
  void terminate(const std::string& name);
  void erase(const std::string& name);
  void erase_all_of(const std::string& owner);

  /// The container is killed for its memory and starts again at once. It is not Ready for `down`.
  void oom_kill(const std::string& name, Duration down = 0s);
  /// The same, but it ends with an error.
  void crash(const std::string& name, Duration down);
  /// A pod that is Ready fails its readiness probe for that long.
  void fail_probe(const std::string& name, Duration span);

  const std::map<std::string, Pod>& all() const { return pods_; }
  /// Those that are being deleted too.
  std::vector<const Pod*> of(const Workload& workload) const;
  /// Whether one of its pods is still in admission.
  bool awaits_admission(const Workload& workload) const { return admitting_.contains(&workload); }

  /// Called when an admission has ended, whether or not it left a pod.
  std::function<void(const Workload&)> on_admitted;

 private:
  /// Does nothing if the pod is gone by then, or in another run.
  void plan(const Pod& pod, Duration wait, const std::function<void(Pod&)>& step);
  void store_new(Pod pod, Document admitted);
  void schedule_waiting_pods();
  void start(Pod& pod);
  void become_ready_after(Pod& pod, Duration wait);
  void set_readiness(Pod& pod, bool is_ready, Document& status);
  void restart(Pod& pod, std::string_view reason, Duration down);
  void on_pod_changed(const Revision& revision);
  void apply_resize(Pod& pod);
  void edit(const Pod& pod, const std::function<void(Document&)>& change);
  std::string list_usage() const;

  Timeline& time_;
  Store& store_;
  ApiServer& server_;
  const Nodes& nodes_;
  std::map<std::string, Pod> pods_;
  std::multiset<const Workload*> admitting_;
  /// The owners and replicas of evicted pods that have yet to be made again.
  std::set<std::pair<std::string, int>> evicted_;
  int last_number_ = 0;
};

}  // namespace plumb::model
