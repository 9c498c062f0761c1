#include "tests/sandbox/metrics_server.hpp"

#include <algorithm>

#include "kube/api/selector.hpp"
#include "kube/base/scanner.hpp"
#include "tests/sandbox/wait.hpp"

namespace plumb::sandbox {
namespace {

constexpr std::string_view resource_group = "metrics.k8s.io";
constexpr std::string_view external_group = "external.metrics.k8s.io";
constexpr std::string_view api_services = "/apis/apiregistration.k8s.io/v1/apiservices";

/// `/apis/GROUP/v1beta1[/namespaces/NS][/RESOURCE[/NAME]][?labelSelector=...]`
struct MetricsQuery {
  std::string_view group;
  Name ns;
  std::string_view resource;
  std::string_view name;
  kube::Selector selector;
};

std::string form_unescape(std::string_view text) {
  std::string plain;
  for (std::size_t at = 0; at < text.size(); ++at) {
    if (text[at] == '%') {
      plain += kube::parse_integer<char>(text.substr(at + 1, 2), 16).value_or('?');
      at += 2;
    } else {
      plain += text[at] == '+' ? ' ' : text[at];
    }
  }
  return plain;
}

Result<MetricsQuery> parse_metrics_query(std::string_view target) {
  kube::Scanner scanner{target};
  const auto segment = [&] {
    scanner.skip("/");
    return scanner.take_while([](char c) { return c != '/' && c != '?'; });
  };
  MetricsQuery query;
  if (segment() == "apis") query.group = segment();
  if (segment() != "v1beta1") return fail("nothing is served at {}", target);
  if (scanner.skip("/namespaces")) query.ns = Name{segment()};
  query.resource = segment();
  query.name = segment();
  scanner.skip("?");
  for (const auto parameter : kube::split(scanner.rest(), "&")) {
    kube::Scanner value{parameter};
    if (!value.skip("labelSelector=")) continue;
    auto selector = kube::Selector::parse(form_unescape(value.rest()));
    if (!selector) return fail(selector.error());
    query.selector = std::move(*selector);
  }
  return query;
}

listeners::HttpResponse json_answer(std::string body, unsigned status = 200) {
  return {.status = status, .content_type = "application/json", .body = std::move(body)};
}

listeners::HttpResponse refusal(unsigned code, std::string_view message) {
  const Document status{{"kind", "Status"},
                        {"apiVersion", "v1"},
                        {"status", "Failure"},
                        {"code", code},
                        {"message", message}};
  return json_answer(status.dump(), code);
}

listeners::HttpResponse list_answer(std::string_view group, std::string_view kind,
                                    const std::vector<std::string>& items) {
  return json_answer(
      fmt::format(R"({{"kind":"{}","apiVersion":"{}/v1beta1","metadata":{{}},"items":[{}]}})", kind,
                  group, fmt::join(items, ",")));
}

using Readings = std::vector<std::pair<PodPtr, UsageReading>>;

// A fleet's usage is asked for every second, so it is printed rather than built as a document.
// Nothing in it needs escaping: the API server has checked the names.
std::vector<std::string> container_metrics(const UsageReading& reading) {
  std::vector<std::string> containers;
  for (const auto& [name, used] : reading.containers) {
    std::vector<std::string> usage;
    for (const auto resource : all_resources) {
      if (const auto& value = used[resource]) {
        usage.push_back(fmt::format(R"("{}":"{}")", name_of(resource), *value));
      }
    }
    containers.push_back(
        fmt::format(R"({{"name":"{}","usage":{{{}}}}})", name, fmt::join(usage, ",")));
  }
  return containers;
}

listeners::HttpResponse resource_answer(const MetricsQuery& query, const Readings& readings) {
  if (query.resource != "pods") return refusal(404, "only pods have metrics");
  std::vector<std::string> items;
  for (const auto& [pod, reading] : readings) {
    const auto& [ns, name] = pod->meta.key;
    if (!query.selector.matches(pod->labels) || (!query.name.empty() && name != query.name))
      continue;
    items.push_back(fmt::format(R"({{"kind":"PodMetrics","apiVersion":"metrics.k8s.io/v1beta1",)"
                                R"("metadata":{{"name":"{}","namespace":"{}"}},)"
                                R"("timestamp":"{}","window":"{}","containers":[{}]}})",
                                name, ns, kube::format_time(reading.at + pod->clock_ahead),
                                kube::format_duration(reading.window),
                                fmt::join(container_metrics(reading), ",")));
  }
  if (query.name.empty()) return list_answer(resource_group, "PodMetricsList", items);
  return items.empty() ? refusal(404, "that pod has no usage") : json_answer(items.front());
}

listeners::HttpResponse external_answer(const MetricsQuery& query, const Readings& readings) {
  const auto resource = query.resource == external_metric.cpu ? Resource::cpu : Resource::memory;
  if (query.resource != external_metric[resource]) return refusal(404, "there is no such metric");
  std::vector<std::string> items;
  for (const auto& [pod, reading] : readings) {
    std::vector<kube::StringMap::Entry> labels{pod->labels.begin(), pod->labels.end()};
    labels.emplace_back(Name{"pod"}, pod->meta.key.name);
    if (!query.selector.matches(kube::StringMap{std::move(labels)})) continue;
    for (const auto& [name, used] : reading.containers) {
      const auto& value = used[resource];
      if (!value) continue;
      const Document item{
          {"metricName", query.resource},
          {"metricLabels", {{"pod", pod->meta.key.name.view()}, {"container", name.view()}}},
          {"timestamp", kube::format_time(reading.at + pod->clock_ahead)},
          {"value", value->str()}};
      items.push_back(item.dump());
    }
  }
  return list_answer(external_group, "ExternalMetricValueList", items);
}

}  // namespace

listeners::HttpResponse discovery_answer(std::string_view group) {
  const auto resource = [](std::string_view name, std::string_view kind) {
    return Document{
        {"name", name}, {"kind", kind}, {"namespaced", true}, {"verbs", {"get", "list"}}};
  };
  const auto resources =
      group == resource_group
          ? Document::array({resource("pods", "PodMetrics")})
          : Document::array({resource(external_metric.cpu, "ExternalMetricValueList"),
                             resource(external_metric.memory, "ExternalMetricValueList")});
  const Document list{{"kind", "APIResourceList"},
                      {"apiVersion", "v1"},
                      {"groupVersion", fmt::format("{}/v1beta1", group)},
                      {"resources", resources}};
  return json_answer(list.dump());
}

void add_loopback_service(const Client& admin) {
  admin.create("/api/v1/namespaces/kube-system/services",
               {{"metadata", {{"name", "loopback"}}},
                {"spec", {{"type", "ExternalName"}, {"externalName", "localhost"}}}});
}

void add_api_service(const Client& admin, std::string_view group, std::uint16_t port) {
  admin.create(
      std::string{api_services},
      {{"metadata", {{"name", fmt::format("v1beta1.{}", group)}}},
       {"spec",
        {{"group", group},
         {"version", "v1beta1"},
         {"groupPriorityMinimum", 100},
         {"versionPriority", 100},
         {"insecureSkipTLSVerify", true},
         {"service", {{"namespace", "kube-system"}, {"name", "loopback"}, {"port", port}}}}}});
}

MetricsServer::MetricsServer(const Scratch& scratch, const ControlPlane& control_plane,
                             const PodMirror& pods, const Nodes& nodes)
    : client_(control_plane.admin()),
      pods_(pods),
      nodes_(nodes),
      server_(control_plane.authority().serve(
          [this](const listeners::HttpRequest& request, const listeners::Respond& respond) {
            respond(answer(request.target));
          })) {
  if (control_plane.node_kind() == NodeKind::real) {
    if (const auto program = look_for_program("metrics-server")) {
      real_.emplace(*program, scratch, control_plane);
    }
  }
  add_loopback_service(client_);
  install();
}

void MetricsServer::install() const {
  for (const auto group : {resource_group, external_group}) {
    add_api_service(client_, group,
                    real_ && group == resource_group ? real_->port().number() : server_->port());
    wait_until(fmt::format("the API server serves {}", group),
               [&] { return client_.send({.path = fmt::format("/apis/{}/v1beta1", group)}).ok(); });
  }
}

void MetricsServer::uninstall() const {
  for (const auto group : {resource_group, external_group}) {
    client_.remove(fmt::format("{}/v1beta1.{}", api_services, group));
    wait_until(fmt::format("the API server has forgotten {}", group), [&] {
      return client_.send({.path = fmt::format("/apis/{}/v1beta1", group)}).is_not_found();
    });
  }
}

void MetricsServer::set_down(bool down) {
  down_ = down;
  if (real_) real_->set_down(down);
}

listeners::HttpResponse MetricsServer::answer(std::string_view target) const {
  const auto query = parse_metrics_query(target);
  if (!query) return refusal(404, query.error().message);
  if (query->resource.empty()) return discovery_answer(query->group);
  if (down_) return refusal(503, "the metrics server is down");

  Readings running;
  for (const auto& pod : pods_.in(query->ns)) {
    if (auto reading = nodes_.read_usage(pod)) running.emplace_back(pod, std::move(*reading));
  }
  return query->group == resource_group ? resource_answer(*query, running)
                                        : external_answer(*query, running);
}

}  // namespace plumb::sandbox
