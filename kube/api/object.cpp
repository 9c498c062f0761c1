#include "kube/api/object.hpp"

#include "kube/api/policy_vpa.hpp"
#include "kube/base/json.hpp"

namespace plumb::kube {
namespace {

template <class T>
Object share(T value) {
  return std::make_shared<const T>(std::move(value));
}

Object decode_with(DecoderList<>, const Kind& kind, const Json& json) {
  if (std::ranges::count(kinds::workloads, &kind) == 0)
    throw std::logic_error{fmt::format("kube::Decoders has no entry for {}", kind.name)};
  return share(decode_workload(kind, json));
}

template <const Kind& Of, auto Decode, class... Rest>
Object decode_with(DecoderList<Decoder<Of, Decode>, Rest...>, const Kind& kind, const Json& json) {
  return &kind == &Of ? share(Decode(json)) : decode_with(DecoderList<Rest...>{}, kind, json);
}

}  // namespace

ConfigMap decode_config_map(const Json& object) { return {decode_metadata(object["metadata"])}; }

Namespace decode_namespace(const Json& object) {
  const auto metadata = object["metadata"];
  const auto annotations = metadata["annotations"].string_map({annotation_prefix});
  const auto pause = [&](Pause::Cause cause) {
    const auto found = decode_pause(annotations, cause);
    return found ? std::make_shared<const Pause>(*found) : nullptr;
  };
  const bool is_system = metadata["name"].text() == system_namespace;
  return {decode_metadata(metadata), pause(Pause::Cause::name_space),
          is_system ? pause(Pause::Cause::cluster) : nullptr, decode_opt_out(metadata),
          metadata["labels"].string_map()};
}

const Metadata& metadata_of(const Object& object) {
  return std::visit([](const auto& pointer) -> const Metadata& { return pointer->meta; }, object);
}

Object decode_object(const Kind& kind, const Json& json) {
  return decode_with(Decoders{}, &kind == &kinds::system_namespace ? kinds::name_space : kind,
                     json);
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
