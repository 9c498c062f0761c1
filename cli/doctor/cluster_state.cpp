#include "cli/doctor/cluster_state.hpp"

#include <set>

#include "kube/base/base64.hpp"
#include "kube/base/json.hpp"

namespace plumb::cli::doctor {
namespace {

/// The last writer of a field such as `f:spec`, `f:renewTime`. `inner` may be empty.
FieldManager manager_of(const kube::Json& object, std::string_view outer, std::string_view inner) {
  FieldManager latest;
  for (const auto entry : object["metadata"]["managedFields"].items()) {
    const auto owned = entry["fieldsV1"][outer];
    const auto at = entry["time"].time().value_or(Time{});
    if ((inner.empty() ? owned : owned[inner]) && at >= latest.at)
      latest = {entry["manager"].str(), at};
  }
  return latest;
}

bool has_rule_for_pods(const kube::Json& webhook) {
  for (const auto rule : webhook["rules"].items()) {
    for (const auto resource : rule["resources"].items()) {
      if (resource.text() == "pods") return true;
    }
  }
  return false;
}

void add_vpa_webhooks(const kube::Json& configuration, std::vector<VpaWebhook>& found) {
  for (const auto webhook : configuration["webhooks"].items()) {
    if (webhook["name"].text() != "vpa.k8s.io") continue;
    const auto client = webhook["clientConfig"];
    found.push_back(
        {.name = configuration["metadata"]["name"].name(),
         .service = {client["service"]["namespace"].name(), client["service"]["name"].name()},
         .ca_bundle = kube::decode_base64(client["caBundle"].text()).value_or(""),
         .namespaces = kube::decode_selector(webhook["namespaceSelector"]),
         .has_rule_for_pods = has_rule_for_pods(webhook),
         .manager = manager_of(configuration, "f:webhooks", "")});
  }
}

class ClusterStateReader {
 public:
  ClusterStateReader(Api& api, Console& console, const Hints& hints)
      : api_(api), console_(console), cluster_{hints} {}

  Result<ClusterState> run() && {
    if (auto reached = read_clock(); !reached) return fail(reached.error());
    read_leases();
    cluster_.webhooks = gather<VpaWebhook>({&kube::kinds::webhook_configuration}, add_vpa_webhooks);
    cluster_.vpas = gather<SeenVpa>({&kube::kinds::vpa}, [](const kube::Json& item, auto& found) {
      found.push_back({kube::decode_vpa(item), manager_of(item, "f:status", "f:recommendation")});
    });
    read_deployments();
    if (cluster_.hints.command) {
      take_command_line();
    } else if (cluster_.components.empty()) {
      infer_from_leases();
    }
    if (!cluster_.hints.account.empty()) {
      for (auto& component : cluster_.components) component.account.name = cluster_.hints.account;
    }
    return std::move(cluster_);
  }

 private:
  /// Everyone may create a SelfSubjectReview, and the reply has the API server's time.
  Result<> read_clock() {
    constexpr kube::Kind review{"authentication.k8s.io", "v1", "selfsubjectreviews", ""};
    console_.progress("Connecting");
    const auto answer = api_.create(review, {}, "{}");
    if (!answer && answer.error().response.failure != kube::Failure::none)
      return fail("the API server is out of reach: {}", answer.error().response.body);
    if (!answer && answer.error().is_fatal()) return fail("{}", answer.error().message);
    const auto dated = kube::decode(answer.value_or("{}"), [](const kube::Json& json) {
      return json["metadata"]["creationTimestamp"].time();
    });
    cluster_.now = dated.value_or(std::nullopt).value_or(std::chrono::system_clock::now());
    return {};
  }

  template <class T>
  ApiResult<std::vector<T>> gather(
      const Listing& listing, const std::function<void(const kube::Json&, std::vector<T>&)>& add) {
    const auto doing = fmt::format("Reading {}", listing.kind->plural);
    std::vector<T> found;
    std::size_t count = 0;
    const auto listed = api_.list(listing, [&](const kube::Json& item) {
      console_.progress(doing, ++count);
      add(item, found);
    });
    return listed.map([&](const auto&) { return std::move(found); });
  }

  void read_leases() {
    for (const auto* const name : {"plumb", "vpa-recommender", "vpa-recommender-lease",
                                   "vpa-updater", "vpa-admission-controller"}) {
      const auto named = gather<SeenLease>(
          {&kube::kinds::lease, {}, fmt::format("metadata.name={}", name)},
          [](const kube::Json& item, auto& found) { found.push_back(decode_seen_lease(item)); });
      if (!named) {
        cluster_.leases = named;
        return;
      }
      cluster_.leases->insert(cluster_.leases->end(), named->begin(), named->end());
    }
  }

  /// An image can have any name, even upstream's. The Lease's field manager names the program.
  bool acts_as_plumb(const Component& one, std::span<const Component> all) {
    const auto& settings = one.settings();
    if (one.wanted_replicas == 0) return false;
    if (!settings.election && !settings.webhook) return writes_as_plumb(one, all);
    const auto body = api_.get(
        kube::kinds::lease, settings.election ? settings.election->lease : settings.webhook_lease);
    const auto seen = kube::decode(body.value_or(""), decode_seen_lease);
    if (!seen || !seen->renewer.is_plumb()) return false;
    // `holderIdentity` starts with the host name. With hostNetwork that is the node's name.
    // Otherwise it is the pod's name, which starts with up to 58 characters of its owner's name.
    if (one.uses_host_network)
      return std::ranges::none_of(all, [&](const Component& other) {
        return other.is_plumb && (other.command == one.command || other.command->is_all_in_one());
      });
    constexpr std::size_t kept = 58;
    return seen->lease.spec.holder.starts_with((one.deployment.str() + '-').substr(0, kept));
  }

