#pragma once

#include <string>

#include "kube/api/name.hpp"

namespace plumb::kube {

/// A VPA with no update mode. Created as a dry run, it shows whether the API server reaches a
/// webhook in that namespace: only a webhook gives it one.
std::string encode_probe(const Name& ns);

bool probe_was_mutated(std::string_view created);

}  // namespace plumb::kube
