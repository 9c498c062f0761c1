#include "kube/client/failure.hpp"

#include <algorithm>

#include "kube/base/json.hpp"

namespace plumb::kube {
namespace {

std::string remedy_for(const Response& response, const Kind& kind, std::string_view verbs) {
  if (response.status == 401) return "check the credentials that Plumb was given";
  if (lacks_permission(response)) {
    return fmt::format("grant Plumb's user {} on {}", verbs, kind.qualified_plural());
  }
  const bool api_is_absent = response.is_not_found() && status_of(response).name.empty();
  if (api_is_absent && (kind.group == kinds::vpa.group || &kind == &kinds::sizing_policy)) {
    return fmt::format("the CRD {} is missing; install it with kubectl apply -f deploy/crds",
                       kind.qualified_plural());
  }
  if (kind.group.ends_with("metrics.k8s.io") && (api_is_absent || response.status == 503)) {
    const auto* const server =
        &kind == &kinds::pod_metrics ? "metrics-server" : "a metrics adapter";
    return api_is_absent ? fmt::format("the API {} is missing; install {}", kind.group, server)
                         : fmt::format("{} is not answering; see kubectl get apiservice {}.{}",
                                       server, kind.version, kind.group);
  }
  return "";
}

}  // namespace

const ApiStatus::Cause* ApiStatus::cause(std::string_view reason) const {
  const auto found = std::ranges::find(causes, reason, &Cause::reason);
  return found == causes.end() ? nullptr : &*found;
}

ApiStatus status_of(const Response& response) {
  constexpr std::size_t longest_message = 1000;
  auto status = decode(response.body, [](const Json& json) {
                  ApiStatus read{json["message"].str(), json["details"]["name"].str()};
                  for (const auto cause : json["details"]["causes"].items()) {
                    read.causes.push_back({cause["reason"].str(), cause["message"].str()});
                  }
                  return read;
                }).value_or(ApiStatus{});
  if (status.message.empty()) status.message = trim(response.body);
  status.message.resize(std::min(status.message.size(), longest_message));
  std::ranges::replace_if(status.message, [](char c) { return c == '\n' || c == '\r'; }, ' ');
  return status;
}

/// The API server gives these no code or reason of their own.
bool Response::is_not_checked_yet() const {
  constexpr std::array<std::string_view, 4> wordings{
      "not yet ready to handle request", "status unknown for quota", "unable to get previous usage",
      "there was an error enforcing limit ranges"};
  return status == 403 && std::ranges::any_of(wordings, [this](std::string_view words) {
           return body.find(words) != std::string::npos;
         });
}

bool lacks_permission(const Response& response) {
  return response.is_forbidden() &&
         status_of(response).message.find("\" cannot ") != std::string::npos;
}

bool is_overload(const Response& response) {
  if (response.status != 429) return false;
  const auto status = status_of(response);
  return !status.cause("DisruptionBudget") && !status.message.starts_with("admission webhook");
}

std::string describe(const Response& response) {
  if (response.failure != Failure::none) return response.body;
  return fmt::format("HTTP {}: {}", response.status, status_of(response).message);
}

std::string describe(const Response& response, const Kind& kind, std::string_view verbs) {
  const auto remedy = remedy_for(response, kind, verbs);
  return remedy.empty() ? describe(response) : fmt::format("{}; {}", describe(response), remedy);
}

}  // namespace plumb::kube
