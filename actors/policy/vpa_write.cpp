#include "actors/policy/vpa_write.hpp"

#include "kube/api/deletion.hpp"
#include "kube/base/json.hpp"
#include "kube/base/url.hpp"

namespace plumb::actors {

std::string_view VpaWrite::verb() const {
  if (!wanted) return "delete";
  return stored ? "patch" : "create";
}

Name VpaWrite::policy() const {
  if (wanted) return wanted->policy->name();
  return Name{stored->annotations.find(kube::policy_key).value_or(stored->policy_label.view())};
}

kube::Request VpaWrite::request() const {
  const auto& kind = kube::kinds::vpa;
  if (!wanted) return {kube::Method::remove, kind.path(key()), encode_deletion(stored->meta)};
  if (!stored) return {kube::Method::post, kind.path(key().ns), encode_policy_vpa(*wanted)};
  return {kube::Method::patch, kind.path(key()), encode_policy_vpa_patch(*wanted, *stored),
          kube::media::merge_patch};
}

bool VpaWrite::wants_same_as(const VpaWrite& other) const {
  if (wanted.has_value() != other.wanted.has_value()) return false;
  return !wanted || (wanted->workload->meta.uid == other.wanted->workload->meta.uid &&
                     wanted->annotations == other.wanted->annotations &&
                     wanted->vpa_template().json == other.wanted->vpa_template().json);
}

kube::Request request_for(const sizing::Premise& premise) {
  kube::Request request{.path = premise.kind->path(premise.key.ns)};
  if (!premise.key.name.empty())
    kube::add_query_parameter(request.path, "fieldSelector",
                              "metadata.name=" + premise.key.name.str());
  return request;
}

bool confirms(std::string_view list, const sizing::Premise& premise) {
  const auto fingerprint = [&](const kube::Json& json) {
    if (!json["metadata"]) json.reject("not a list");
    std::uint64_t sum = 0;
    for (const auto item : json["items"].items())
      sum += sizing::fingerprint_of(kube::decode_object(*premise.kind, item));
    return sum;
  };
  return kube::decode(list, fingerprint, kube::TooDeep::read_as_null) == premise.fingerprint;
}

}  // namespace plumb::actors
