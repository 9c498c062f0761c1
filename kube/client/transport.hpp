#pragma once

#include <functional>

#include "kube/client/request.hpp"

namespace plumb::kube {

/// Carries requests to one server. It does not queue them, and repeats a write only if the server
/// has said that it did not act on it. Thread-safe.
class Transport {
 public:
  using Completion = std::function<void(Response)>;

  virtual ~Transport() = default;

  /// Returns at once. `done` is called exactly once, on the transport's thread, and must be brief.
  virtual void send(Request request, Completion done) = 0;

  /// Call after closing a fence early: the requests behind it end now, as `Failure::fenced`.
  virtual void check_fences() = 0;
};

}  // namespace plumb::kube
