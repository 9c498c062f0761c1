#include "kube/client/exec_plugin.hpp"

#include <algorithm>

#include <unistd.h>

#include "kube/base/base64.hpp"
#include "kube/base/json.hpp"
#include "kube/base/json_text.hpp"
#include "kube/base/text.hpp"
#include "kube/base/yaml.hpp"
#include "kube/client/subprocess.hpp"

namespace plumb::kube {
namespace {

nlohmann::json cluster_info(const Endpoint& endpoint, const std::string& authority) {
  const auto& tls = endpoint.tls;
  nlohmann::json cluster{{"server", endpoint.server}};
  if (!tls.server_name.empty()) cluster["tls-server-name"] = tls.server_name;
  if (tls.skip_verification) cluster["insecure-skip-tls-verify"] = true;
  if (!authority.empty()) cluster["certificate-authority-data"] = encode_base64(authority);
  if (!endpoint.proxy.empty()) cluster["proxy-url"] = endpoint.proxy;
  if (!endpoint.compression) cluster["disable-compression"] = true;
  auto config = nlohmann::json::parse(endpoint.login.exec->cluster_config, nullptr, false);
  if (!config.is_discarded()) cluster["config"] = std::move(config);
  return cluster;
}

std::string exec_info(const Endpoint& endpoint, const std::string& authority, bool interactive) {
  const auto& plugin = *endpoint.login.exec;
  nlohmann::json info{{"kind", "ExecCredential"}, {"apiVersion", plugin.api_version}};
  info["spec"]["interactive"] = interactive;
  if (plugin.provide_cluster_info) info["spec"]["cluster"] = cluster_info(endpoint, authority);
  return to_text(info);
}

ExecCredential decode_exec_credential(const Json& printed, std::string_view api_version) {
  if (printed["kind"].text() != "ExecCredential") printed.reject("kind is not ExecCredential");
  if (printed["apiVersion"].text() != api_version) {
    printed.reject(fmt::format("apiVersion is not {}", api_version));
  }
  const auto status = printed["status"];
  ExecCredential credential{.token = std::string{trim(status["token"].text())},
                            .certificate = status["clientCertificateData"].str(),
                            .key = status["clientKeyData"].str(),
                            .expires = status["expirationTimestamp"].time()};
  if (credential.token.empty() && credential.certificate.empty()) {
    printed.reject("it has neither a token nor a certificate");
  }
  if (!fits_in_header(credential.token)) printed.reject("the token has a control character");
  const auto pair =
      check_tls_material({.certificate = credential.certificate, .key = credential.key});
  if (!pair) printed.reject(pair.error().message);
  return credential;
}

Result<ExecCredential> ask_plugin(const Endpoint& endpoint, const std::string& authority,
                                  const std::stop_token& stop) {
  using enum ExecPlugin::Interactive;
  const auto& plugin = *endpoint.login.exec;
  Subprocess subprocess{.program = plugin.command,
                        .arguments = plugin.arguments,
                        .environment = plugin.environment,
                        .interactive = plugin.interactive != never && isatty(STDIN_FILENO) == 1,
                        .timeout = plugin.timeout,
                        .advice_if_missing = std::string{trim(plugin.install_hint)}};
  if (plugin.interactive == always && !subprocess.interactive) {
    return fail("has interactiveMode Always, but there is no terminal");
  }
  std::ranges::replace(subprocess.advice_if_missing, '\n', ' ');
  subprocess.environment["KUBERNETES_EXEC_INFO"] =
      exec_info(endpoint, authority, subprocess.interactive);

  const auto output = run_subprocess(subprocess, stop);
  if (!output) return fail(output.error());
  auto credential = yaml_to_json(*output).and_then([&](const std::string& json) {
    return decode(json, [&](const Json& printed) {
      return decode_exec_credential(printed, plugin.api_version);
    });
  });
  if (!credential) return fail("printed no usable credential: {}", credential.error().message);
  return credential;
}

}  // namespace

Result<ExecCredential> run_exec_plugin(const Endpoint& endpoint, const std::string& authority,
                                       const std::stop_token& stop) {
  auto credential = ask_plugin(endpoint, authority, stop);
  if (credential) return credential;
  return fail("credential plugin {} {}", endpoint.login.exec->command, credential.error().message);
}

}  // namespace plumb::kube
