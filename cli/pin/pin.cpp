#include "cli/pin/pin.hpp"

#include "cli/common/annotator.hpp"
#include "cli/common/change_output.hpp"
#include "cli/pin/pin_size.hpp"
#include "kube/base/scanner.hpp"
#include "sizing/base/amounts.hpp"
#include "sizing/decrease/templates.hpp"
#include "sizing/update/pause_text.hpp"

namespace plumb::cli {
namespace {

/// What `plumb pin` and `plumb undo` share. They differ in how they choose the size.
class PinningTask : public Task {
 public:
  Result<Exit> run(const Invocation& call) final {
    if (const auto checked = annotator_.check(call).and_then([&] { return check(); }); !checked)
      return call.misused(checked.error().message);
    const auto found =
        annotator_.connect(call, command_).and_then([&] { return annotator_.find_vpa(call); });
    auto chosen =
        found.and_then(check_that_it_acts).and_then([&] { return choose(*found, call.console); });
    if (!chosen) return fail(chosen.error());
    chosen->until = annotator_.until();
    chosen->asked = annotator_.record();
    const auto& view = *found->view;
    if (auto done = annotator_.annotate(*view.vpa, {{kube::pin_annotation, encode_pin(*chosen)}});
        !done)
      return fail(done.error());
    report(*chosen, view, call);
    return Exit::success;
  }

 protected:
  PinningTask(flags::FlagSet& flags, std::string_view command)
      : annotator_(flags, ClusterFlags::Namespaces::one), command_(command) {
    annotator_.add_period_flags(flags);
  }

  /// An error is a mistake on the command line.
  virtual Result<> check() = 0;
  virtual Result<kube::Pin> choose(const FoundVpa& found, Console& console) const = 0;

  Time now() const { return annotator_.now(); }

 private:
  static Result<> check_that_it_acts(const FoundVpa& found) {
    const auto& view = *found.view;
    const auto subject = vpa_phrase(*view.vpa);
    for (const auto& gap : found.gaps) {
      if (gap.hides_pods() && !gap.is_dispensable)
        return fail("{}, so the present size is not known", gap.problem);
    }
    if (!view.vpa->defect.empty()) return fail("{}: {}", subject, view.problem);
    if (view.vpa->spec.mode() == kube::UpdateMode::off)
      return fail("{} is in mode Off, so it sizes no pod and a pin would have no effect", subject);
    if (!view.outranked_by.empty())
      return fail("the VPA {} sizes the pods of {}, so pin that one", view.outranked_by, subject);
    return {};
  }

  void report(const kube::Pin& pin, const sizing::VpaView& view, const Invocation& call) const {
    annotator_.report(call.console, fmt::format("{} pinned{}", vpa_phrase(*view.vpa),
                                                sizing::until_phrase(pin.until)));
    const auto present = pin::present_size(view);
    for (const auto& [name, pinned] : pin.containers) {
      auto size = present.of(name);
      for (const auto resource : all_resources) {
        if (!pinned[resource]) continue;
        size[resource].request = pinned[resource]->request;
        if (!view.vpa->spec.policy_for(name).requests_only)
          size[resource].limit = pinned[resource]->limit;
      }
      call.console.print("  {}: {}", name, describe_change(present.of(name), size));
    }
    if (const auto refusal = pin::why_refused(pin, view); !refusal.empty())
      warn(call.console, "pods cannot get all of that size: " + refusal);
    for (const auto& caution : pin::cautions_on(pin, view, now())) warn(call.console, caution);
    call.console.print("To see each pod, run {} explain {} -n {}", call.program, view.key().name,
                       view.key().ns);
  }

  Annotator annotator_;
  std::string_view command_;
};

class PinTask final : public PinningTask {
 public:
  explicit PinTask(flags::FlagSet& flags) : PinningTask(flags, "pin") {
    flags.add("cpu", requests_.cpu, "The CPU request. By default, the present one");
    flags.add("memory", requests_.memory, "The memory request. By default, the present one");
    flags.add("container", container_, "The container that --cpu and --memory are for").letter('c');
    flags.add("force", is_forced_, "Pin a size that no known node can hold");
  }

 private:
  Result<> check() override {
    constexpr PerResource<Amount> least{{1}, {1 << 20}};
    for (const auto resource : all_resources) {
      const auto amount = kube::amount_in(requests_, resource);
      if (requests_[resource] &&
          (amount < least[resource] || amount >= sizing::largest_machine[resource])) {
        return fail("--{} must be at least {} and below {}", name_of(resource),
                    kube::quantity_of(resource, least[resource]),
                    kube::quantity_of(resource, sizing::largest_machine[resource]));
      }
    }
    if ((!container_.empty() || is_forced_) && requests_ == kube::ResourceList{})
      return fail("--{} needs --cpu or --memory", is_forced_ ? "force" : "container");
    return {};
  }

