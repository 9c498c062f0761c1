#include "cli/forget/forget.hpp"

#include "cli/common/annotator.hpp"
#include "cli/common/human.hpp"

namespace plumb::cli {
namespace {

class ForgetTask final : public Task {
 public:
  explicit ForgetTask(flags::FlagSet& flags) : annotator_(flags, ClusterFlags::Namespaces::one) {}

  Result<Exit> run(const Invocation& call) override {
    if (const auto checked = annotator_.check(call); !checked)
      return call.misused(checked.error().message);
    const auto found =
        annotator_.connect(call, "forget").and_then([&] { return annotator_.find_vpa(call); });
    if (!found) return fail(found.error());
    const auto& vpa = *found->view->vpa;
    const auto time = kube::format_time(annotator_.now());
    if (const auto done = annotator_.annotate(vpa, {{kube::forget_annotation, time}}); !done)
      return fail(done.error());
    annotator_.report(call.console,
                      fmt::format("{} forgets its usage from before {}", vpa_phrase(vpa), time));
    for (const auto& checkpoint : found->view->checkpoints) {
      const auto& saved = checkpoint->history;
      if (!saved.first_sample) continue;
      call.console.print("  {}: {} since {}", checkpoint->container,
                         counted(static_cast<std::size_t>(saved.sample_count), "sample"),
                         kube::format_time(*saved.first_sample));
    }
    warn(call.console, "no pod is lowered until there is enough history again, by default in 24h");
    if (!sizing::Scope{}.recommends_for(vpa)) {
      warn(call.console, fmt::format("this has no effect unless the recommender {} is Plumb",
                                     vpa.spec.recommenders.front()));
    }
    return Exit::success;
  }

 private:
  Annotator annotator_;
};

}  // namespace

Subcommand forget_command() {
  return {.name = "forget",
          .summary = "Drop a workload's usage history, as after a leak that has been fixed",
          .description =
              "Run it once the fixed pods have replaced the old ones. It cannot be undone. The "
              "pods keep their size until Plumb has learned again, and plumb history stays.",
          .arguments = {"NAME | KIND/NAME", 1, 2},
          .examples = {{"Learn from now on", "forget deployment/web -n shop"}},
          .make = make_task<ForgetTask>};
}

}  // namespace plumb::cli
