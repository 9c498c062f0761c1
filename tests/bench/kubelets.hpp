#pragma once

#include <condition_variable>
#include <deque>
#include <map>
#include <thread>

#include "kube/base/json.hpp"
#include "tests/bench/fleet.hpp"

namespace plumb::bench {

/// Reports each resize as applied, a second after it was made. It keeps no pods, unlike the
/// sandbox's simulated nodes, so it is cheap enough for any fleet.
class Kubelets {
 public:
  explicit Kubelets(const sandbox::Client& admin);

  /// The pods that have been resized at least once.
  std::int64_t resized_pods() const;
  /// The most resizes that one node has had at once.
  std::int64_t most_on_one_node() const;

 private:
  struct Resize {
    Time due;
    Name node;
    kube::Request report;
  };

  void watch(const std::string& version, const std::stop_token& stop);
  void take_pod(const kube::Json& object);
  void apply_resizes(const std::stop_token& stop);

  const sandbox::Client& admin_;
  mutable std::mutex mutex_;
  std::condition_variable_any has_resize_;
  std::deque<Resize> resizes_;
  /// Of each pod's last resize.
  std::map<kube::ObjectKey, std::int64_t> generations_;
  std::map<Name, std::int64_t> on_node_;
  std::int64_t most_on_one_node_ = 0;
  std::jthread applier_;
  std::jthread watcher_;
};

}  // namespace plumb::bench
