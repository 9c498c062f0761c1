#pragma once

#include <map>
#include <mutex>
#include <thread>

#include "tests/sandbox/client.hpp"
#include "tests/sandbox/nodes.hpp"

namespace plumb::sandbox {

/// Follows a kubelet's `/metrics/resource`, and makes of it what metrics-server would: the working
/// set, and CPU as the rate between a container's last two samples. Safe between threads.
class KubeletUsage {
 public:
  struct Sample {
    Time at;
    double started = 0;
    double cpu_seconds = 0;
    double working_set_bytes = 0;
  };
  template <class T>
  using ByContainer = std::map<kube::ObjectKey, std::map<Name, T>>;

  explicit KubeletUsage(kube::Endpoint kubelet);

  /// Nothing until each of the pod's running containers has two samples.
  std::optional<UsageReading> read(const kube::ObjectKey& pod) const;

 private:
  struct Series {
    std::optional<Sample> previous;
    Sample latest;
  };

  void scrape();

  Client kubelet_;
  mutable std::mutex mutex_;
  ByContainer<Series> series_;
  std::jthread scraper_;
};

}  // namespace plumb::sandbox
