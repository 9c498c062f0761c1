#include "kube/api/kinds.hpp"

#include "kube/base/url.hpp"

namespace plumb::kube {

std::string Kind::api_version() const {
  return group.empty() ? std::string{version} : fmt::format("{}/{}", group, version);
}

std::string Kind::path(const Name& ns) const {
  const std::string_view root = group.empty() ? "api" : "apis";
  if (ns.empty()) return fmt::format("/{}/{}/{}", root, api_version(), url_escape(plural));
  return fmt::format("/{}/{}/namespaces/{}/{}", root, api_version(), url_escape(ns.view()),
                     url_escape(plural));
}

std::string Kind::path(const ObjectKey& key, std::string_view subresource) const {
  return fmt::format("{}/{}{}{}", path(key.ns), url_escape(key.name.view()),
                     subresource.empty() ? "" : "/", subresource);
}

std::string Kind::qualified_plural() const {
  return group.empty() ? std::string{plural} : fmt::format("{}.{}", plural, group);
}

const Kind* builtin_kind(const ObjectRef& ref) {
  for (const auto* kind : kinds::workloads) {
    if (ref.kind == kind->name && ref.group == kind->group) return kind;
  }
  return nullptr;
}

}  // namespace plumb::kube
