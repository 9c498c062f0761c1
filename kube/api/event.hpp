#pragma once

#include <memory>
#include <vector>

#include "kube/api/kinds.hpp"
#include "kube/base/resources.hpp"

namespace plumb::kube {

class Json;

/// A Kubernetes Event to record.
struct Event {
  const Kind* kind = nullptr;
  ObjectKey object;
  Name uid;
  /// Both must point to static strings.
  std::string_view component;
  std::string_view reason;
  std::string message;
  bool is_warning = false;
};

/// Where an event is stored. The time makes the name unique.
ObjectKey event_key(const Event& event, Time at);

std::string encode_event(const Event& event, const ObjectKey& key, Time at);

/// A merge patch that says the stored event has now happened `count` times.
std::string encode_event_repeat(std::int64_t count, Time at);

/// The kubelet's event about a pod that it evicted from a node under pressure.
struct PressureEviction {
  struct OffendingContainer {
    Name container;
    Amount memory;
  };

  Metadata meta;
  ObjectKey pod;
  Name pod_uid;
  /// The containers that used too much memory; none if another resource ran out.
  std::vector<OffendingContainer> offending_containers;
};

using PressureEvictionPtr = std::shared_ptr<const PressureEviction>;

/// Throws `DecodeError`.
PressureEviction decode_pressure_eviction(const Json& event);

}  // namespace plumb::kube
