#pragma once

#include <string_view>

/// Where things are in a container of the load program.
namespace plumb::load {

inline constexpr std::string_view program = "/load";

/// The downward API keeps the files `annotations`, `namespace` and `app` here.
inline constexpr std::string_view pod_folder = "/pod";

/// A folder of the node, under the same path. A file `NAMESPACE.APP` overrides the annotations.
inline constexpr std::string_view apps_folder = "/apps";

}  // namespace plumb::load
