#pragma once

#include "sizing/base/condition_state.hpp"

// The migration from the first release, which kept its state in the conditions' messages. Each
// function returns nothing unless the message has that old form.
//
// An old message wins over `Condition::state`. After a rollback the old program rewrites the
// message and leaves the state as it was, so the message is the newer of the two.
namespace plumb::sizing::old_message {

/// `failure 2 in a row: ...`
std::optional<int> failures(const kube::Condition& condition);

/// `plumb run --recommender-name=fast sizes these pods`. Plumb still uses these words, because a
/// default installation of the first release leaves the pods alone only if it finds them.
std::optional<Name> recommender(const kube::Condition& condition);

/// `app memory is at least 8512Mi for 500 nodes and 9 pods by rule 3f9a12c0 until TIME; ...`
std::vector<RuleAmount> rule_amounts(const kube::Condition& condition);

}  // namespace plumb::sizing::old_message
