#include "kube/client/kubeconfig_entries.hpp"

#include "kube/base/base64.hpp"
#include "kube/client/credentials.hpp"
#include "kube/client/route.hpp"

namespace plumb::kube {
namespace {

template <class T>
T value_or_reject(Result<T> result) {
  if (!result) throw DecodeError{result.error().message};
  return std::move(*result);
}

std::string path_in(const std::filesystem::path& folder, const Json& path) {
  return path.text().empty() ? "" : (folder / path.text()).string();
}

std::vector<std::string> texts_of(const Json& list) {
  std::vector<std::string> texts;
  for (const auto item : list.items()) texts.push_back(item.str());
  return texts;
}

PemSource decode_pem_source(const Json& entry, const std::string& field,
                            const std::filesystem::path& folder) {
  const auto data = entry[field + "-data"];
  const auto text = decode_base64(trim(data.text()));
  if (!text) data.reject(text.error().message);
  PemSource source{.file = path_in(folder, entry[field]), .text = *text};
  if (!source.file.empty() && !source.text.empty()) {
    data.reject(fmt::format("cannot be combined with {}", field));
  }
  return source;
}

ExecPlugin::Interactive decode_interactive_mode(std::string_view mode, bool is_optional) {
  using enum ExecPlugin::Interactive;
  if (mode == "Never") return never;
  if (mode == "Always") return always;
  if (mode == "IfAvailable" || (mode.empty() && is_optional)) return if_available;
  throw DecodeError{"exec: interactiveMode must be Never, IfAvailable or Always"};
}

void apply_exec(const Json& exec, const std::filesystem::path& folder, ExecPlugin& plugin) {
  plugin.api_version = exec["apiVersion"].str();
  const bool is_beta = plugin.api_version == "client.authentication.k8s.io/v1beta1";
  if (!is_beta && plugin.api_version != "client.authentication.k8s.io/v1") {
    exec.reject("apiVersion must be client.authentication.k8s.io/v1 or v1beta1");
  }
  plugin.command = exec["command"].str();
  if (plugin.command.empty()) exec.reject("has no command");
  if (plugin.command.find('/') != std::string::npos) {
    plugin.command = path_in(folder, exec["command"]);
  }
  plugin.arguments = texts_of(exec["args"]);
  for (const auto variable : exec["env"].items()) {
    if (variable["name"].text().empty()) exec.reject("an entry of env has no name");
    plugin.environment[variable["name"].str()] = variable["value"].str();
  }
  plugin.install_hint = exec["installHint"].str();
  plugin.provide_cluster_info = exec["provideClusterInfo"].flag();
  plugin.interactive = decode_interactive_mode(exec["interactiveMode"].text(), is_beta);
}

Impersonation decode_impersonation(const Json& user) {
  Impersonation as{
      .user = user["as"].str(), .uid = user["as-uid"].str(), .groups = texts_of(user["as-groups"])};
  for (const auto extra : user["as-user-extra"].fields()) {
    as.extra.emplace(extra.key(), texts_of(extra));
  }
  return as;
}

/// Nothing if the token has no `exp` claim. The API server validates the token.
std::optional<Time> expiry_of_id_token(std::string_view token) {
  const auto parts = split(token, ".");
  if (parts.size() != 3) throw DecodeError{"auth-provider: the id-token is not a JWT"};
  std::string payload{parts[1]};
  std::ranges::replace(payload, '-', '+');
  std::ranges::replace(payload, '_', '/');
  payload.append((4 - payload.size() % 4) % 4, '=');
  const auto seconds = decode(decode_base64(payload).value_or(""), [](const Json& claims) {
                         return claims["exp"].number();
                       }).value_or(std::nullopt);
  constexpr double year_2200 = 7.25e9;
  if (!seconds) return std::nullopt;
  return Time{from_seconds(std::clamp(*seconds, 0.0, year_2200))};
}

/// `oidc` is the one provider that kubectl still has. Renewing its token may use up the refresh
/// token, so that is left to the program that also writes the kubeconfig.
std::string token_of_provider(const Json& provider) {
  const auto name = provider["name"].text();
  if (name != "oidc") {
    provider.reject(fmt::format(
        "{:?} is not in kubectl any more; use an exec plugin, such as gke-gcloud-auth-plugin or "
        "kubelogin",
        name));
  }
  constexpr std::string_view remedy = "run `kubectl version` to renew it, or log in again";
  const auto token = trim(provider["config"]["id-token"].text());
  if (token.empty()) provider.reject(fmt::format("there is no id-token; {}", remedy));
  if (const auto expiry = expiry_of_id_token(token); expiry && *expiry < system_clock().now())
    provider.reject(fmt::format("the id-token expired at {}; {}", format_time(*expiry), remedy));
  return std::string{token};
}

/// As in kubectl, a query is dropped, and a bare `host:port` such as `kubectl proxy`'s is plain
/// HTTP. With TLS settings, a bare `host:port` is HTTPS.
std::string server_url(std::string_view server, const TlsSettings& tls) {
  server = server.substr(0, server.find_first_of("?#"));
  if (server.find("://") != std::string_view::npos) return std::string{server};
  const bool is_secure = !tls.authority.empty() || tls.skip_verification ||
                         !tls.server_name.empty() || server.ends_with("443");
  return fmt::format("{}://{}", is_secure ? "https" : "http", server);
}

}  // namespace

std::string apply_cluster(const Json& cluster, const std::filesystem::path& folder,
                          Endpoint& endpoint) {
  if (cluster["server"].text().empty()) throw DecodeError{"has no server"};
  endpoint.tls = {.authority = decode_pem_source(cluster, "certificate-authority", folder),
                  .server_name = cluster["tls-server-name"].str(),
                  .skip_verification = cluster["insecure-skip-tls-verify"].flag()};
  endpoint.server = server_url(cluster["server"].text(), endpoint.tls);
  endpoint.proxy = cluster["proxy-url"].str();
  endpoint.compression = !cluster["disable-compression"].flag();
  if (!value_or_reject(plan_route(endpoint)).secure) endpoint.tls = {};
  value_or_reject(load_credential(endpoint));

  for (const auto extension : cluster["extensions"].items()) {
    if (extension["name"].text() == "client.authentication.k8s.io/exec") {
      return extension["extension"].dump();
    }
  }
  return {};
}

void apply_user(const Json& user, const std::filesystem::path& folder, Endpoint& endpoint) {
  endpoint.impersonation = decode_impersonation(user);
  // Credentials are never sent in the clear.
  if (!value_or_reject(plan_route(endpoint)).secure) return;

  endpoint.tls.client_certificate = decode_pem_source(user, "client-certificate", folder);
  if (!endpoint.tls.client_certificate.empty())
    endpoint.tls.client_key = decode_pem_source(user, "client-key", folder);
  endpoint.login = {.token = user["token"].str(),
                    .token_file = path_in(folder, user["tokenFile"]),
                    .username = user["username"].str(),
                    .password = user["password"].str()};
  if (const auto exec = user["exec"]) apply_exec(exec, folder, endpoint.login.exec.emplace());
  const auto credential = value_or_reject(load_credential(endpoint));
  if (const auto provider = user["auth-provider"]) {
    if (endpoint.login.exec) provider.reject("cannot be combined with exec");
    if (credential.authorization.empty()) endpoint.login.token = token_of_provider(provider);
  }
}

}  // namespace plumb::kube
