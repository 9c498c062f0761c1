#pragma once

#include <string>

#include "kube/api/kinds.hpp"
#include "kube/base/result.hpp"

namespace plumb::kube {

/// An object's metadata. Helm and Argo CD recognize their objects by these labels and annotations.
struct PartialObject {
  ResourceVersion version;
  StringMap labels;
  StringMap annotations;
};

Result<PartialObject> parse_partial_object(std::string_view object);

/// For a server-side apply, which creates the object if it is missing and otherwise keeps its
/// content.
std::string encode_partial_object(const Kind& kind, const ObjectKey& key,
                                  const PartialObject& shell);

}  // namespace plumb::kube
