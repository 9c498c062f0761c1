#pragma once

#include <optional>
#include <string>
#include <vector>

#include "kube/api/vpa.hpp"

namespace plumb::kube {

/// A VPA as it was submitted, before the schema or the webhook has checked it. Unlike `Vpa` it
/// keeps unknown values and resources, and distinguishes absent fields from empty ones.
struct VpaDraft {
  struct NamedQuantity {
    std::string resource;
    Quantity value;
  };

  struct Cpu {
    std::string type;
    std::optional<std::int64_t> factor;
    std::optional<Quantity> quantity;
    std::optional<std::chrono::seconds> duration;
  };

  struct Boost {
    std::optional<Cpu> cpu;
  };

  struct Policy {
    std::string container;
    std::optional<std::string> mode;
    std::vector<NamedQuantity> min_allowed;
    std::vector<NamedQuantity> max_allowed;
    std::vector<std::string> controlled_resources;
    std::string controlled_values;
    HistoryOverrides overrides;
    std::optional<Boost> boost;
  };

  bool has_spec = false;
  bool has_update_policy = false;
  std::optional<std::string> mode;
  std::optional<std::int64_t> min_replicas;
  std::optional<std::chrono::seconds> evict_after_oom;
  /// The resources of all eviction requirements.
  std::vector<std::string> eviction_resources;
  std::vector<Policy> policies;
  std::optional<Boost> boost;
  std::size_t recommenders = 0;
  /// As in `Vpa`.
  StringMap annotations;
};

/// Throws `DecodeError` for a value of the wrong type.
VpaDraft decode_vpa_draft(const Json& object);

}  // namespace plumb::kube
