#include "bootstrap/serve/debug_routes.hpp"

#include "actors/telemetry/log.hpp"
#include "kube/base/url.hpp"
#include "messages/spans/wire.hpp"

namespace plumb {
namespace {

/// Guards against DNS rebinding: a web page can make its own name resolve to loopback, but its
/// requests then have that name in `Host`.
bool may_come_from_browser(const listeners::HttpRequest& request) {
  const auto host = std::string_view{request.host}.substr(0, request.host.find(':'));
  const bool is_address =
      host.starts_with('[') || host.find_first_not_of("0123456789.") == std::string_view::npos;
  return !request.origin.empty() || (!is_address && host != "localhost");
}

struct DebugQuery {
  std::optional<tracing::Target> target;
  std::uint64_t from = 0;
  /// `for` or `since`.
  Duration lasting = 10min;

  /// `allowed` are the route's parameters.
  static Result<DebugQuery> parse(std::string_view text,
                                  std::span<const std::string_view> allowed) {
    DebugQuery query;
    for (const auto pair : kube::split(text, "&")) {
      const auto name = pair.substr(0, pair.find('='));
      if (name == pair || std::ranges::count(allowed, name) == 0)
        return fail("{:?} is not a parameter of this request", pair.substr(0, 100));
      const auto taken = query.take(name, kube::url_unescape(pair.substr(name.size() + 1)));
      if (!taken) return fail("{}: {}", name, taken.error().message);
    }
    return query;
  }

  Result<> take(std::string_view name, std::string_view value) {
    if (name == "target")
      return tracing::Target::parse(value).map(
          [&](tracing::Target one) { target = std::move(one); });
    if (name == "from") {
      const auto number = kube::parse_integer<std::uint64_t>(value);
      if (!number) return fail("it is not the number of a span");
      from = *number;
      return {};
    }
    lasting = kube::parse_duration(value).value_or(0s);
    if (lasting <= 0s || lasting > 24h) return fail("it is not a duration such as 10m, up to 24h");
    return {};
  }
};

std::string tracing_state(actors::Runtime& runtime, const DebugQuery&) {
  const auto now = runtime.clock.uptime();
  tracing::TracingState state{runtime.metrics(metric::leader).Value() > 0,
                              runtime.tracer.spans.added()};
  for (const auto& [target, until] : runtime.tracer.selection.entries(now)) {
    state.switches.push_back({target});
    if (until != Uptime::max()) state.switches.back().left = until - now;
  }
  return encode(state);
}

Result<std::string> switch_tracing_on(actors::Runtime& runtime, const DebugQuery& query) {
  if (!query.target) return fail("add ?target=all, NAMESPACE/* or NAMESPACE/NAME");
  auto& selection = runtime.tracer.selection;
  const auto now = runtime.clock.uptime();
  const bool is_renewal =
      std::ranges::count(selection.entries(now), *query.target, &tracing::Selection::Entry::target);
  if (auto added = selection.add(*query.target, now + query.lasting); !added)
    return fail(added.error());
  if (!is_renewal) log::info("tracing_switched_on", {{"target", query.target->str()}});
  return tracing_state(runtime, query);
}

std::string switch_tracing_off(actors::Runtime& runtime, const DebugQuery& query) {
  runtime.tracer.selection.clear();
  log::info("tracing_switched_off");
  return tracing_state(runtime, query);
}

std::string actor_tree(actors::Runtime& runtime, const DebugQuery& query) {
  return tracing::encode(runtime.tracer.registry.tree(query.target.value_or(tracing::Target{}),
                                                      runtime.clock.uptime()));
}

std::string recent_decisions(actors::Runtime& runtime, const DebugQuery& query) {
  return encode(
      runtime.tracer.decisions.read(query.target.value_or(tracing::Target{}), query.lasting));
}

std::string recent_spans(actors::Runtime& runtime, const DebugQuery& query) {
  constexpr std::size_t page = 4096;
  return encode(
      runtime.tracer.spans.read(query.from, page, query.target.value_or(tracing::Target{})));
}

struct DebugRoute {
  std::string_view method;
  std::string_view path;
  std::vector<std::string_view> parameters;
  std::function<Result<std::string>(actors::Runtime&, const DebugQuery&)> answer;
};

listeners::HttpResponse answer_debug(actors::Runtime& runtime,
                                     const listeners::HttpRequest& request) {
  // A browser sends a cross-origin PUT or DELETE only after a CORS preflight, which always fails
  // here.
  static const std::vector<DebugRoute> routes{
      {"GET", "/actors", {"target"}, actor_tree},
      {"GET", "/decisions", {"target", "since"}, recent_decisions},
      {"GET", "/spans", {"target", "from"}, recent_spans},
      {"GET", "/tracing", {}, tracing_state},
      {"PUT", "/tracing", {"target", "for"}, switch_tracing_on},
      {"DELETE", "/tracing", {}, switch_tracing_off}};
  if (may_come_from_browser(request)) {
    return {
        .status = 403,
        .body =
            "requests from web pages are refused; use localhost or an IP address as the host\n"};
  }
  const std::string_view target = request.target;
  const auto path = kube::without_query(target);
  for (const auto& route : routes) {
    if (route.path != path || route.method != request.method) continue;
    auto body =
        DebugQuery::parse(target.substr(std::min(path.size() + 1, target.size())), route.parameters)
            .and_then([&](const DebugQuery& query) { return route.answer(runtime, query); });
    if (!body) return {.status = 400, .body = body.error().message + "\n"};
    return {200, "application/json", std::move(*body)};
  }
  return {
      .status = std::ranges::count(routes, path, &DebugRoute::path) > 0 ? 405U : 404U,
      .body =
          "Plumb serves GET /actors, /decisions and /spans, and GET, PUT and DELETE /tracing\n"};
}

}  // namespace

listeners::HttpHandler debug_routes(actors::Runtime& runtime) {
  return [&runtime](const listeners::HttpRequest& request, const listeners::Respond& respond) {
    respond(answer_debug(runtime, request));
  };
}

}  // namespace plumb
