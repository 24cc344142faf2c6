#include "frontend/distribute/ShardedState.h"

#include "frontend/Devices.h"
#include "frontend/distribute/Agreement.h"
#include "frontend/distribute/GroupState.h"
#include "frontend/distribute/ReplicatedVariable.h"
#include "passes/Replicas.h"
#include "runtime/Fail.h"
#include "runtime/Memory.h"

namespace weft::distribute {

using detail::Access;
using detail::VariablePart;
using detail::VariableState;
using Bytes = std::span<std::byte>;

/// Variables move in blocks, so that only the chief needs room for a whole one.
static constexpr std::size_t kBlockBytes = 1 << 20;

/// Copies what two windows on a variable's bytes have in common.
static void copyOverlap(Bytes from, std::size_t fromStart, Bytes to,
                        std::size_t toStart) {
  std::size_t begin = std::max(fromStart, toStart),
              end = std::min(fromStart + from.size(), toStart + to.size());
  if (begin < end)
    std::ranges::copy(from.subspan(begin - fromStart, end - begin),
                      &to[begin - toStart]);
}

static Array wholeOf(const VariableState &variable) {
  VariablePart &part = *variable.part;
  if (!part.whole)
    fail(ErrorCode::InvalidArgument,
         "the variable \"{}\" is sharded over the workers; the chief can read "
         "it after they all call the strategy's `gatherState`, until the next "
         "step",
         variable.name);
  return part.isForOneReader ? *std::exchange(part.whole, std::nullopt)
                             : part.whole->clone();
}

static void leaveOnlyPart(VariableState &variable) {
  variable.contents.release([&variable] { return wholeOf(variable); });
}

ShardedState::ShardedState(std::shared_ptr<detail::GroupState> workers)
    : workers(std::move(workers)) {}

bool ShardedState::isChief() const {
  return workers->communicator->member().rank == 0;
}

bool ShardedState::takes(const Variable &variable) const {
  return Access::state(variable).isSlot &&
         ir::product(variable.shape()) >= workers->communicator->member().size;
}

void ShardedState::add(const Variable &variable) {
  std::erase_if(variables, [](const auto &each) { return each.expired(); });
  if (std::ranges::none_of(variables, [&](const auto &each) {
        return each.lock() == Access::shared(variable);
      }))
    variables.push_back(Access::shared(variable));
}

bool ShardedState::holdsPartOf(const VariableState &variable) const {
  return variable.part && variable.part->workers.lock() == workers;
}

bool ShardedState::keepPart(VariableState &variable) const {
  if (!holdsPartOf(variable))
    return false;
  variable.part->whole.reset();
  if (variable.contents.isReleased())
    return true;
  if (isChief())
    return false;
  leaveOnlyPart(variable);
  return true;
}

void ShardedState::scatter(VariableState &variable) const {
  Communicator &group = *workers->communicator;
  const ArrayType &type = variable.contents.type();
  Array own = Array::zeros(
      {ir::sizeOfPart(ir::product(type.shape), group.member().size)},
      type.dtype);
  Array whole = chiefsCopy(group, variable.contents);
  std::size_t total = byteSize(type);
  for (std::size_t start = 0; start < total; start += kBlockBytes) {
    auto size = static_cast<std::int64_t>(std::min(kBlockBytes, total - start));
    Array block = Array::uninitialized({DType::U8, {size}});
    copyOverlap(whole.bytes(), 0, block.bytes(), start);
    broadcastArray(group, block, /*root=*/0);
    copyOverlap(block.bytes(), start, own.bytes(),
                group.member().rank * own.bytes().size());
  }
  variable.part.reset(new VariablePart{workers, Storage(own)});
  leaveOnlyPart(variable);
}

std::vector<NamedVariable>
ShardedState::scatter(std::vector<NamedVariable> all) {
  auto isTaken = [&](const NamedVariable &x) { return takes(x.variable); };
  std::vector<NamedVariable> taken;
  std::ranges::copy_if(all, std::back_inserter(taken), isTaken);
  std::vector<std::string> lines = {"a sharded optimizer"};
  for (const NamedVariable &each : taken)
    lines.push_back(describeVariable(each.variable));
  std::scoped_lock turn(workers->turn);
  agree(*workers->communicator, Fingerprint(std::move(lines)));

  for (const NamedVariable &each : taken) {
    VariableState &variable = Access::state(each.variable);
    auto lock = variable.lockForWriting();
    add(each.variable);
    Array isGood = Array::scalar(keepPart(variable));
    broadcastArray(*workers->communicator, isGood, /*root=*/0);
    if (!isGood.item<bool>())
      scatter(variable);
  }
  std::erase_if(all, isTaken);
  return all;
}

Array ShardedState::gather(VariableState &variable) const {
  Communicator &group = *workers->communicator;
  std::size_t members = group.member().size;
  Array whole =
      isChief() ? Array::uninitialized(variable.contents.type()) : Array();
  Bytes own = variable.part->contents.onHost(Storage::Use::Read).bytes();
  std::size_t most = std::min(kBlockBytes / members, own.size());
  std::vector<std::byte> sent(most), received(most * members);
  for (std::size_t start = 0; start < own.size(); start += most) {
    std::size_t size = std::min(most, own.size() - start);
    copyOverlap(own, 0, sent, start);
    group.run({.kind = Collective::Kind::AllGather,
               .dtype = DType::U8,
               .elements = static_cast<std::int64_t>(size),
               .input = sent.data(),
               .output = received.data()});
    for (std::size_t rank = 0; rank < members; ++rank)
      copyOverlap(Bytes(received).subspan(rank * size, size),
                  (rank * own.size()) + start, whole.bytes(), 0);
  }
  return whole;
}

void ShardedState::gather(bool wishes, Readers readers) {
  Communicator &group = *workers->communicator;
  std::scoped_lock turn(workers->turn);
  if (agree(group, Fingerprint({"a gather of the optimizer's state"}),
            {.wishesToSave = wishes})
          .front()
          .wishesToSave == 0)
    return;

  std::vector<std::shared_ptr<VariableState>> held;
  std::vector<std::string> lines = {"variables to gather"};
  for (const std::weak_ptr<VariableState> &each : variables)
    if (auto variable = each.lock(); variable && holdsPartOf(*variable)) {
      held.push_back(variable);
      lines.push_back(describeState(*variable));
    }
  agree(group, Fingerprint(std::move(lines)));

  try {
    for (const std::shared_ptr<VariableState> &variable : held) {
      auto lock = variable->lockForWriting();
      VariablePart &part = *variable->part;
      bool hadReaders = part.whole && !part.isForOneReader;
      part.whole.reset();
      if (Array whole = gather(*variable); isChief())
        part.whole = whole;
      part.isForOneReader = readers == Readers::One && !hadReaders;
    }
  } catch (const std::exception &error) {
    // The chief may have run out of memory, while the others wait for it.
    group.abort(error.what());
    throw;
  }
}

void gatherIfChiefWishes(const Session &session, bool wishes,
                         ShardedState::Readers readers) {
  if (ShardedState *state = sharingOf(session).shardedState)
    state->gather(wishes, readers);
}

} // namespace weft::distribute
