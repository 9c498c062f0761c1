#include "cli/trace/debug_client.hpp"

#include "config/listen_address.hpp"
#include "kube/base/url.hpp"
#include "kube/client/curl_transport.hpp"
#include "kube/client/failure.hpp"

namespace plumb::cli {

Result<DebugClient> DebugClient::at(std::string_view address, const std::string& name) {
  const auto parsed = ListenAddress::parse(address);
  if (!parsed) return fail(parsed.error());
  const auto host_and_port = fmt::format("{}{}", parsed->host.empty() ? "localhost" : "", address);
  auto transport = kube::connect({.server = "http://" + host_and_port}, kube::system_clock());
  if (!transport) return fail(transport.error());
  return DebugClient{Api{std::move(*transport)}, name.empty() ? host_and_port : name};
}

template <class Answer>
Result<Answer> DebugClient::ask(kube::Method method, std::string path,
                                Result<Answer> (*parse)(std::string_view)) {
  const auto response = api_.send({.method = method, .path = std::move(path), .timeout = 10s});
  if (response.failure != kube::Failure::none) {
    return fail(
        "no answer from {}: {}; if the replica is running, check its --debug-address and any "
        "kubectl "
        "port-forward",
        name_, response.body);
  }
  if (!response.ok() && !response.is_not_found())
    return fail("{} refuses: {}", name_, kube::describe(response));
  auto answer = parse(response.body);
  if (!answer) return fail("{} is not the --debug-address of this release of Plumb", name_);
  return answer;
}

Result<tracing::TracingState> DebugClient::switch_on(const tracing::Target& target,
                                                     Duration lasting) {
  return ask(kube::Method::put,
             fmt::format("/tracing?target={}&for={}", kube::url_escape(target.str()),
                         kube::format_duration(lasting)),
             tracing::parse_tracing_state);
}

Result<tracing::SpanPage> DebugClient::spans(const tracing::Target& target, std::uint64_t first) {
  return ask(kube::Method::get,
             fmt::format("/spans?target={}&from={}", kube::url_escape(target.str()), first),
             tracing::parse_span_page);
}

Result<tracing::TracingState> DebugClient::state() {
  return ask(kube::Method::get, "/tracing", tracing::parse_tracing_state);
}

Result<tracing::DecisionPage> DebugClient::decisions(const tracing::Target& target,
                                                     Duration since) {
  return ask(kube::Method::get,
             fmt::format("/decisions?target={}&since={}", kube::url_escape(target.str()),
                         kube::url_escape(kube::format_duration(since))),
             tracing::parse_decision_page);
}

Result<std::vector<tracing::ActorRow>> DebugClient::actors(const tracing::Target& preferred) {
  return ask(kube::Method::get, "/actors?target=" + kube::url_escape(preferred.str()),
             tracing::parse_actor_tree);
}

}  // namespace plumb::cli
