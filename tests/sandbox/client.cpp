#include "tests/sandbox/client.hpp"

#include <future>

#include "kube/client/curl_transport.hpp"
#include "tests/sandbox/wait.hpp"

namespace plumb::sandbox {
namespace {

Document accepted_body(const kube::Request& request, const kube::Response& response) {
  if (response.ok()) return Document::parse(response.body);
  throw Failure("{} {} got {}: {}", name_of(request.method), request.path, response.status,
                response.body);
}

}  // namespace

Document field(const Document& document, const std::string& pointer) {
  const Document::json_pointer path{pointer};
  return document.contains(path) ? document[path] : Document();
}

Client::Client(kube::Endpoint endpoint)
    : transport_(must(kube::connect(std::move(endpoint), kube::system_clock()))) {}

kube::Response Client::send(kube::Request request) const {
  const auto answer = std::make_shared<std::promise<kube::Response>>();
  auto response = answer->get_future();
  transport_->send(std::move(request),
                   [answer](kube::Response given) { answer->set_value(std::move(given)); });
  return response.get();
}

Document Client::call(const kube::Request& request) const {
  return accepted_body(request, send(request));
}

Document Client::get(const std::string& path) const { return call({.path = path}); }

std::optional<Document> Client::find(const std::string& path) const {
  const kube::Request request{.path = path};
  const auto response = send(request);
  if (response.is_not_found()) return std::nullopt;
  return accepted_body(request, response);
}

Document Client::create(const std::string& collection, const Document& object) const {
  return call({.method = kube::Method::post, .path = collection, .body = object.dump()});
}

Document Client::patch(const std::string& path, const Document& changes) const {
  return call({.method = kube::Method::patch,
               .path = path,
               .body = changes.dump(),
               .content_type = kube::media::merge_patch});
}

void Client::remove(const std::string& path) const {
  call({.method = kube::Method::remove, .path = path});
}

}  // namespace plumb::sandbox
