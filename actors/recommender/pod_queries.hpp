#pragma once

#include <deque>
#include <map>
#include <set>

#include "sizing/inventory/vpa_view.hpp"

namespace plumb::actors {

/// The order in which pods are asked for one by one. Namespaces take turns, and none gets more than
/// half of the requests in flight, so that one whose queries hang leaves room for the others.
class PodQueries {
 public:
  struct Query {
    kube::ObjectKey pod;
    /// The selector of the pod's workload.
    Name selector;
  };

  /// Begins a read of the running pods. Those that the last read did not get to come first.
  void begin(const std::vector<sizing::VpaViewPtr>& vpas);

  /// Each must be followed by `finish`.
  std::optional<Query> next();
  void finish(const Query& query);

  bool has_in_flight() const { return in_flight_ > 0; }
  std::size_t unasked() const;

 private:
  static constexpr std::size_t most_in_flight = 16;

  /// By namespace.
  std::map<Name, std::deque<Query>> unasked_;
  /// Each entry allows one request in that namespace.
  std::deque<Name> turns_;
  std::size_t in_flight_ = 0;
};

}  // namespace plumb::actors
