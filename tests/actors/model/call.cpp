#include "tests/actors/model/call.hpp"

#include "kube/base/scanner.hpp"
#include "kube/base/url.hpp"

namespace plumb::model {

std::uint64_t Outlook::version_of(const kube::Kind& kind) const {
  const auto found = versions.find(kind.plural);
  return found == versions.end() ? 0 : found->second;
}

Call Call::parse(std::string sender, const kube::Request& request) {
  Call call{.sender = std::move(sender),
            .method = request.method,
            .body = request.body,
            .content_type = request.content_type};
  const auto url = kube::split(request.path, "?");
  if (url.size() > 1) {
    for (const auto term : kube::split(url[1], "&")) {
      const auto equals = term.find('=');
      call.query.emplace(term.substr(0, equals), kube::url_unescape(term.substr(equals + 1)));
    }
  }
  const auto segments = kube::split(url[0].substr(1), "/");
  std::size_t next = segments[0] == "api" ? 2 : 3;
  if (segments.size() > next + 2 && segments[next] == "namespaces") {
    call.address.ns = segments[next + 1];
    next += 2;
  }
  for (auto* const part : {&call.address.plural, &call.address.name, &call.subresource}) {
    if (next < segments.size()) *part = kube::url_unescape(segments[next++]);
  }
  if (segments.size() > 1 && segments[0] == "apis") call.group = segments[1];
  if (call.group == kube::kinds::pod_metrics.group) call.address.plural = "podmetrics";
  return call;
}

std::string Call::parameter(const std::string& name) const {
  const auto found = query.find(name);
  return found == query.end() ? "" : found->second;
}

std::uint64_t Call::number(const std::string& name) const {
  const auto text = parameter(name);
  return text.empty() ? 0 : std::stoull(text);
}

kube::Response refusal(int status, std::string_view name) {
  return {
      .status = status,
      .body = fmt::format(
          R"({{"kind":"Status","code":{0},"message":"refused with {0}","details":{{"name":"{1}"}}}})",
          status, name)};
}

}  // namespace plumb::model