  /// For a recommender without a Lease. It must be the only recommender that is running.
  bool writes_as_plumb(const Component& one, std::span<const Component> all) const {
    const auto recommends = [](const Component& any) {
      return any.settings().recommender && any.wanted_replicas > 0;
    };
    if (!recommends(one) || std::ranges::count_if(all, recommends) > 1) return false;
    if (lease_of_plumb("plumb") || !cluster_.vpas || cluster_.vpas->empty()) return false;
    const auto written = [](const SeenVpa& vpa) { return vpa.recommender.at; };
    return std::ranges::max_element(*cluster_.vpas, {}, written)->recommender.is_plumb();
  }

  void read_deployments() {
    const auto list_in = [this](const Name& ns) {
      return gather<Component>({&kube::kinds::deployment, ns},
                               [](const kube::Json& item, auto& found) {
                                 std::ranges::move(components_in(item), std::back_inserter(found));
                               });
    };
    auto found = list_in({});
    if (!found) {
      cluster_.deployments_unread = found.error();
      found = list_in(cluster_.hints.usual_namespace);
    }
    if (!found) return;
    for (auto& one : *found) one.is_plumb = one.is_plumb || acts_as_plumb(one, *found);
    const auto is_in_stated = [this](const Component& one) {
      return one.is_plumb && one.ns() == cluster_.hints.stated_namespace;
    };
    const bool is_narrowed = std::ranges::any_of(*found, is_in_stated);
    for (auto& one : *found) {
      const bool is_ours = is_narrowed ? is_in_stated(one) : one.is_plumb;
      (is_ours ? cluster_.components : cluster_.others).push_back(std::move(one));
    }
  }

  /// The Lease that Plumb renewed last, preferring the stated namespace. Null if there is none.
  const SeenLease* lease_of_plumb(std::string_view name) const {
    const SeenLease* best = nullptr;
    const auto rank = [this](const SeenLease& one) {
      return std::pair{one.key().ns == cluster_.hints.stated_namespace, one.renewed()};
    };
    if (!cluster_.leases) return best;
    for (const auto& one : *cluster_.leases) {
      if (one.key().name == name && one.renewer.is_plumb() && (!best || rank(one) > rank(*best)))
        best = &one;
    }
    return best;
  }

  void take_command_line() {
    const auto& hints = cluster_.hints;
    const auto ns = hints.stated_namespace.empty() ? Name{"kube-system"} : hints.stated_namespace;
    auto stated = component_of(*hints.command, hints.flags, ns);
    stated.source = Component::Source::command_line;
    for (auto& found : std::exchange(cluster_.components, {stated})) {
      if (found.ns() != ns || found.command != hints.command)
        cluster_.others.push_back(std::move(found));
    }
  }

  void infer_from_leases() {
    for (const auto& command : commands) {
      const bool elects = !command.lease.empty();
      const auto* const lease = lease_of_plumb(elects ? command.lease : "vpa-admission-controller");
      if (!lease) continue;
      std::vector<std::string> flags;
      if (elects)
        flags = {"--leader-elect", "--leader-elect-resource-namespace=" + lease->key().ns.str()};
      cluster_.components.push_back(component_of(command, flags, lease->key().ns));
      cluster_.components.back().source = Component::Source::leases;
      if (command.is_all_in_one()) return;
    }
  }

  Api& api_;
  Console& console_;
  ClusterState cluster_;
};

}  // namespace

SeenLease decode_seen_lease(const kube::Json& object) {
  return {kube::decode_lease(object), manager_of(object, "f:spec", "f:renewTime")};
}

bool VpaWebhook::covers(const Name& ns) const {
  return namespaces.matches({{"kubernetes.io/metadata.name", ns.view()}});
}

const VpaWebhook* ClusterState::webhook_of(const Component& component) const {
  const auto& webhook = component.settings().webhook;
  if (!webhooks || !webhook) return nullptr;
  const auto first = [this](const auto& test) {
    const auto found = std::ranges::find_if(*webhooks, test);
    return found == webhooks->end() ? nullptr : &*found;
  };
  const auto& own = webhook->configuration;
  const auto* const named = first([&](const VpaWebhook& one) {
    return one.name == (own ? own->name.view() : "vpa-webhook-config");
  });
  if (own && (named || component.source != Component::Source::leases)) return named;
  const auto* const served =
      first([&](const VpaWebhook& one) { return one.service.ns == component.ns(); });
  return served ? served : named;
}

std::vector<Name> ClusterState::namespaces_in(const sizing::Scope& scope) const {
  std::vector<Name> found;
  std::set<Name> seen;
  const auto add = [&](const Name& ns) {
    if (!ns.empty() && scope.covers(ns) && seen.insert(ns).second) found.push_back(ns);
  };
  add(hints.usual_namespace);
  if (vpas) {
    for (const auto& one : *vpas) add(one.vpa.meta.key.ns);
  }
  add(scope.only_namespace);
  for (const auto& ns : scope.listed_namespaces) add(ns);
  add(Name{"default"});
  return found;
}

Result<ClusterState> read_cluster_state(Api& api, Console& console, const Hints& hints) {
  return ClusterStateReader{api, console, hints}.run();
}

}  // namespace plumb::cli::doctor
