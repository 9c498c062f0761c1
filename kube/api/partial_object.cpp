#include "kube/api/partial_object.hpp"

#include "kube/api/encode.hpp"
#include "kube/base/json.hpp"

namespace plumb::kube {

Result<PartialObject> parse_partial_object(std::string_view object) {
  return decode(object, [](const Json& json) {
    const auto metadata = json["metadata"];
    return PartialObject{metadata["resourceVersion"].str(), metadata["labels"].string_map(),
                         metadata["annotations"].string_map()};
  });
}

std::string encode_partial_object(const Kind& kind, const ObjectKey& key,
                                  const PartialObject& shell) {
  auto object = new_object(kind, key);
  auto& metadata = object["metadata"];
  for (const auto& [name, value] : shell.labels) metadata["labels"][name.str()] = value.view();
  for (const auto& [name, value] : shell.annotations)
    metadata["annotations"][name.str()] = value.view();
  return to_text(object);
}

}  // namespace plumb::kube
