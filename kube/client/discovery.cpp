#include "kube/client/discovery.hpp"

#include "kube/base/json.hpp"
#include "kube/base/url.hpp"

namespace plumb::kube {

std::string group_path(const Name& group) {
  return group.empty() ? "/api" : "/apis/" + url_escape(group.view());
}

Result<std::vector<std::string>> parse_group_versions(std::string_view body) {
  return decode(body, [](const Json& group) {
    const bool is_core = group["kind"].text() == "APIVersions";
    const auto preferred = group["preferredVersion"]["version"].text();
    std::vector<std::string> versions;
    for (const auto entry : group["versions"].items()) {
      const auto version = is_core ? entry.text() : entry["version"].text();
      versions.emplace(version == preferred ? versions.begin() : versions.end(), version);
    }
    return versions;
  });
}

std::string group_version_path(const Name& group, std::string_view version) {
  return fmt::format("{}/{}", group_path(group), url_escape(version));
}

Result<std::optional<ServedKind>> parse_served_kind(std::string_view body, std::string_view version,
                                                    const Name& kind) {
  return decode(body, [&](const Json& list) {
    std::optional<ServedKind> served;
    for (const auto resource : list["resources"].items()) {
      const auto plural = resource["name"].text();
      const bool is_subresource = plural.find('/') != std::string_view::npos;
      if (!served && kind == resource["kind"].text() && !is_subresource)
        served = {std::string{version}, std::string{plural}};
    }
    for (const auto resource : list["resources"].items()) {
      if (served && resource["name"].text() == served->plural + "/scale") served->has_scale = true;
    }
    return served;
  });
}

std::string custom_object_path(const Name& ns, const ObjectRef& ref, const ServedKind& served,
                               std::string_view subresource) {
  const auto group = url_escape(ref.group.view());
  const auto version = url_escape(served.version);
  return Kind{group, version, served.plural, ref.kind.view()}.path({ns, ref.name}, subresource);
}

Result<Scale> parse_scale(std::string_view body) { return decode(body, decode_scale); }

}  // namespace plumb::kube
