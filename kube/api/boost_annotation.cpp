#include "kube/api/boost_annotation.hpp"

#include <fmt/compile.h>

#include "kube/base/json.hpp"

namespace plumb::kube {
namespace {

std::string boost_key(const Name& container) {
  return fmt::format("{}{}", boost_annotation_prefix, container);
}

std::string saved_fields(const ResourceList& list) {
  std::string fields;
  for (const auto resource : all_resources) {
    if (!list[resource]) continue;
    if (!fields.empty()) fields += ',';
    fields += fmt::format(FMT_COMPILE(R"("{}":"{}")"), name_of(resource), list[resource]->str());
  }
  return fields;
}

}  // namespace

std::string encode_requirements(const Requirements& resources) {
  return fmt::format(FMT_COMPILE(R"({{"requests":{{{}}},"limits":{{{}}}}})"),
                     saved_fields(resources.requests), saved_fields(resources.limits));
}

Annotation boost_annotation(const Name& container, const Requirements& saved) {
  return {boost_key(container), encode_requirements(saved)};
}

bool is_boosted(const Pod& pod, const Name& container) {
  return std::ranges::any_of(pod.annotations, [&](const StringMap::Entry& annotation) {
    Scanner key{annotation.first.view()};
    return key.skip(boost_annotation_prefix) && container == key.rest();
  });
}

std::optional<Requirements> saved_resources(const Pod& pod, const Name& container) {
  const auto text = pod.annotations.find(boost_key(container));
  if (!text) return std::nullopt;
  const auto saved = decode(*text, [](const Json& json) { return json.requirements(); });
  return saved ? std::optional{*saved} : std::nullopt;
}

}  // namespace plumb::kube
