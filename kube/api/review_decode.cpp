#include "kube/api/kinds.hpp"
#include "kube/api/review.hpp"
#include "kube/base/json.hpp"

namespace plumb::kube {
namespace {

using Subject = decltype(Review::subject);

constexpr std::size_t most_values_in_review = 250'000;
constexpr std::size_t most_values_in_pod = 100'000;
constexpr std::size_t most_annotation_bytes = std::size_t{256} * 1024;
constexpr std::size_t most_policies = 1024;
/// No valid name or UID is longer. Answers and logs repeat them.
constexpr std::size_t longest_word = 253;

Name short_name(const Json& field) { return Name{field.text().substr(0, longest_word)}; }

bool concerns(const Json& request, const Kind& kind) {
  const auto resource = request["resource"];
  return resource["group"].text() == kind.group && resource["resource"].text() == kind.plural;
}

void check_values(std::size_t values, std::size_t most) {
  if (values > most) throw DecodeError{fmt::format("it has more than {} JSON values", most)};
}

Json reviewed_object(const Json& request, std::size_t values, ObjectKey& key) {
  check_values(values, most_values_in_review);
  const auto object = request["object"];
  if (!object) request.reject("has no object");
  const auto metadata = object["metadata"];
  if (const auto ns = short_name(metadata["namespace"]); !ns.empty()) key.ns = ns;
  if (const auto name = short_name(metadata["name"]); !name.empty()) key.name = name;
  return object;
}

UndecodableObject undecodable(UndecodableObject::Type type, std::string_view why) {
  constexpr std::size_t longest_reason = 500;
  return {type, {std::string{why.substr(0, longest_reason)}}};
}

/// The API server validates a pod only after the webhooks, so a review may hold anything.
void check_pod_limits(const Json& object, std::size_t values) {
  const auto spec = object["spec"];
  const auto containers = spec["containers"].items().size() + spec["initContainers"].items().size();
  if (containers > most_containers) {
    throw DecodeError{
        fmt::format("it has {} containers, and the limit is {}", containers, most_containers)};
  }
  check_values(values, most_values_in_pod);
  std::size_t annotation_bytes = 0;
  for (const auto one : object["metadata"]["annotations"].fields())
    annotation_bytes += one.key().size() + one.text().size();
  if (annotation_bytes > most_annotation_bytes)
    throw DecodeError{"its annotations are larger than the API server allows"};
}

Subject reviewed_pod(const Json& request, std::size_t values, Review& review) try {
  if (const auto version = request["resource"]["version"]; version.text() != kinds::pod.version) {
    request.reject(
        fmt::format("pods of version {:?} are not known", version.text().substr(0, longest_word)));
  }
  const auto object = reviewed_object(request, values, review.key);
  check_pod_limits(object, values);
  auto pod = decode_pod(object);
  pod.meta.key = review.key;
  for (auto& container : pod.containers.edit()) {
    // The webhook sees all of these, whatever an earlier call has noted.
    container.is_injected = false;
    // The API server drops a new pod's status.
    container.applied.reset();
    // The record may have been copied from another pod.
    container.original = {};
  }
  review.record =
      parse_admission_record(object["metadata"]["annotations"][admission_record_annotation].text());
  return pod;
} catch (const DecodeError& error) {
  return undecodable(UndecodableObject::Type::pod, error.what());
}

Json policies_of(const Json& vpa) { return vpa["spec"]["resourcePolicy"]["containerPolicies"]; }

Subject reviewed_vpa(const Json& request, std::size_t values, ObjectKey& key) try {
  const auto object = reviewed_object(request, values, key);
  if (const auto policies = policies_of(object); policies.items().size() > most_policies)
    policies.reject(fmt::format("must have at most {} items", most_policies));
  VpaChange change{decode_vpa_draft(object)};
  if (request["operation"].text() != "UPDATE") return change;
  // A stored VPA with too many policies must still accept an edit that removes them.
  const auto old = request["oldObject"];
  change.old = policies_of(old).items().size() > most_policies ? VpaDraft{} : decode_vpa_draft(old);
  return change;
} catch (const DecodeError& error) {
  return undecodable(UndecodableObject::Type::vpa, error.what());
}

/// Parsing takes about a hundred bytes for each value, however short, so they are counted first.
std::size_t count_json_values(std::string_view text) {
  std::size_t values = 0;
  bool in_string = false;
  for (std::size_t at = 0; at < text.size(); ++at) {
    const char c = text[at];
    if (c == '"') {
      in_string = !in_string;
    } else if (c == '\\') {
      ++at;
    } else if (!in_string && (c == ',' || c == '[' || c == '{')) {
      ++values;
    }
  }
  return values;
}

Review decode_review_request(const Json& root, std::size_t values) {
  const auto request = root["request"];
  if (!request) root.reject("the AdmissionReview has no request");
  if (!request["requestKind"]) request.reject("has no requestKind");
  if (request["uid"].text().size() > longest_word) request.reject("its uid is too long");
  Review review{.uid = request["uid"].str(),
                .key = {short_name(request["namespace"]), short_name(request["name"])},
                .dry_run = request["dryRun"].flag()};
  const auto operation = request["operation"].text();
  if (operation == "DELETE" || operation == "CONNECT") return review;
  if (concerns(request, kinds::vpa)) {
    review.subject = reviewed_vpa(request, values, review.key);
  } else if (concerns(request, kinds::pod) && operation != "UPDATE" &&
             request["subResource"].text().empty()) {
    // A patch to the resources of an existing pod would get its whole update refused.
    review.subject = reviewed_pod(request, values, review);
  }
  return review;
}

}  // namespace

Result<Review> decode_review(std::string_view body) {
  // A usual review has fewer bytes than the lowest limit on its values.
  const auto values = body.size() <= most_values_in_pod ? body.size() : count_json_values(body);
  const auto read = [values](const Json& root) { return decode_review_request(root, values); };
  if (values <= most_values_in_review) return decode(body, read);
  // The API server writes every field that the response needs before the object.
  constexpr std::size_t longest_head = std::size_t{64} * 1024;
  const auto head = body.substr(0, std::min(body.find(R"(,"object":)"), longest_head));
  auto review = decode(fmt::format("{}}}}}", head), read);
  return review ? review : fail("the review has more than {} JSON values", most_values_in_review);
}

}  // namespace plumb::kube
