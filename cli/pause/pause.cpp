#include "cli/pause/pause.hpp"

#include "cli/common/annotator.hpp"
#include "sizing/update/pause_text.hpp"

namespace plumb::cli {
namespace {

using PauseCause = kube::Pause::Cause;

/// `plumb pause`, or `plumb resume`.
class PauseTask final : public Task {
 public:
  PauseTask(flags::FlagSet& flags, bool pauses)
      : annotator_(flags, ClusterFlags::Namespaces::one_or_all), pauses_(pauses) {
    if (pauses) annotator_.add_period_flags(flags);
  }

  Result<Exit> run(const Invocation& call) override {
    if (const auto checked = annotator_.check(call); !checked)
      return call.misused(checked.error().message);
    if (const auto connected = annotator_.connect(call, pauses_ ? "pause" : "resume"); !connected)
      return fail(connected.error());
    if (annotator_.cluster().ns.empty() && !call.arguments.empty())
      return call.misused("-A means the whole cluster, so it takes no name");
    const auto done = call.arguments.empty() ? on_namespace(call.console) : on_vpa(call);
    return done.map([] { return Exit::success; });
  }

 private:
  Annotator::Edits edits(const kube::PauseKeys& keys) const {
    if (!pauses_) return {{keys.paused, std::nullopt}, {keys.record, std::nullopt}};
    return {{keys.paused, kube::encode_pause_value(annotator_.until())},
            {keys.record, kube::to_text(encode_command_record(annotator_.record()))}};
  }

  void report(Console& console, std::string_view subject, const kube::Pause* earlier) const {
    const bool was_paused = earlier && earlier->lasts_at(annotator_.now());
    if (!pauses_) {
      annotator_.report(console, fmt::format("{} resumed", subject));
      return;
    }
    annotator_.report(
        console, fmt::format("{} paused{}", subject, sizing::until_phrase(annotator_.until())));
    if (was_paused) {
      warn(console, fmt::format("this replaces a pause{} that was set{}",
                                sizing::until_phrase(earlier->until),
                                earlier->asked.str().empty() ? " by hand" : earlier->asked.str()));
    }
  }

  void warn_of_other_pause(Console& console, const kube::Pause* pause, const Name& ns) const {
    if (pauses_ || !pause || !pause->lasts_at(annotator_.now())) return;
    const auto text = sizing::text_of(*pause, ns);
    warn(console, fmt::format("{}; {}", text.cause, text.remedy));
  }

  Result<> on_vpa(const Invocation& call) {
    const auto found = annotator_.find_vpa(call);
    if (!found) return fail(found.error());
    const auto& view = *found->view;
    const auto own = kube::decode_pause(view.vpa->annotations, PauseCause::vpa);
    if (pauses_ || own) {
      if (auto done = annotator_.annotate(*view.vpa, edits(kube::pause_keys)); !done) return done;
      report(call.console, vpa_phrase(*view.vpa), own ? &*own : nullptr);
    } else {
      call.console.print("{} has no pause of its own", vpa_phrase(*view.vpa));
    }
    for (const auto* const pause : view.pauses_at(annotator_.now())) {
      if (pause && pause->cause != PauseCause::vpa)
        warn_of_other_pause(call.console, pause, view.key().ns);
    }
    if (const auto* const pin = view.pin_at(annotator_.now()))
      warn(call.console, sizing::text_of(*pin).cause + ", and a pin goes before a pause");
    return {};
  }

  /// Null if the caller may not read it.
  kube::NamespacePtr read_namespace(const Name& name) {
    const auto body = annotator_.cluster().api.get(kube::kinds::name_space, {{}, name});
    return kube::parse_as<kube::NamespacePtr>(kube::kinds::name_space, body.value_or(""))
        .value_or(nullptr);
  }

  Result<> on_namespace(Console& console) {
    const Name system{kube::system_namespace};
    const bool is_cluster = annotator_.cluster().ns.empty();
    const auto ns = is_cluster ? system : annotator_.cluster().ns;
    const auto subject =
        is_cluster ? "cluster " + annotator_.cluster().name() : "namespace " + ns.str();
    const auto object = read_namespace(ns);
    const auto member = is_cluster ? &kube::Namespace::cluster_pause : &kube::Namespace::pause;
    const auto own = object ? (*object).*member : nullptr;
    if (pauses_ || own || !object) {
      const auto& keys = is_cluster ? kube::cluster_pause_keys : kube::pause_keys;
      if (auto done = annotator_.annotate_namespace(ns, edits(keys)); !done) return done;
      report(console, subject, own.get());
    } else {
      console.print("{} has no pause of its own", subject);
    }
    if (pauses_) return {};
    if (const auto whole = is_cluster ? nullptr : read_namespace(system))
      warn_of_other_pause(console, whole->cluster_pause.get(), ns);
    warn(console,
         is_cluster
             ? "a namespace or a VPA with a pause of its own stays paused; plumb doctor lists them"
             : "a VPA with a pause of its own stays paused; plumb explain lists them");
    return {};
  }

  Annotator annotator_;
  bool pauses_;
};

}  // namespace

Subcommand pause_command() {
  return {.name = "pause",
          .summary = "Stop changing the pods of a workload, a namespace or the whole cluster",
          .description =
              "Running pods are left alone, also after an OOM kill. New pods get the size that is "
              "in force. Learning goes on. Without a name, it pauses the namespace.",
          .arguments = {"[NAME | KIND/NAME]", 0, 2},
          .examples = {{"One workload", "pause deployment/web -n shop"},
                       {"A namespace, for a night", "pause -n shop --for=12h"},
                       {"The whole cluster", "pause -A --reason='incident 4711'"}},
          .make = [](flags::FlagSet& flags) { return std::make_unique<PauseTask>(flags, true); }};
}

Subcommand resume_command() {
  return {.name = "resume",
          .summary = "End a pause",
          .description =
              "A workload, a namespace and the cluster each have a pause of their own, and the "
              "command ends only the one that you name.",
          .arguments = {"[NAME | KIND/NAME]", 0, 2},
          .examples = {{"One workload", "resume deployment/web -n shop"},
                       {"The whole cluster", "resume -A"}},
          .make = [](flags::FlagSet& flags) { return std::make_unique<PauseTask>(flags, false); }};
}

}  // namespace plumb::cli
