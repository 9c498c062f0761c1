#include "kube/api/json.hpp"
#include "kube/api/kinds.hpp"
#include "kube/api/review.hpp"

namespace plumb::kube {
namespace {

using Subject = decltype(Review::subject);

bool concerns(const Json& request, const Kind& kind) {
  const auto resource = request["resource"];
  return resource["group"].text() == kind.group && resource["resource"].text() == kind.plural;
}

Json reviewed_object(const Json& request, ObjectKey& key) {
  const auto object = request["object"];
  if (!object) request.reject("has no object");
  const auto metadata = object["metadata"];
  if (const auto ns = metadata["namespace"].name(); !ns.empty()) key.ns = ns;
  if (const auto name = metadata["name"].name(); !name.empty()) key.name = name;
  return object;
}

Subject reviewed_pod(const Json& request, ObjectKey& key) try {
  if (const auto version = request["resource"]["version"]; version.text() != kinds::pod.version) {
    request.reject(fmt::format("pods of version {:?} are not known", version.text()));
  }
  auto pod = decode_pod(reviewed_object(request, key));
  pod.meta.key = key;
  // The webhook sees all of these, whatever an earlier call has noted.
  if (std::ranges::any_of(pod.containers, &Container::is_injected)) {
    for (auto& container : pod.containers.edit()) container.is_injected = false;
  }
  return pod;
} catch (const DecodeError& error) {
  return UndecodableObject{UndecodableObject::Type::pod, {error.what()}};
}

Subject reviewed_vpa(const Json& request, ObjectKey& key) try {
  VpaChange change{decode_vpa_draft(reviewed_object(request, key))};
  if (request["operation"].text() == "UPDATE") change.old = decode_vpa_draft(request["oldObject"]);
  return change;
} catch (const DecodeError& error) {
  return UndecodableObject{UndecodableObject::Type::vpa, {error.what()}};
}

Review decode_review_request(const Json& root) {
  const auto request = root["request"];
  if (!request) root.reject("the AdmissionReview has no request");
  if (!request["requestKind"]) request.reject("has no requestKind");
  Review review{.uid = request["uid"].str(),
                .key = {request["namespace"].name(), request["name"].name()},
                .dry_run = request["dryRun"].flag()};
  const auto operation = request["operation"].text();
  if (operation == "DELETE" || operation == "CONNECT") return review;
  if (concerns(request, kinds::vpa)) {
    review.subject = reviewed_vpa(request, review.key);
  } else if (concerns(request, kinds::pod) && operation != "UPDATE" &&
             request["subResource"].text().empty()) {
    // A patch to the resources of an existing pod would get its whole update refused.
    review.subject = reviewed_pod(request, review.key);
  }
  return review;
}

}  // namespace

Result<Review> decode_review(std::string_view body) { return decode(body, decode_review_request); }

}  // namespace plumb::kube
