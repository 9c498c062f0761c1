#include "cli/common/prometheus_flags.hpp"

#include <thread>

#include "kube/client/curl_transport.hpp"

namespace plumb::cli {
namespace {

/// The commands find a pod's workload by its owners and its name, so they need no labels of pods.
bool finds_usage(const flags::FlagDescription& flag) {
  if (flag.name == "container-name-label") return true;
  return flag.group == prometheus_heading && !flag.name.starts_with("pod-") &&
         flag.name != "metric-for-pod-labels";
}

/// What most often leads to that error.
std::string_view likely_remedy(const std::string& error) {
  constexpr auto remedies = std::to_array<std::pair<std::string_view, std::string_view>>(
      {{"SSL certificate problem", ". For a private CA, set --prometheus-ca-file"},
       {"wrong version number", ". The address may need http:// in place of https://"},
       {"Connection reset", ". The address may need https:// in place of http://"},
       {"HTTP 404", ". Check the address's path, to which Plumb adds /api/v1/"},
       {"not JSON", ". The address may lead to a login page"}});
  for (const auto& [symptom, remedy] : remedies) {
    if (error.find(symptom) != std::string::npos) return remedy;
  }
  return "";
}

tl::unexpected<Error> unanswered(const kube::PrometheusQuery& query,
                                 const kube::QueryError& error) {
  const auto remedy = likely_remedy(error.message);
  if (error.cause == kube::QueryError::Cause::unreachable)
    return fail("Prometheus is out of reach: {}{}", error.message, remedy);
  return fail("a query to Prometheus failed: {}{}. The query was {}", error.message, remedy,
              query.text());
}

}  // namespace

kube::Response PrometheusServer::send(kube::PrometheusQuery& query) {
  return api_.send(query.request(kube::Method::get, settings_.query_timeout));
}

void PrometheusServer::warn_once(const std::string& advice, Console& console) {
  if (!advice.empty() && warnings_.insert(advice).second) console.complain("Prometheus: " + advice);
}

Result<> PrometheusServer::ask(kube::PrometheusQuery query, Console& console) {
  const auto advice = query.finish(send(query));
  if (!advice) return unanswered(query, advice.error());
  warn_once(*advice, console);
  return {};
}

Result<> PrometheusServer::ask_all(kube::QuerySequence& queries, Console& console,
                                   const std::function<void()>& before_each) {
  constexpr int most_retries = 2;
  int retries = 0;
  while (auto* const query = queries.current()) {
    if (before_each) before_each();
    const auto advice = queries.finish(send(*query));
    if (advice) {
      retries = 0;
      warn_once(*advice, console);
    } else if (advice.error().cause == kube::QueryError::Cause::transient &&
               retries < most_retries) {
      std::this_thread::sleep_for(++retries * 250ms);
    } else {
      return unanswered(*query, advice.error());
    }
  }
  return {};
}

PrometheusFlags::PrometheusFlags(flags::FlagSet& flags, kube::Sampling sampling) {
  // The recommender's own default of an hour would hide most peaks.
  const bool is_live = sampling == kube::Sampling::as_live;
  const auto resolution = is_live ? kube::format_duration(kube::live_sampling_step) : "5m";
  words_ = {is_live ? "--seed-from-prometheus" : "--storage=prometheus",
            "--prometheus-address=", "--history-resolution=" + resolution};
  flags.group(std::string{prometheus_heading});
  for (auto flag : flags_of(all_in_one_command)) {
    if (!finds_usage(flag)) continue;
    if (flag.name == "history-resolution") {
      flag.default_text = resolution;
      flag.help = "Time between the samples that are read";
    } else if (flag.name == "container-name-label") {
      flag.default_text.clear();
      flag.help =
          "The label of a usage series that names the container. If empty, Plumb looks for it";
    } else if (flag.name == "prometheus-address") {
      flag.default_text.clear();
    }
    names_.push_back(flag.name);
    auto& added = flags.add_custom(flag.name, flag.type, flag.default_text, flag.help,
                                   [this, name = flag.name](std::string_view value) {
                                     words_.push_back(fmt::format("--{}={}", name, value));
                                     return Result<>{};
                                   });
    if (flag.is_secret) added.secret();
  }
}

std::optional<std::string> PrometheusFlags::flag_given(const flags::FlagSet& flags,
                                                       std::vector<std::string> others) const {
  others.insert(others.end(), names_.begin(), names_.end());
  const auto given =
      std::ranges::find_if(others, [&](const auto& name) { return flags.was_set(name); });
  return given == others.end() ? std::nullopt : std::optional{*given};
}

Result<> PrometheusFlags::check(const Host& host) const {
  return parse_options(all_in_one_command, words_, host).map([](const auto&) {});
}

Result<PrometheusServer> PrometheusFlags::connect(const Invocation& call,
                                                  std::optional<kube::Endpoint> proxy) const {
  auto parsed = parse_options(all_in_one_command, words_, call.host);
  if (!parsed) return fail(parsed.error());
  auto& options = **parsed;
  for (const auto& notice : options.notices) call.console.complain(notice);
  if (proxy) std::ranges::copy(options.prometheus->headers, std::back_inserter(proxy->headers));
  auto transport = kube::connect(proxy.value_or(*options.prometheus), kube::system_clock());
  if (!transport) {
    const bool is_about_url = transport.error().message.find("not a URL") != std::string::npos;
    return fail("cannot connect to Prometheus: {}{}", transport.error().message,
                is_about_url ? ". Write it as http://HOST:PORT, without spaces" : "");
  }
  return PrometheusServer{std::move(*options.settings.recommender->prometheus),
                          Api{std::move(*transport)}};
}

}  // namespace plumb::cli
