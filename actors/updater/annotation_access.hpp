#pragma once

#include <mutex>
#include <optional>
#include <unordered_map>

#include "kube/base/name.hpp"
#include "kube/client/clock.hpp"

namespace plumb::actors {

/// Whether RBAC lets Plumb annotate the pods of a namespace. The answer is kept for a minute, so
/// that most resizes need no request for it. Thread-safe.
class AnnotationAccess {
 public:
  explicit AnnotationAccess(const kube::Clock& clock) : clock_(clock) {}

  std::optional<bool> find(const Name& ns) {
    const std::scoped_lock lock{mutex_};
    if (const auto now = clock_.uptime(); now >= expires_) {
      answers_.clear();
      expires_ = now + 1min;
    }
    const auto found = answers_.find(ns);
    return found == answers_.end() ? std::nullopt : std::optional{found->second};
  }

  void set(const Name& ns, bool is_allowed) {
    const std::scoped_lock lock{mutex_};
    answers_[ns] = is_allowed;
  }

 private:
  const kube::Clock& clock_;
  std::mutex mutex_;
  std::unordered_map<Name, bool> answers_;
  Uptime expires_;
};

}  // namespace plumb::actors
