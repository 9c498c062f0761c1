#include "kube/api/metadata.hpp"

#include <algorithm>

#include "kube/api/kinds.hpp"

namespace plumb::kube {

ObjectRef ObjectRef::from(std::string_view api_version, std::string_view kind,
                          std::string_view name) {
  const auto slash = api_version.find('/');
  auto group = slash == std::string_view::npos ? "" : api_version.substr(0, slash);
  // A custom kind's group has a dot, and Kubernetes keeps k8s.io for itself.
  if (group.find('.') == std::string_view::npos || group.ends_with(".k8s.io")) {
    for (const auto* builtin : kinds::workloads) {
      if (builtin->name == kind) group = builtin->group;
    }
  }
  return {Name{group}, Name{kind}, Name{name}};
}

StringMap::StringMap(std::vector<Entry> entries) {
  std::ranges::sort(entries);
  entries.shrink_to_fit();
  entries_ = std::move(entries);
}

StringMap::StringMap(std::initializer_list<std::pair<std::string_view, std::string_view>> entries)
    : StringMap(std::vector<Entry>(entries.begin(), entries.end())) {}

std::optional<std::string_view> StringMap::find(std::string_view key) const {
  for (const auto& [name, value] : entries_) {
    if (name == key) return value.view();
  }
  return std::nullopt;
}

}  // namespace plumb::kube
