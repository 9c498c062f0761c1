#pragma once

#include <string>

#include "kube/base/resources.hpp"
#include "kube/base/time.hpp"

// Rounded for reading. Output for programs keeps the exact values.
namespace plumb::cli {

/// `587m`, `1.25` cores; `250Mi`, `1.2Gi`.
std::string human(Resource resource, Amount amount);

/// `45s`, `12m`, `3h20m`, `8d`. A negative span is `0s`.
std::string human(Duration span);

/// `1 pod`, `3 pods`
std::string counted(std::size_t count, std::string_view noun);

}  // namespace plumb::cli
