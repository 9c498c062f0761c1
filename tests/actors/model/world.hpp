#pragma once

#include "tests/actors/model/process.hpp"
#include "tests/actors/model/referee.hpp"

namespace plumb::model {

/// A cluster, and the replicas that run in it. The same seed gives the same run.
///
/// With `PLUMB_TRACE` set, it prints the audit trail between the replicas' logs.
class World {
 public:
  using Filter = std::function<bool(const Audited&)>;

  explicit World(std::uint64_t seed = 1);

  /// Starts one more replica with the present `settings`.
  Process& start(const Machine& machine = {});

  /// As `--storage=prometheus`.
  void read_history_from(const kube::PrometheusSettings& prometheus) {
    settings.recommender->prometheus = prometheus;
    settings.recommender->rules.saves_history = false;
  }

  void run_for(Duration span);
  /// Whether it came true within that time.
  [[nodiscard]] bool run_until(const std::function<bool()>& condition, Duration limit);

  /// The live replica that the Lease names, if it knows that it leads.
  Process* leader();

  /// The calls in the audit trail that pass the filter.
  std::vector<Audited> calls(const Filter& filter) const;

  Size target(const std::string& vpa = "web") const { return target_of(store, vpa); }
  Saved saved(const std::string& checkpoint = "web-app") const {
    return saved_in(store.find(address_of(kube::kinds::checkpoint, checkpoint)));
  }

  /// What the referee has seen, replicas that have failed, and requests that RBAC would refuse.
  std::vector<std::string> violations() const;

  void trace(std::string_view what) const;

  /// Those of `plumb run`, but with no limit on the rate of evictions, and no wait before a
  /// decrease.
  Settings settings;
  Timeline time;
  Store store{time};
  ApiServer server{time, store};
  /// It listens first, and so sees a pod as it was before a write.
  Referee referee;
  Workloads workloads{time, store, server};
  std::deque<Process> processes;

 private:
  void review(const std::string& review, const ApiServer::OnVerdict& answer);

  bool is_tracing_;
};

}  // namespace plumb::model
