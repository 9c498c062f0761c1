#include "kube/api/previous_size.hpp"

#include <algorithm>

#include "kube/api/encode.hpp"
#include "kube/base/json.hpp"

namespace plumb::kube {

std::string encode_previous_size(const PreviousSize& size) {
  nlohmann::json json{{"version", 1}, {"failures", size.failures}};
  for (const auto& [container, requests] : size.requests) {
    auto& entry = json["requests"][container.str()] = nlohmann::json::object();
    for (const auto resource : all_resources) {
      if (requests[resource]) entry[std::string{name_of(resource)}] = requests[resource]->str();
    }
  }
  return to_text(json);
}

std::optional<PreviousSize> decode_previous_size(std::string_view text) {
  const auto decoder = [](const Json& json) {
    if (json["version"].integer() != 1) json.reject("unknown version");
    const auto failures = std::clamp<std::int64_t>(json["failures"].integer().value_or(0), 0, 1000);
    PreviousSize size{.failures = static_cast<int>(failures)};
    for (const auto container : json["requests"].fields())
      size.requests[Name{container.key()}] = container.resource_list();
    return std::optional{size};
  };
  return decode(text.substr(std::min(text.find('{'), text.size())), decoder).value_or(std::nullopt);
}

}  // namespace plumb::kube
