#pragma once

#include "frontend/Access.h"
#include "runtime/Communicator.h"

#include <deque>

namespace weft::distribute {

class ShardedState;

/// As in `the variable "w", f32[3]`.
std::string describeVariable(const Variable &variable);
std::string describeState(const detail::VariableState &variable);

/// Overwrites `array` with the one that `root` passes.
void broadcastArray(Communicator &group, const Array &array, int root);

/// A copy of `contents` on the chief, and elsewhere an empty array. If the
/// chief cannot read them, it ends the group, which would wait for them.
Array chiefsCopy(Communicator &workers, Storage &contents);

/// A variable, and its copies for the other replicas of this process. Replicas
/// make the same updates, so they stay equal until something else writes one.
/// The caller holds the variable's lock for writing.
class ReplicatedVariable {
public:
  /// With `sharding`, there is one replica, and it has only this worker's part.
  ReplicatedVariable(Variable variable, std::size_t replicas,
                     const ShardedState *sharding)
      : original(std::move(variable)), replicas(replicas), sharding(sharding) {}

  Storage &contents(std::size_t replica);

  /// Call it each time that the lock is taken, to find others' writes.
  void noteLock();
  bool isStale() const { return stale; }
  /// Gives every replica of every worker the chief's contents.
  void synchronize(Communicator &workers);

private:
  Variable original;
  std::size_t replicas;
  const ShardedState *sharding;
  std::deque<Storage> copies;
  std::uint64_t writes = 0;
  bool stale = true;
};

} // namespace weft::distribute
