#include "config/flag_groups.hpp"
#include "kube/base/text.hpp"
#include "kube/base/url.hpp"
#include "kube/client/route.hpp"

namespace plumb {
namespace {

/// OpenTelemetry's variables. No error quotes one, since a header or a URL may hold a secret.
class OtelEnvironment {
 public:
  explicit OtelEnvironment(const Host& host) : host_(host) {}

  Result<std::optional<CollectorOptions>> collector(std::vector<std::string>& notices) const {
    const auto url = setting("ENDPOINT");
    const auto is_disabled = flags::FlagValue<bool>::parse(variable("OTEL_SDK_DISABLED").value);
    if (url.value.empty() || is_disabled == true ||
        variable("OTEL_TRACES_EXPORTER").value == "none") {
      return std::nullopt;
    }
    if (const auto protocol = setting("PROTOCOL"); protocol.value == "grpc") {
      notices.push_back(protocol.name +
                        " is grpc, so no spans are exported; set http/json, and the HTTP port");
      return std::nullopt;
    }
    CollectorOptions collector;
    collector.endpoint.tls = {.authority = {.file = setting("CERTIFICATE").value},
                              .client_certificate = {.file = setting("CLIENT_CERTIFICATE").value},
                              .client_key = {.file = setting("CLIENT_KEY").value}};
    const auto read = read_url(url, collector)
                          .and_then([&] { return read_headers(collector); })
                          .and_then([&] { return read_timeout(collector); })
                          .and_then([&] { return read_resource(collector); });
    if (!read) return fail(read.error());
    return collector;
  }

 private:
  struct Variable {
    std::string name;
    std::string value;
  };

  Variable variable(const std::string& name) const {
    return {name, std::string{kube::trim(host_.process.variable(name))}};
  }

  /// The variable for traces overrides the general one.
  Variable setting(const std::string& suffix) const {
    auto special = variable("OTEL_EXPORTER_OTLP_TRACES_" + suffix);
    return special.value.empty() ? variable("OTEL_EXPORTER_OTLP_" + suffix) : special;
  }

  static Result<std::map<std::string, std::string>> pairs_in(const Variable& list) {
    std::map<std::string, std::string> pairs;
    for (const auto item : kube::split(list.value, ",")) {
      if (kube::trim(item).empty()) continue;
      const auto equals = item.find('=');
      const auto key = kube::trim(item.substr(0, equals));
      if (equals == std::string_view::npos || key.empty())
        return fail("{} is not a list of KEY=VALUE, separated by commas", list.name);
      pairs[std::string{key}] = kube::url_unescape(kube::trim(item.substr(equals + 1)));
    }
    return pairs;
  }

  static Result<> read_url(const Variable& url, CollectorOptions& collector) {
    const auto& text = url.value;
    if (!text.starts_with("http://") && !text.starts_with("https://"))
      return fail("{} does not begin with http:// or https://", url.name);
    const auto parsed = kube::Url::parse(text);
    if (!parsed) return fail("{}: the server is not a URL: {}", url.name, parsed.error().message);
    collector.endpoint.server = parsed->server();
    auto& path = collector.path = parsed->path_and_query();
    if (url.name == "OTEL_EXPORTER_OTLP_ENDPOINT") {
      if (kube::without_query(path) != path) return fail("{} cannot have a query", url.name);
      path = path.substr(0, path.find_last_not_of('/') + 1) + "/v1/traces";
    }
    if (const auto route = kube::plan_route(collector.endpoint); !route)
      return fail("{}: {}", url.name, route.error().message);
    return {};
  }

  Result<> read_headers(CollectorOptions& collector) const {
    const auto list = setting("HEADERS");
    const auto headers = pairs_in(list);
    if (!headers) return fail(headers.error());
    for (const auto& [name, value] : *headers) {
      auto line = fmt::format("{}: {}", name, value);
      if (!kube::fits_in_header(line) || name.find_first_of(": ") != std::string::npos)
        return fail("{} has a character that is not allowed in an HTTP header", list.name);
      collector.endpoint.headers.push_back(std::move(line));
    }
    return {};
  }

  Result<> read_timeout(CollectorOptions& collector) const {
    const auto timeout = setting("TIMEOUT");
    if (timeout.value.empty()) return {};
    const auto milliseconds = kube::parse_integer<std::uint32_t>(timeout.value).value_or(0);
    if (milliseconds == 0) return fail("{} is not a number of milliseconds above 0", timeout.name);
    collector.timeout = std::chrono::milliseconds{milliseconds};
    return {};
  }

  Result<> read_resource(CollectorOptions& collector) const {
    auto resource = pairs_in(variable("OTEL_RESOURCE_ATTRIBUTES"));
    if (!resource) return fail(resource.error());
    if (auto service = variable("OTEL_SERVICE_NAME").value; !service.empty())
      (*resource)["service.name"] = std::move(service);
    resource->try_emplace("service.name", "plumb");
    resource->try_emplace("service.instance.id", host_.name);
    collector.resource = std::move(*resource);
    return {};
  }

  const Host& host_;
};

class TracingFlags final : public FlagGroup {
 public:
  explicit TracingFlags(flags::FlagSet& flags) {
    flags.group("Tracing");
    flags.add("debug-address", address_,
              "The address on which to serve decisions, spans and the actor tree, without "
              "authentication. "
              ":8945 listens on loopback. If empty, they are not served");
    flags.add("trace", targets_,
              "What to trace from the start: off, all, or a list of NAMESPACE/VPA and NAMESPACE/*. "
              "The default is all if $OTEL_EXPORTER_OTLP_ENDPOINT is set, and otherwise off");
  }

  Result<> apply(const flags::FlagSet&, const Host& host, Options& options) override {
    auto& tracing = options.tracing;
    if (!address_.empty()) {
      auto address = ListenAddress::parse(address_);
      if (!address) return fail("--debug-address: {}", address.error().message);
      if (address->host.empty()) address->host = "127.0.0.1";
      tracing.debug_address = std::move(*address);
    }
    auto collector = OtelEnvironment{host}.collector(options.notices);
    if (!collector) return fail(collector.error());
    tracing.collector = std::move(*collector);
    if (targets_.empty() && tracing.collector) targets_ = "all";
    return targets_.empty() || targets_ == "off" ? Result<>{} : read_targets(tracing);
  }

 private:
  Result<> read_targets(TracingOptions& options) const {
    for (const auto item : kube::split(targets_, ",")) {
      auto target = tracing::Target::parse(kube::trim(item));
      if (!target) return fail("--trace: {}", target.error().message);
      options.from_the_start.push_back(std::move(*target));
    }
    if (options.from_the_start.size() > tracing::most_targets)
      return fail("--trace takes at most {} targets", tracing::most_targets);
    if (!options.debug_address && !options.collector)
      return fail(
          "--trace needs --debug-address or OTEL_EXPORTER_OTLP_ENDPOINT, to show its spans");
    return {};
  }

  std::string address_;
  std::string targets_;
};

}  // namespace

FlagGroupPtr declare_tracing_flags(flags::FlagSet& flags) {
  return std::make_unique<TracingFlags>(flags);
}

}  // namespace plumb
