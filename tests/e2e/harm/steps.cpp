#include <algorithm>

#include "tests/e2e/harm/cases.hpp"

namespace plumb::e2e {

Document vpa_events(const Scenario& it, std::string_view reason) {
  return it.admin().get(
      fmt::format("{}?fieldSelector=reason%3D{},involvedObject.kind%3DVerticalPodAutoscaler",
                  kinds::event.path(it.ns()), reason))["items"];
}

void await_vpa_event(const Scenario& it, std::string_view reason, std::string_view words) {
  wait_until(fmt::format("a VPA has the event {} with the words {}", reason, words), [&] {
    return std::ranges::any_of(vpa_events(it, reason), [&](const Document& event) {
      return event.value("message", "").find(words) != std::string::npos;
    });
  });
}

std::unique_ptr<listeners::HttpServer> overrule_requests(const Scenario& it,
                                                         std::string_view requests) {
  const auto wanted = size_from(requests);
  auto webhook = add_later_webhook(
      it, fmt::format(R"([{{"op": "add", "path": "/spec/containers/0/resources/requests",
                            "value": {{"cpu": "{}", "memory": "{}"}}}}])",
                      *wanted.cpu, *wanted.memory));
  auto pod = pod_template({.containers = {{"1m/1Mi"}}});
  pod["metadata"]["name"] = "probe";
  wait_until("the later webhook is called", [&] {
    const auto admitted = it.admin().create(kinds::pod.path(it.ns()) + "?dryRun=All", pod);
    return size_in(field(admitted, "/spec/containers/0/resources/requests")) == wanted;
  });
  return webhook;
}

}  // namespace plumb::e2e
