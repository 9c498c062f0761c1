#include "cli/common/resource_output.hpp"

#include <nlohmann/json.hpp>

#include "kube/base/readable.hpp"

namespace plumb::cli {

std::string figure(const kube::ResourceList& list, Resource resource) {
  return list[resource] ? kube::readable(resource, *list[resource]) : "none";
}

Span change_of(const kube::ResourceList& from, const kube::ResourceList& to, Resource resource) {
  if (from[resource] == to[resource]) return figure(from, resource);
  return {fmt::format("{} → {}", figure(from, resource), figure(to, resource)), Style::accent};
}

nlohmann::ordered_json quantities_in(const kube::ResourceList& list) {
  auto object = nlohmann::ordered_json::object();
  for (const auto resource : all_resources) {
    if (list[resource]) object[name_of(resource)] = list[resource]->str();
  }
  return object;
}

nlohmann::ordered_json json_of(const kube::Requirements& resources) {
  return {{"requests", quantities_in(resources.requests)},
          {"limits", quantities_in(resources.limits)}};
}

nlohmann::ordered_json text_or_null(std::string_view text) {
  return text.empty() ? nlohmann::ordered_json() : nlohmann::ordered_json(text);
}

}  // namespace plumb::cli
