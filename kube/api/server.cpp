#include "kube/api/server.hpp"

#include "kube/base/json.hpp"
#include "kube/base/scanner.hpp"

namespace plumb::kube {
namespace {

/// Providers write `34+`. A server that emulates an older release has only that one's features.
std::optional<Release> decode_release(const Json& version) {
  const auto emulated = version["emulationMinor"].text();
  Scanner minor{emulated.empty() ? version["minor"].text() : emulated};
  const auto number = parse_integer<int>(minor.take_while(is_digit));
  return number ? std::optional{Release{*number}} : std::nullopt;
}

std::optional<bool> decode_serves_resize(const Json& list) {
  if (!list["resources"]) return std::nullopt;
  for (const auto resource : list["resources"].items()) {
    if (resource["name"].text() == "pods/resize") return true;
  }
  return false;
}

}  // namespace

std::string_view why_not_resizable(const ServerFeatures& server) {
  return server.resizes ? "Kubernetes before 1.36 cannot resize a pod that has pod-level resources"
                        : "the API server cannot resize pods in place, which needs Kubernetes 1.33";
}

ServerFeatures with_replies(ServerFeatures known, std::string_view version,
                            std::string_view core_resources) {
  if (const auto release = decode(version, decode_release).value_or(std::nullopt))
    known.release = release;
  if (const auto resizes = decode(core_resources, decode_serves_resize).value_or(std::nullopt))
    known.resizes = *resizes;
  return known;
}

}  // namespace plumb::kube
