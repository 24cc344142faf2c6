#include "frontend/distribute/ReplicatedVariable.h"

#include "frontend/distribute/ShardedState.h"

#include <fmt/format.h>

namespace weft::distribute {

using detail::Access;

std::string describeState(const detail::VariableState &variable) {
  return fmt::format("the variable \"{}\", {}", variable.name,
                     variable.contents.type().str());
}

std::string describeVariable(const Variable &variable) {
  return describeState(Access::state(variable));
}

void broadcastArray(Communicator &group, const Array &array, int root) {
  if (std::span<std::byte> bytes = array.bytes(); !bytes.empty())
    group.run({.kind = Collective::Kind::Broadcast,
               .dtype = DType::U8,
               .elements = std::ssize(bytes),
               .root = root,
               .input = bytes.data(),
               .output = bytes.data()});
}

Array chiefsCopy(Communicator &workers, Storage &contents) try {
  return workers.member().rank == 0 ? contents.read() : Array();
} catch (const std::exception &error) {
  if (workers.member().size > 1)
    workers.abort(error.what());
  throw;
}

Storage &ReplicatedVariable::contents(std::size_t replica) {
  if (sharding)
    return Access::state(original).part->contents;
  return replica == 0 ? Access::state(original).contents : copies[replica - 1];
}

void ReplicatedVariable::noteLock() {
  if (sharding) {
    stale = !sharding->keepPart(Access::state(original));
    return;
  }
  std::uint64_t before = std::exchange(writes, Access::state(original).writes);
  stale |= writes != before + 1;
}

void ReplicatedVariable::synchronize(Communicator &workers) {
  if (sharding) {
    sharding->scatter(Access::state(original));
    stale = false;
    return;
  }
  // By way of a copy, so that a lost peer leaves no variable half written.
  Array agreed = chiefsCopy(workers, contents(0));
  if (workers.member().rank != 0)
    agreed = Array::uninitialized(original.type());
  broadcastArray(workers, agreed, /*root=*/0);
  while (copies.size() + 1 < replicas)
    copies.emplace_back(Array::uninitialized(agreed.type()));
  for (std::size_t replica = 0; replica < replicas; ++replica)
    std::ranges::copy(
        agreed.bytes(),
        contents(replica).onHost(Storage::Use::Replace).bytes().begin());
  stale = false;
}

} // namespace weft::distribute
