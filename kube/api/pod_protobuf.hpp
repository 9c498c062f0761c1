#pragma once

// An API server encodes pods as protobuf many times faster than as JSON. These functions turn the
// few fields that Plumb reads into JSON, so that there is still only one decoder.

#include <string>
#include <string_view>

#include "kube/base/result.hpp"

namespace plumb::kube {

Result<std::string> pod_as_json(std::string_view message);

/// Of a `ListMeta`: the list without its items.
Result<std::string> empty_list_as_json(std::string_view metadata);

}  // namespace plumb::kube
