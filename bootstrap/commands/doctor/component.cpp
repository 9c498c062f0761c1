#include "bootstrap/commands/doctor/component.hpp"

#include <map>

#include "kube/api/json.hpp"

namespace plumb::cli::doctor {
namespace {

using Variables = std::map<std::string, std::string, std::less<>>;

std::string_view last_segment(std::string_view path) { return path.substr(path.rfind('/') + 1); }

/// Without registry, tag or digest.
std::string_view image_name(std::string_view image) {
  const auto name = last_segment(image);
  return name.substr(0, name.find_first_of(":@"));
}

/// As the kubelet does: a `$(NAME)` that is not defined stays as it is.
std::string expanded(std::string_view text, const Variables& variables) {
  std::string result;
  for (auto open = text.find("$("); open != std::string_view::npos; open = text.find("$(")) {
    const auto close = text.find(')', open);
    if (close == std::string_view::npos) break;
    const auto found = variables.find(text.substr(open + 2, close - open - 2));
    result += text.substr(0, found == variables.end() ? close + 1 : open);
    if (found != variables.end()) result += found->second;
    text.remove_prefix(close + 1);
  }
  return result.append(text);
}

Variables variables_of(const kube::Json& container, const Name& ns) {
  Variables variables;
  for (const auto variable : container["env"].items()) {
    if (variable["valueFrom"]["fieldRef"]["fieldPath"].text() == "metadata.namespace") {
      variables[variable["name"].str()] = ns.str();
    } else if (!variable["valueFrom"]) {
      variables[variable["name"].str()] = variable["value"].str();
    }
  }
  return variables;
}

const Command* role_named(std::string_view name) {
  if (name.starts_with("vpa-")) name.remove_prefix(4);
  return command_named(name);
}

/// The role is in the first argument, or in the name of the program or of upstream's image.
const Command* take_command(const kube::Json& container, std::vector<std::string>& words) {
  std::string program;
  if (container["command"].items().size() > 0) {
    program = last_segment(words.front());
    words.erase(words.begin());
  }
  if (const auto* const stated = words.empty() ? nullptr : command_named(words.front())) {
    words.erase(words.begin());
    return stated;
  }
  const auto image = image_name(container["image"].text());
  // That is what Plumb's image runs unless it is told otherwise.
  if (program.empty() && words.empty() && image == "plumb") return command_named("run");
  const auto* const role = role_named(program);
  return role ? role : role_named(image);
}

Result<Options> read_flags(const Command& command, std::span<const std::string> flags,
                           const Name& ns) {
  std::vector<std::string> words{flags.begin(), std::ranges::find(flags, "--")};
  // The one flag whose file is read while parsing. It is not a file of this machine.
  if (command.recommends) words.emplace_back("--prometheus-bearer-token-file=");
  const Host host{.surroundings = {.environment = {{"NAMESPACE", ns.str()}}}};
  auto options = parse_options(command, words, host);
  if (!options) return fail(options.error());
  if (!*options) return fail("--help makes it exit");
  return std::move(**options);
}

/// The deepest mount that holds the file hides the others.
Name secret_mounted_at(std::string_view file, const kube::Json& container, const kube::Json& pod) {
  std::string deepest;
  std::string_view volume_name;
  for (const auto mount : container["volumeMounts"].items()) {
    auto folder = mount["mountPath"].str();
    if (!folder.ends_with('/')) folder += '/';
    if (folder.size() <= deepest.size() || !fmt::format("{}/", file).starts_with(folder)) continue;
    deepest = std::move(folder);
    volume_name = mount["name"].text();
  }
  for (const auto volume : pod["volumes"].items()) {
    if (volume["name"].text() == volume_name) return volume["secret"]["secretName"].name();
  }
  return {};
}

std::optional<Component> component_in(const kube::Json& container, const kube::Json& deployment) {
  const auto image = image_name(container["image"].text());
  const bool is_upstream = image.starts_with("vpa-") && role_named(image);
  const bool is_plumb =
      fmt::format("-{}-", image).find("-plumb-") != std::string::npos ||
      deployment["metadata"]["labels"]["app.kubernetes.io/name"].text() == "plumb";
  if (!is_upstream && !is_plumb) return std::nullopt;

  const auto ns = deployment["metadata"]["namespace"].name();
  auto variables = variables_of(container, ns);
  std::vector<std::string> words;
  for (const auto* const part : {"command", "args"}) {
    for (const auto word : container[part].items())
      words.push_back(expanded(word.text(), variables));
  }
  const auto* const command = take_command(container, words);
  if (!command) return std::nullopt;

  // Only `plumb run` asks its pod for the namespace.
  const Name unstated = command->is_all_in_one() ? ns : Name{"kube-system"};
  const Name stated{variables["NAMESPACE"]};
  auto component = component_of(*command, words, stated.empty() ? unstated : stated);
  const auto pod = deployment["spec"]["template"]["spec"];
  const auto account = pod["serviceAccountName"].name();
  component.is_plumb = !is_upstream;
  component.account = {ns, account.empty() ? Name{"default"} : account};
  component.deployment = deployment["metadata"]["name"].name();
  component.wanted_replicas = deployment["spec"]["replicas"].integer().value_or(1);
  component.ready_replicas = deployment["status"]["readyReplicas"].integer().value_or(0);
  if (const auto& webhook = component.options.webhook) {
    const auto mounted = secret_mounted_at(webhook->files.certificate, container, pod);
    if (!mounted.empty()) {
      component.certificate_secret = mounted;
      // In its pod it finds those files, and so makes no certificates.
      component.options.settings.webhook->own_certificates.reset();
    }
  }
  return component;
}

}  // namespace

std::string Component::str() const {
  const auto program = fmt::format("{} {}", is_plumb ? "plumb" : "upstream's", command->name);
  return deployment.empty() ? fmt::format("{} in the namespace {}", program, ns())
                            : fmt::format("{} in the Deployment {}/{}", program, ns(), deployment);
}

std::string Component::log_hint() const {
  return deployment.empty() ? fmt::format("the log of plumb {}", command->name)
                            : fmt::format("kubectl -n {} logs deployment/{}", ns(), deployment);
}

const Command* command_named(std::string_view name) {
  const auto* const found = std::ranges::find(commands, name, &Command::name);
  return found == commands.end() ? nullptr : found;
}

Component component_of(const Command& command, std::span<const std::string> flags, const Name& ns) {
  const Name account{command.is_all_in_one() ? "plumb" : fmt::format("vpa-{}", command.name)};
  Component component{.command = &command, .account = {ns, account}};
  auto options = read_flags(command, flags, ns);
  if (!options) {
    component.unread_flags = options.error().message;
    options = read_flags(command, {}, ns);
  }
  component.options = std::move(options.value());
  if (const auto& webhook = component.settings().webhook; webhook && webhook->own_certificates)
    component.certificate_secret = webhook->own_certificates->secret.name;
  return component;
}

std::vector<Component> components_in(const kube::Json& deployment) {
  std::vector<Component> found;
  for (const auto container : deployment["spec"]["template"]["spec"]["containers"].items()) {
    if (auto component = component_in(container, deployment))
      found.push_back(std::move(*component));
  }
  return found;
}

}  // namespace plumb::cli::doctor
