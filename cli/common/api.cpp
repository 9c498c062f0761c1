#include "cli/common/api.hpp"

#include <future>
#include <thread>

#include <nlohmann/json.hpp>

#include "kube/base/json.hpp"
#include "kube/base/url.hpp"
#include "kube/client/failure.hpp"
#include "kube/client/json_splitter.hpp"

namespace plumb::cli {
namespace {

class ItemSink final : public kube::BodySink {
 public:
  explicit ItemSink(kube::JsonSplitter::OnItem on_item)
      : splitter_(kube::JsonSplitter::for_array("items", 1, std::move(on_item))) {}

  Result<> consume(std::string_view chunk) override { return splitter_.feed(chunk); }

  /// Empty after the last page.
  Result<std::string> next_page() const {
    return kube::decode(splitter_.envelope(),
                        [](const kube::Json& list) { return list["metadata"]["continue"].str(); });
  }

 private:
  kube::JsonSplitter splitter_;
};

/// Empty unless the failure has nothing to do with what was asked.
std::string why_no_request_can_work(const kube::Response& response) {
  if (response.failure == kube::Failure::unsent)
    return "the API server is out of reach: " + response.body;
  if (response.status == 401)
    return "the API server does not accept your credentials; log in again";
  if (!response.is_forbidden()) return "";
  const auto refusal = kube::status_of(response).message;
  const bool is_of_identity = refusal.find("\" cannot impersonate ") != std::string::npos;
  return is_of_identity ? "you lack permission to impersonate: " + refusal : "";
}

ApiError error_of(kube::Response response, const kube::Kind& kind, Permission permission) {
  if (auto why = why_no_request_can_work(response); !why.empty())
    return {{std::move(why)}, std::move(response)};
  if (kube::lacks_permission(response))
    return ApiError::forbidden(std::move(permission), std::move(response));
  return {{fmt::format("cannot {}: {}", permission.str(),
                       kube::describe(response, kind, permission.verb))},
          std::move(response)};
}

std::string path_of_page(const Listing& listing, std::string_view page) {
  auto path = listing.kind->path(listing.ns) + "?limit=500";
  kube::add_query_parameter(path, "fieldSelector", listing.field_selector);
  kube::add_query_parameter(path, "labelSelector", listing.label_selector);
  kube::add_query_parameter(path, "continue", page);
  return path;
}

}  // namespace

std::string Permission::str() const {
  return ns.empty() ? fmt::format("{} {} across the cluster", verb, resource)
                    : fmt::format("{} {} in the namespace {}", verb, resource, ns);
}

nlohmann::ordered_json json_of(const Permission& permission) {
  return {{"verb", permission.verb},
          {"resource", permission.resource},
          {"namespace", permission.ns.view()}};
}

ApiError ApiError::forbidden(Permission permission, kube::Response response) {
  return {
      {"you lack permission to " + permission.str()}, std::move(response), std::move(permission)};
}

bool ApiError::is_fatal() const {
  return response.failure != kube::Failure::none || !why_no_request_can_work(response).empty();
}

kube::Response Api::send(const kube::Request& request) {
  constexpr int most_tries = 5;
  constexpr int too_many_requests = 429;
  for (int tries = 1;; ++tries) {
    const auto reply = std::make_shared<std::promise<kube::Response>>();
    auto awaited = reply->get_future();
    transport_->send(request, [reply](kube::Response got) { reply->set_value(std::move(got)); });
    auto response = awaited.get();
    if (response.status != too_many_requests || !response.retry_after || tries == most_tries) {
      return response;
    }
    std::this_thread::sleep_for(std::min<Duration>(*response.retry_after, 5s));
  }
}

ApiResult<std::string> Api::body_of(const kube::Request& request, const kube::Kind& kind,
                                    Permission permission) {
  auto response = send(request);
  if (response.ok()) return std::move(response.body);
  return tl::unexpected(error_of(std::move(response), kind, std::move(permission)));
}

kube::ServerFeatures Api::read_features() {
  return with_replies(kube::ServerFeatures{}, send({.path = std::string{kube::version_path}}).body,
                      send({.path = std::string{kube::core_resources_path}}).body);
}

ApiResult<std::string> Api::get(const kube::Kind& kind, const kube::ObjectKey& key,
                                std::string_view subresource) {
  auto resource = kind.qualified_plural();
  if (!subresource.empty()) resource.append("/").append(subresource);
  // RBAC counts a namespace as being in itself.
  const auto& ns = &kind == &kube::kinds::name_space ? key.name : key.ns;
  return body_of({.path = kind.path(key, subresource)}, kind, {"get", std::move(resource), ns});
}

ApiResult<std::string> Api::create(const kube::Kind& kind, const Name& ns, std::string body,
                                   std::string_view query) {
  return body_of({.method = kube::Method::post,
                  .path = fmt::format("{}{}{}", kind.path(ns), query.empty() ? "" : "?", query),
                  .body = std::move(body)},
                 kind, {"create", kind.qualified_plural(), ns});
}

ApiResult<std::string> Api::patch(const kube::Kind& kind, const kube::ObjectKey& key,
                                  std::string body, std::string_view query) {
  const auto& ns = &kind == &kube::kinds::name_space ? key.name : key.ns;
  return body_of({.method = kube::Method::patch,
                  .path = fmt::format("{}{}{}", kind.path(key), query.empty() ? "" : "?", query),
                  .body = std::move(body),
                  .content_type = kube::media::merge_patch},
                 kind, {"patch", kind.qualified_plural(), ns});
}

ApiResult<std::vector<Error>> Api::list(const Listing& listing, const OnItem& on_item) {
  const auto& kind = *listing.kind;
  const Permission permission{"list", kind.qualified_plural(), listing.ns};
  std::vector<Error> unreadable;
  const auto take = [&](std::string_view text) {
    kube::ObjectKey key;
    const auto read = kube::read_json(text, [&](const kube::Json& item) {
      key = {item["metadata"]["namespace"].name(), item["metadata"]["name"].name()};
      on_item(item);
    });
    if (!read)
      unreadable.push_back({fmt::format("{} {}: {}", kind.name, key, read.error().message)});
    return Result<>{};
  };
  std::string page;
  do {
    const auto sink = std::make_shared<ItemSink>(take);
    auto sent = body_of({.path = path_of_page(listing, page), .timeout = 70s, .sink = sink}, kind,
                        permission);
    if (!sent) return tl::unexpected(std::move(sent.error()));
    auto next = sink->next_page();
    if (!next) {
      return tl::unexpected(error_of({.failure = kube::Failure::broken,
                                      .body = "the list is incomplete: " + next.error().message},
                                     kind, permission));
    }
    page = std::move(*next);
  } while (!page.empty());
  return unreadable;
}

}  // namespace plumb::cli
