#include "actors/tracing/actor_registry.hpp"

#include <span>

namespace plumb::tracing {
namespace {

struct TreeNode {
  ActorId id = ActorId::none;
  ActorRow row;
};

/// Keeps the shared actors first, then the most relevant per-VPA actors, and sums the rest in one
/// row.
void fold(std::vector<TreeNode>& siblings, const Target& preferred) {
  const auto children =
      std::ranges::stable_partition(siblings, [](auto& one) { return one.row.vpa.name.empty(); });
  const auto listed = std::min(children.size(), ActorRegistry::most_listed);
  const auto rest = children.begin() + static_cast<std::ptrdiff_t>(listed);
  std::ranges::partial_sort(children, rest, {}, [&](const TreeNode& one) {
    const auto& row = one.row;
    return std::tuple{!preferred.covers(row.vpa), -row.restarts,      -row.mailbox, -row.busy,
                      row.vpa.ns.view(),          row.vpa.name.view()};
  });
  if (children.size() - listed < 2) return;
  ActorRow others{.kind = rest->row.kind};
  for (const auto& one : std::span{rest, children.end()}) others.add(one.row);
  siblings.erase(rest, siblings.end());
  siblings.push_back({.row = std::move(others)});
}

std::vector<ActorRow> flatten(std::map<ActorId, std::vector<TreeNode>> children,
                              const Target& preferred) {
  std::vector<TreeNode> pending;
  const auto descend = [&](ActorId parent, std::int64_t level) {
    auto family = children.extract(parent);
    if (!family) return;
    fold(family.mapped(), preferred);
    for (auto& child : family.mapped()) child.row.level = level;
    pending.insert(pending.end(), family.mapped().rbegin(), family.mapped().rend());
  };
  std::vector<ActorRow> rows;
  for (descend(ActorId::none, 0); !pending.empty();) {
    const auto id = pending.back().id;
    rows.push_back(std::move(pending.back().row));
    pending.pop_back();
    descend(id, rows.back().level + 1);
  }
  return rows;
}

}  // namespace

void ActorRegistry::Member::read(Uptime now) {
  // Two viewers must not cut each other's period down to nothing.
  constexpr Duration shortest_period = 500ms;
  if (now - read_at < shortest_period) return;
  const auto period = to_seconds(now - std::exchange(read_at, now));
  auto busy_now = load->busy.load();
  busy_now += now - std::min(load->handling_since.load(), now);
  const auto handled_now = load->handled.load();
  rate = static_cast<float>(static_cast<double>(handled_now - handled) / period);
  busy_share = static_cast<float>(std::clamp(to_seconds(busy_now - busy) / period, 0.0, 1.0));
  handled = handled_now;
  busy = busy_now;
}

void ActorRegistry::enter(ActorId actor, Identity identity, const ActorLoad& load, Uptime now) {
  const std::scoped_lock lock{mutex_};
  members_.emplace(actor, Member{.identity = std::move(identity), .load = &load, .read_at = now});
}

void ActorRegistry::label(ActorId actor, Name text) {
  const std::scoped_lock lock{mutex_};
  members_.at(actor).label = std::move(text);
}

void ActorRegistry::leave(ActorId actor, bool has_failed) {
  const std::scoped_lock lock{mutex_};
  const auto member = members_.extract(actor);
  if (!member) return;
  auto own = failures_.lower_bound({actor});
  while (own != failures_.end() && own->first.parent == actor) own = failures_.erase(own);
  const auto& identity = member.mapped().identity;
  if (has_failed && members_.contains(identity.parent)) ++failures_[identity];
}

void ActorRegistry::forget(ActorId parent, const kube::ObjectKey& vpa) {
  const std::scoped_lock lock{mutex_};
  const auto found = failures_.lower_bound({parent, vpa});
  if (found != failures_.end() && found->first.parent == parent && found->first.vpa == vpa)
    failures_.erase(found);
}

std::vector<ActorRow> ActorRegistry::tree(const Target& preferred, Uptime now) {
  std::map<ActorId, std::vector<TreeNode>> children;
  {
    const std::scoped_lock lock{mutex_};
    auto vacant = failures_;
    for (auto& [id, member] : members_) {
      member.read(now);
      const auto& [parent, vpa, kind] = member.identity;
      const auto failed = vacant.extract(member.identity);
      children[members_.contains(parent) ? parent : ActorId::none].push_back(
          {id,
           {0, kind, vpa, 1, member.load->mailbox.load(), failed ? failed.mapped() : 0,
            member.label, member.load->queued.load(), member.rate, member.busy_share}});
    }
    for (const auto& [identity, count] : vacant)
      children[identity.parent].push_back({.row = {0, identity.kind, identity.vpa, 0, 0, count}});
  }
  return flatten(std::move(children), preferred);
}

}  // namespace plumb::tracing
