#include "kube/client/kubeconfig.hpp"

#include <algorithm>
#include <functional>

#include "kube/base/url.hpp"
#include "kube/base/yaml.hpp"
#include "kube/client/credentials.hpp"
#include "kube/client/kubeconfig_entries.hpp"
#include "kube/client/read_file.hpp"
#include "kube/client/route.hpp"
#include "kube/client/subprocess.hpp"

namespace plumb::kube {
namespace {

namespace fs = std::filesystem;

struct KubeconfigFile {
  std::string path;
  fs::path folder;
  std::string json;
  std::string current_context;
  bool has_entries = false;
};

using KubeconfigFiles = std::vector<KubeconfigFile>;

std::vector<std::string> kubeconfig_paths(const ClusterChoice& choice, const ProcessInfo& process) {
  if (!choice.kubeconfig.empty()) return {choice.kubeconfig};
  if (!choice.search) return {};
  std::vector<std::string> paths;
  const auto listed = process.variable("KUBECONFIG");
  for (const auto path : split(listed, ":")) paths.emplace_back(path);
  if (const auto home = process.variable("HOME"); listed.empty() && !home.empty()) {
    paths.push_back(home + "/.kube/config");
  }
  std::erase_if(paths, [](const std::string& path) {
    std::error_code error;
    return fs::status(path, error).type() == fs::file_type::not_found;
  });
  return paths;
}

Result<KubeconfigFile> load_kubeconfig(const std::string& path) {
  const auto text = read_file(path, largest_kubeconfig);
  if (!text) return fail("kubeconfig: {}", text.error().message);
  auto json = yaml_to_json(*text);
  if (!json) return fail("kubeconfig {}: {}", path, json.error().message);

  std::error_code ignored;
  KubeconfigFile file{path, fs::absolute(path, ignored).parent_path(), std::move(*json)};
  const auto read = read_json(file.json, [&](const Json& root) {
    file.current_context = root["current-context"].str();
    file.has_entries = root["contexts"].items().size() + root["clusters"].items().size() > 0;
  });
  if (!read) return fail("kubeconfig {}: {}", path, read.error().message);
  return file;
}

std::string paths_of(const KubeconfigFiles& files) {
  std::string paths;
  for (const auto& file : files) paths += (paths.empty() ? "" : ":") + file.path;
  return paths;
}

/// Hands `use` the cluster, user or context of that name, from the first file that has one.
Result<> with_entry(const KubeconfigFiles& files, const std::string& kind, const std::string& name,
                    const std::function<void(const Json&, const fs::path&)>& use,
                    bool is_needed = true) {
  for (const auto& file : files) {
    bool found = false;
    const auto read = read_json(file.json, [&](const Json& root) {
      for (const auto entry : root[kind + "s"].items()) {
        if (entry["name"].text() != name) continue;
        if (std::exchange(found, true)) throw DecodeError{"is defined twice"};
        use(entry[kind], file.folder);
      }
    });
    if (!read)
      return fail("kubeconfig {}: {} '{}': {}", file.path, kind, name, read.error().message);
    if (found) return {};
  }
  if (!is_needed) return {};
  return fail("kubeconfig {}: there is no {} '{}'", paths_of(files), kind, name);
}

Result<Endpoint> endpoint_of_context(const KubeconfigFiles& files, const std::string& context) {
  Endpoint endpoint;
  auto& cluster = endpoint.name;
  std::string user;
  std::string plugin_config;
  const auto use_context = [&](const Json& entry, const fs::path&) {
    cluster = entry["cluster"].str();
    if (cluster.empty()) throw DecodeError{"names no cluster"};
    user = entry["user"].str();
    if (!entry["namespace"].text().empty()) endpoint.default_namespace = entry["namespace"].str();
  };
  const auto use_cluster = [&](const Json& entry, const fs::path& folder) {
    plugin_config = apply_cluster(entry, folder, endpoint);
  };
  const auto use_user = [&](const Json& entry, const fs::path& folder) {
    apply_user(entry, folder, endpoint);
    if (endpoint.login.exec) endpoint.login.exec->cluster_config = plugin_config;
  };
  return with_entry(files, "context", context, use_context)
      .and_then([&] { return with_entry(files, "cluster", cluster, use_cluster); })
      .and_then([&] {
        // A plain HTTP server is sent no credentials.
        const bool is_needed = !user.empty() && !endpoint.server.starts_with("http://");
        return with_entry(files, "user", user, use_user, is_needed);
      })
      .map([&] { return std::move(endpoint); });
}

Result<Endpoint> endpoint_in_cluster(const ProcessInfo& process) {
  const auto host = process.variable("KUBERNETES_SERVICE_HOST");
  const auto port = process.variable("KUBERNETES_SERVICE_PORT");
  if (host.empty() || port.empty()) {
    return fail(
        "no cluster to talk to: pass --kubeconfig, or run in a pod, where "
        "KUBERNETES_SERVICE_HOST and KUBERNETES_SERVICE_PORT are set");
  }

  const auto& folder = process.service_account_folder;
  Endpoint endpoint{.server = fmt::format("https://{}:{}", with_brackets(host), port),
                    .tls = {.authority = {.file = folder + "/ca.crt"}},
                    .login = {.token_file = folder + "/token"}};
  if (const auto route = plan_route(endpoint); !route) {
    return fail("KUBERNETES_SERVICE_HOST and KUBERNETES_SERVICE_PORT: {}", route.error().message);
  }
  if (const auto credential = load_credential(endpoint); !credential) {
    return fail("service account in {}: {}", folder, credential.error().message);
  }
  auto own = process.variable("POD_NAMESPACE");
  if (own.empty()) own = trim(read_file(folder + "/namespace").value_or(""));
  if (!own.empty()) endpoint.default_namespace = own;
  return endpoint;
}

}  // namespace

ProcessInfo ProcessInfo::of_this_process() { return {.environment = process_environment()}; }

std::string ProcessInfo::variable(const std::string& name) const {
  const auto found = environment.find(name);
  return found == environment.end() ? "" : found->second;
}

std::vector<std::string> context_names(const ClusterChoice& choice, const ProcessInfo& process) {
  std::vector<std::string> names;
  for (const auto& path : kubeconfig_paths(choice, process)) {
    const auto file = load_kubeconfig(path);
    if (!file) continue;
    static_cast<void>(read_json(file->json, [&](const Json& root) {
      for (const auto context : root["contexts"].items()) names.push_back(context["name"].str());
    }));
  }
  return names;
}

Result<Endpoint> find_cluster(const ClusterChoice& choice, const ProcessInfo& process) {
  KubeconfigFiles files;
  auto context = choice.context;
  for (const auto& path : kubeconfig_paths(choice, process)) {
    auto file = load_kubeconfig(path);
    if (!file) return fail(file.error());
    if (context.empty()) context = file->current_context;
    files.push_back(std::move(*file));
  }
  if (!context.empty()) {
    if (files.empty()) return fail("there is no kubeconfig in which to find context '{}'", context);
    return endpoint_of_context(files, context);
  }
  if (!choice.kubeconfig.empty() || std::ranges::any_of(files, &KubeconfigFile::has_entries)) {
    return fail("kubeconfig {}: current-context is not set", paths_of(files));
  }
  auto in_cluster = endpoint_in_cluster(process);
  const auto listed = process.variable("KUBECONFIG");
  if (in_cluster || !choice.search || listed.empty()) return in_cluster;
  return fail("KUBECONFIG is {}, which is missing or empty; {}", listed,
              in_cluster.error().message);
}

}  // namespace plumb::kube
