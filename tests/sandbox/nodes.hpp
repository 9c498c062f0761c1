#pragma once

#include <map>
#include <optional>
#include <string_view>

#include "tests/sandbox/node_kind.hpp"
#include "tests/sandbox/pod.hpp"

namespace plumb::sandbox {

/// What the kernel enforces, whatever the pod's status says.
struct Cgroup {
  /// From `cpu.max` and `memory.max`, which is rounded down to a page. Nothing for `max`.
  PerResource<std::optional<Amount>> limits;

  bool operator==(const Cgroup&) const = default;
};

/// What the containers of one pod were seen to use.
struct UsageReading {
  Time at;
  Duration window{};
  std::map<Name, kube::ResourceList> containers;
};

/// Where the sandbox's pods run. Safe between threads.
class Nodes {
 public:
  Nodes() = default;
  Nodes(const Nodes&) = delete;
  Nodes& operator=(const Nodes&) = delete;
  virtual ~Nodes() = default;

  /// From now on every container of the pods labelled `app=APP`, present and future, uses this
  /// whatever its annotations say. Unlike a change to the template it starts no rollout.
  virtual void set_usage(const kube::ObjectKey& app, std::string_view usage) = 0;

  /// Nothing until the pod has been measured.
  virtual std::optional<UsageReading> read_usage(const PodPtr& pod) const = 0;

  /// Of a running container, or of the pod itself if `container` is empty. Nothing if there is no
  /// such cgroup now.
  virtual std::optional<Cgroup> cgroup(const Pod& pod, const Name& container) const = 0;

  /// Throws, with its last words, if a program that runs the pods has ended.
  virtual void expect_running() const {}
};

}  // namespace plumb::sandbox
