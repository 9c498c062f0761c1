#include "cli/common/component.hpp"

#include "cli/common/container_spec.hpp"
#include "kube/base/json.hpp"

namespace plumb::cli {
namespace {

std::string_view last_segment(std::string_view path) { return path.substr(path.rfind('/') + 1); }

/// Without registry, tag or digest.
std::string_view image_name(std::string_view image) {
  const auto name = last_segment(image);
  return name.substr(0, name.find_first_of(":@"));
}

/// Whether `word` is in `text`, with no letter or digit on either side.
bool has_word(std::string_view text, std::string_view word) {
  const auto spaced = [](std::string_view part) {
    auto padded = fmt::format(" {} ", part);
    std::ranges::replace_if(padded, std::not_fn(kube::is_alphanumeric), ' ');
    return padded;
  };
  return spaced(text).find(spaced(word)) != std::string::npos;
}

TextByName variables_of(const kube::Json& container, const Name& ns) {
  TextByName variables;
  for (const auto variable : container["env"].items()) {
    if (variable["valueFrom"]["fieldRef"]["fieldPath"].text() == "metadata.namespace") {
      variables[variable["name"].str()] = ns.str();
    } else if (!variable["valueFrom"]) {
      auto value = with_variables(variable["value"].text(), variables);
      variables[variable["name"].str()] = std::move(value);
    }
  }
  return variables;
}

/// The single role that a name such as `vpa-updater` or `plumb:1-recommender` mentions.
const Command* role_in(std::string_view name) {
  const Command* found = nullptr;
  for (const auto& command : commands) {
    if (command.is_all_in_one() || !has_word(name, command.name)) continue;
    if (std::exchange(found, &command)) return nullptr;
  }
  return found;
}

/// The role that upstream's manifests and the charts give a Deployment, whatever its image.
const Command* role_of_deployment(const kube::Json& deployment) {
  const auto metadata = deployment["metadata"];
  const auto label = [&](std::string_view name) { return metadata["labels"][name].text(); };
  const auto names = fmt::format("{} {} {}", metadata["name"].text(), label("app"),
                                 label("app.kubernetes.io/name"));
  if (!has_word(names, "vpa") && !has_word(names, "vertical-pod-autoscaler")) return nullptr;
  const auto* const labelled = role_in(label("app.kubernetes.io/component"));
  return labelled ? labelled : role_in(names);
}

/// The last path segment and the tag. If that segment is only a role's name, the one before too.
std::string_view short_image_name(std::string_view image) {
  image = image.substr(0, image.find('@'));
  const auto name = last_segment(image);
  if (name.size() == image.size() || !command_named(image_name(name))) return name;
  return image.substr(image.rfind('/', image.size() - name.size() - 2) + 1);
}

/// The role is the first argument or the program's name. Without a `command` it is the image's
/// entry point, which only the names of the image and of the Deployment hint at.
const Command* take_command(const kube::Json& container, const Command* role_by_deployment,
                            std::vector<std::string>& words) {
  std::string program;
  if (container["command"].items().size() > 0) {
    program = last_segment(words.front());
    words.erase(words.begin());
  }
  if (const auto* const stated = words.empty() ? nullptr : command_named(words.front())) {
    words.erase(words.begin());
    return stated;
  }
  if (!words.empty() && !words.front().starts_with('-')) return nullptr;
  if (!program.empty()) return role_in(program);
  const auto image = short_image_name(container["image"].text());
  if (const auto* const role = role_in(image)) return role;
  if (role_by_deployment) return role_by_deployment;
  if (const auto* const role = role_in(container["name"].text())) return role;
  // Without arguments, Plumb's default image runs `plumb run`.
  return words.empty() && image_name(image) == "plumb" ? command_named("run") : nullptr;
}

Result<Options> read_flags(const Command& command, std::span<const std::string> flags,
                           const Name& ns) {
  std::vector<std::string> words{flags.begin(), flags.end()};
  // The parser reads this flag's file, which exists only in the pod.
  if (command.recommends)
    words.emplace(std::ranges::find(words, "--"), "--prometheus-bearer-token-file=");
  const Host host{.process = {.environment = {{"NAMESPACE", ns.str()}}}};
  auto options = parse_options(command, words, host);
  if (!options) return fail(options.error());
  if (!*options) return fail("--help makes it exit");
  return std::move(**options);
}

void find_certificate(Component& component, const kube::Json& container, const kube::Json& pod,
                      const TextByName& variables) {
  const auto& webhook = component.options.webhook;
  if (!webhook) return;
  const auto origin = origin_of(webhook->files.certificate, decode_mounts(container),
                                decode_volumes(pod), variables);
  const auto entry = std::ranges::find(origin.entries, DataKind::secret, &DataEntry::kind);
  if (entry == origin.entries.end()) return;
  component.certificate_secret = entry->object;
  component.certificate_key = entry->key;
  // The pod has the certificate files, so Plumb generates no certificates.
  component.options.settings.webhook->own_certificates.reset();
}

std::optional<Component> component_in(const kube::Json& container, const kube::Json& deployment,
                                      bool is_first) {
  const auto image = short_image_name(container["image"].text());
  // Sidecars follow the container that the Deployment is for.
  const auto* const role_by_deployment = is_first ? role_of_deployment(deployment) : nullptr;
  const bool has_upstreams_name = image.starts_with("vpa-") && role_in(image_name(image));
  const bool is_plumb =
      has_word(image, "plumb") ||
      (!has_upstreams_name &&
       deployment["metadata"]["labels"]["app.kubernetes.io/name"].text() == "plumb");
  if (!is_plumb && !has_upstreams_name && !role_by_deployment) return std::nullopt;

  const auto ns = deployment["metadata"]["namespace"].name();
  auto variables = variables_of(container, ns);
  std::vector<std::string> words;
  for (const auto* const part : {"command", "args"}) {
    for (const auto word : container[part].items())
      words.push_back(with_variables(word.text(), variables));
  }
  const auto* const command = take_command(container, role_by_deployment, words);
  if (!command) return std::nullopt;

  // Only `plumb run` defaults to its pod's namespace.
  const Name unstated = command->is_all_in_one() ? ns : Name{"kube-system"};
  const Name stated{variables["NAMESPACE"]};
  auto component = component_of(*command, words, stated.empty() ? unstated : stated);
  const auto pod = deployment["spec"]["template"]["spec"];
  const auto account = pod["serviceAccountName"].name();
  component.is_plumb = is_plumb;
  component.runs_entry_point = container["command"].items().size() == 0 &&
                               !command->is_all_in_one() &&
                               container["args"].items().size() == words.size();
  component.account = {ns, account.empty() ? Name{"default"} : account};
  component.deployment = deployment["metadata"]["name"].name();
  component.selector = kube::decode_selector(deployment["spec"]["selector"]);
  component.uses_host_network = pod["hostNetwork"].flag();
  component.wanted_replicas = deployment["spec"]["replicas"].integer().value_or(1);
  component.ready_replicas = deployment["status"]["readyReplicas"].integer().value_or(0);
  find_certificate(component, container, pod, variables);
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
  bool is_first = true;
  for (const auto container : deployment["spec"]["template"]["spec"]["containers"].items()) {
    if (auto component = component_in(container, deployment, std::exchange(is_first, false)))
      found.push_back(std::move(*component));
  }
  return found;
}

}  // namespace plumb::cli
