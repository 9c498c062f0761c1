#pragma once

#include <memory>
#include <vector>

#include "kube/api/metadata.hpp"
#include "kube/base/resources.hpp"

namespace plumb::kube {

class Json;

struct LimitRangeItem {
  enum class Type : std::uint8_t { container, pod };

  Type type = Type::container;
  ResourceList min;
  ResourceList max;
  ResourceList default_limit;
  ResourceList max_limit_request_ratio;
  ResourceList default_request;
};

struct LimitRange {
  Metadata meta;
  /// Items about storage are left out.
  std::vector<LimitRangeItem> items;
};

using LimitRangePtr = std::shared_ptr<const LimitRange>;

/// Throws `DecodeError`.
LimitRange decode_limit_range(const Json& object);

}  // namespace plumb::kube
