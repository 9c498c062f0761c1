#pragma once

#include "cli/common/console.hpp"
#include "kube/base/resources.hpp"

// Requests and limits, as the commands print them.
namespace plumb::cli {

/// `250Mi`, or `none`.
std::string figure(const kube::ResourceList& list, Resource resource);

/// `100m → 250m`, or one figure if they are the same.
Span change_of(const kube::ResourceList& from, const kube::ResourceList& to, Resource resource);

/// `{cpu, memory}`
nlohmann::ordered_json quantities_in(const kube::ResourceList& list);

/// `{requests, limits}`
nlohmann::ordered_json json_of(const kube::Requirements& resources);

nlohmann::ordered_json text_or_null(std::string_view text);

}  // namespace plumb::cli
