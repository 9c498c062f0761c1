#include "tests/actors/model/call.hpp"

#include "kube/base/scanner.hpp"

namespace plumb::model {
namespace {

std::string url_unescape(std::string_view text) {
  std::string plain;
  for (std::size_t at = 0; at < text.size(); ++at) {
    if (text[at] == '%') {
      plain += static_cast<char>(kube::parse_integer<int>(text.substr(at + 1, 2), 16).value());
      at += 2;
    } else {
      plain += text[at];
    }
  }
  return plain;
}

}  // namespace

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
      call.query.emplace(term.substr(0, equals), url_unescape(term.substr(equals + 1)));
    }
  }
  const auto segments = kube::split(url[0].substr(1), "/");
  std::size_t next = segments[0] == "api" ? 2 : 3;
  if (segments.size() > next + 2 && segments[next] == "namespaces") {
    call.address.ns = segments[next + 1];
    next += 2;
  }
  for (auto* const part : {&call.address.plural, &call.address.name, &call.subresource}) {
    if (next < segments.size()) *part = url_unescape(segments[next++]);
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
