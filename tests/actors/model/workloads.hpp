#pragma once

#include "kube/api/resources.hpp"
#include "tests/actors/model/api_server.hpp"

namespace plumb::model {

/// Millicores and bytes.
using Size = PerResource<Amount>;

constexpr Amount mebibytes(std::int64_t count) { return {count << 20}; }

/// A Deployment or a CronJob with one container, `app`, and a VPA of the same name.
struct Workload {
  /// What a replica uses at a time since the origin.
  using Usage = std::function<Size(int replica, Duration elapsed)>;

  static Usage steady(Size size) {
    return [size](int, Duration) { return size; };
  }

  std::string name = "web";
  int replicas = 2;
  std::string mode = "Off";
  Size requests{{100}, mebibytes(100)};
  Usage usage = steady({{500}, mebibytes(600)});
  /// How long a pod takes to become Ready, and a resize to come into force.
  Duration start_time = 5s;
  /// As if a later webhook set the requests back.
  bool resets_requests = false;
  bool is_cron_job = false;
  /// A pod that requests more CPU finds no node.
  std::optional<Amount> most_cpu_scheduled;
  /// Names must differ even across namespaces. A CronJob is always in the default one.
  std::string ns = "shop";
};

/// Stands for the controllers, the scheduler, the kubelets and metrics-server.
class Workloads {
 public:
  struct Pod {
    Workload* workload = nullptr;
    std::string owner;
    int replica = 0;
    /// In its spec.
    Size requests;
    bool is_ready = false;
    bool is_resizing = false;
    bool is_deleting = false;
    bool is_unschedulable = false;
    /// Whether it has its size from an eviction or a resize.
    bool was_disrupted = false;

    bool is_available() const { return is_ready && !is_resizing && !is_deleting; }
  };

  Workloads(Timeline& time, Store& store, ApiServer& server);

  /// The result may be edited, to change how the workload behaves from then on.
  Workload& deploy(const Workload& workload);
  void create_vpa(const Workload& workload);
  void create_deployment(const Workload& workload);

  /// Replaces the ReplicaSet and all its pods.
  void roll_out(Workload& workload);
  /// Deletes the Deployment, its ReplicaSet and its pods.
  void tear_down(const Workload& workload);
  void run_job(Workload& cron_job, Duration lasting);

  /// The container is killed for its memory, and starts again at once.
  void oom_kill(const std::string& pod);

  const std::map<std::string, Pod>& pods() const { return pods_; }
  std::vector<std::string> pods_of(const Workload& workload) const;
  int available(const Workload& workload) const;
  /// Whether all its replicas are available at that size.
  bool runs_at(const Workload& workload, const Size& size) const;

 private:
  void create_pod(const Pod& pod);
  void start_pod(const std::string& name);
  void make_ready(const std::string& name);
  void delete_pod(const std::string& name);
  void delete_owner(const Address& owner);
  void on_pod_changed(const Revision& revision);
  void edit_status(const std::string& pod, const std::function<void(Document& status)>& edit);
  std::string list_usage() const;

  Timeline& time_;
  Store& store_;
  ApiServer& server_;
  std::deque<Workload> workloads_;
  std::map<std::string, Pod> pods_;
  /// By Deployment.
  std::map<std::string, std::string> replica_sets_;
  int last_suffix_ = 0;
};

}  // namespace plumb::model
