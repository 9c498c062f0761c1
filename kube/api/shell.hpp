#pragma once

#include <string>

#include "kube/api/kinds.hpp"
#include "kube/api/result.hpp"

namespace plumb::kube {

/// An object without its content. Helm and Argo CD know their own by its labels and annotations.
struct Shell {
  ResourceVersion version;
  StringMap labels;
  StringMap annotations;
};

Result<Shell> parse_shell(std::string_view object);

/// For a server-side apply, which makes the object if it is missing and else leaves its content.
std::string encode_shell(const Kind& kind, const ObjectKey& key, const Shell& shell);

}  // namespace plumb::kube
