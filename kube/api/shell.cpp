#include "kube/api/shell.hpp"

#include "kube/api/encode.hpp"
#include "kube/api/json.hpp"

namespace plumb::kube {

Result<Shell> parse_shell(std::string_view object) {
  return decode(object, [](const Json& json) {
    const auto metadata = json["metadata"];
    return Shell{metadata["resourceVersion"].str(), metadata["labels"].string_map(),
                 metadata["annotations"].string_map()};
  });
}

std::string encode_shell(const Kind& kind, const ObjectKey& key, const Shell& shell) {
  auto object = new_object(kind, key);
  auto& metadata = object["metadata"];
  for (const auto& [name, value] : shell.labels) metadata["labels"][name.str()] = value.view();
  for (const auto& [name, value] : shell.annotations)
    metadata["annotations"][name.str()] = value.view();
  return to_text(object);
}

}  // namespace plumb::kube
