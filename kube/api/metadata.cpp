#include "kube/api/metadata.hpp"

#include "kube/api/kinds.hpp"
#include "kube/base/json.hpp"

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

Metadata decode_metadata(const Json& metadata) {
  return {.key = {metadata["namespace"].name(), metadata["name"].name()},
          .uid = metadata["uid"].name(),
          .version = metadata["resourceVersion"].str(),
          .generation = metadata["generation"].integer().value_or(0),
          .created = metadata["creationTimestamp"].time().value_or(Time{}),
          .deleting = metadata["deletionTimestamp"].exists()};
}

std::optional<ObjectRef> decode_controller(const Json& metadata) {
  for (const auto owner : metadata["ownerReferences"].items()) {
    if (!owner["controller"].flag()) continue;
    return ObjectRef::from(owner["apiVersion"].text(), owner["kind"].text(), owner["name"].text());
  }
  return std::nullopt;
}

}  // namespace plumb::kube