  Result<kube::Pin> choose(const FoundVpa& found, Console&) const override {
    const auto& view = *found.view;
    auto size = pin::present_size(view);
    // An earlier pin may not have reached the pods yet.
    if (const auto* const earlier = view.pin_at(now()))
      size = sizing::under_pin(std::move(size), *earlier, view.sizes.get(), now());
    auto chosen = pin::pin_of(size, view);
    if (!chosen || requests_ == kube::ResourceList{}) return chosen;
    if (const auto set = pin::set_requests(*chosen, Name{container_}, requests_, view); !set)
      return fail(set.error());
    if (const auto refusal = pin::why_refused(*chosen, view); !refusal.empty())
      return fail("the API server would refuse that size: {}", refusal);
    if (const auto excess = pin::why_no_node_fits(*chosen, view); !excess.empty() && !is_forced_)
      return fail("{}; if a larger node will come, add --force", excess);
    return chosen;
  }

  kube::ResourceList requests_;
  std::string container_;
  bool is_forced_ = false;
};

class UndoTask final : public PinningTask {
 public:
  explicit UndoTask(flags::FlagSet& flags) : PinningTask(flags, "undo") {
    flags.add("to", to_,
              "A change's number in plumb history, for the size that it gave, or template. By "
              "default, the size before the last change");
  }

 private:
  Result<> check() override {
    number_ = kube::parse_integer<std::int64_t>(to_);
    if (to_.empty() || to_ == "template" || number_ >= 0) return {};
    return fail("--to: {:?} is neither the number of a change nor template", to_);
  }

  Result<kube::Pin> choose(const FoundVpa& found, Console& console) const override {
    const auto& view = *found.view;
    if (to_ == "template") {
      const auto size = pin::template_size(view);
      if (size.empty()) return fail("the pod template of {} is not known", vpa_phrase(*view.vpa));
      return pin::pin_of(size, view);
    }
    const auto changes = changes_of(found);
    if (!changes) return fail(changes.error());
    if (changes->empty()) {
      return fail("{} has no change to undo; use --to=template, or plumb pin",
                  vpa_phrase(*view.vpa));
    }
    if (!number_ && changes->back().cause == kube::SizeChange::Cause::rescue) {
      return fail(
          "the last change gave more to pods near their limit, so undoing it would harm them; "
          "choose a change from plumb history with --to, or use plumb pin");
    }
    if (!number_) {
      console.print("Undoing change {} ({})", changes->back().number,
                    describe_cause(changes->back()));
      return pin::pin_of(changes->back().before, view);
    }
    for (const auto& change : *changes) {
      if (change.number == number_ && change.trial == kube::SizeChange::Trial::failed)
        warn(console, "that size has failed its trial: " + change.detail);
    }
    return pin::size_after(*number_, *changes).and_then([&](const kube::Sizes& size) {
      return pin::pin_of(size, view);
    });
  }

  std::string to_;
  std::optional<std::int64_t> number_;
};

class UnpinTask final : public Task {
 public:
  explicit UnpinTask(flags::FlagSet& flags) : annotator_(flags, ClusterFlags::Namespaces::one) {}

  Result<Exit> run(const Invocation& call) override {
    if (const auto checked = annotator_.check(call); !checked)
      return call.misused(checked.error().message);
    const auto found =
        annotator_.connect(call, "unpin").and_then([&] { return annotator_.find_vpa(call); });
    if (!found) return fail(found.error());
    const auto& vpa = *found->view->vpa;
    if (!vpa.annotations.find(kube::pin_annotation)) {
      call.console.print("{} is not pinned", vpa_phrase(vpa));
      return Exit::success;
    }
    if (const auto done = annotator_.annotate(vpa, {{kube::pin_annotation, std::nullopt}}); !done)
      return fail(done.error());
    annotator_.report(call.console, vpa_phrase(vpa) + " unpinned");
    const auto* const pause = found->view->pause_at(annotator_.now());
    if (pause && pause->cause != kube::Pause::Cause::unreadable_pin)
      warn(call.console, sizing::text_of(*pause, vpa.meta.key.ns).cause);
    return Exit::success;
  }

 private:
  Annotator annotator_;
};

}  // namespace

Subcommand pin_command() {
  return {.name = "pin",
          .summary = "Hold a workload at its present size, or at one that you give",
          .description =
              "Running and new pods get the size, also after an OOM kill and during a pause. A "
              "limit keeps its ratio to the request, or follows its rule. Learning goes on.",
          .arguments = {"NAME | KIND/NAME", 1, 2},
          .examples = {{"The present size", "pin deployment/web -n shop"},
                       {"More for two days", "pin deployment/web --cpu=2 --memory=4Gi --for=48h"}},
          .make = make_task<PinTask>};
}

Subcommand unpin_command() {
  return {.name = "unpin",
          .summary = "Let a pinned workload follow its recommendation again",
          .arguments = {"NAME | KIND/NAME", 1, 2},
          .examples = {{"After plumb pin or plumb undo", "unpin deployment/web -n shop"}},
          .make = make_task<UnpinTask>};
}

Subcommand undo_command() {
  return {.name = "undo",
          .summary = "Return a workload to the size before its last change, and pin that",
          .arguments = {"NAME | KIND/NAME", 1, 2},
          .examples = {{"The size before the last change", "undo deployment/web -n shop"},
                       {"The size that change 3 gave", "undo deployment/web --to=3"},
                       {"The size in the pod template", "undo deployment/web --to=template"}},
          .make = make_task<UndoTask>};
}

}  // namespace plumb::cli
