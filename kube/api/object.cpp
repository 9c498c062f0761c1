#include "kube/api/object.hpp"

#include "kube/api/pause.hpp"
#include "kube/base/json.hpp"

namespace plumb::kube {
namespace {

template <class T>
Object share(T value) {
  return std::make_shared<const T>(std::move(value));
}

Namespace decode_namespace(const Json& object) {
  const auto metadata = object["metadata"];
  const auto annotations = metadata["annotations"].string_map({paused_annotation});
  return {decode_metadata(metadata), means_paused(annotations.find(paused_annotation))};
}

}  // namespace

const Metadata& metadata_of(const Object& object) {
  return std::visit([](const auto& pointer) -> const Metadata& { return pointer->meta; }, object);
}

Object decode_object(const Kind& kind, const Json& json) {
  if (&kind == &kinds::pod) return share(decode_pod(json));
  if (&kind == &kinds::vpa) return share(decode_vpa(json));
  if (&kind == &kinds::checkpoint) return share(decode_checkpoint(json));
  if (&kind == &kinds::limit_range) return share(decode_limit_range(json));
  if (&kind == &kinds::lease) return share(decode_lease(json));
  if (&kind == &kinds::event) return share(decode_pressure_eviction(json));
  if (&kind == &kinds::quota) return share(decode_quota(json));
  if (&kind == &kinds::node) return share(decode_node(json));
  if (&kind == &kinds::name_space) return share(decode_namespace(json));
  if (&kind == &kinds::hpa) return share(decode_hpa(json));
  if (&kind == &kinds::disruption_budget) return share(decode_disruption_budget(json));
  if (&kind == &kinds::config_map) return share(ConfigMap{decode_metadata(json["metadata"])});
  return share(decode_workload(kind, json));
}

Object placeholder(const Kind& kind, const ObjectKey& key) {
  return std::visit(
      [&](const auto& empty) {
        auto object = *empty;
        object.meta.key = key;
        return share(std::move(object));
      },
      decode_object(kind, Json{}));
}

Result<Object> parse_object(const Kind& kind, std::string_view text) {
  return decode(
      text, [&](const Json& json) { return decode_object(kind, json); }, TooDeep::read_as_null);
}

}  // namespace plumb::kube
