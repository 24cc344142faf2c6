// Variables are placed first, and ops then follow their operands forwards, or
// failing that their users backwards.

#include "passes/DeviceList.h"
#include "passes/Passes.h"
#include "passes/Placement.h"
#include "passes/Preconditions.h"
#include "passes/SeparateUpdates.h"

#include "llvm/ADT/EquivalenceClasses.h"
#include "llvm/ADT/MapVector.h"

#include <map>

using namespace mlir;

namespace weft::ir {

#define GEN_PASS_DEF_PLACEOPS
#include "passes/Passes.h.inc"

namespace {

using Choices = DeviceList::Choices;

class Placer {
public:
  Placer(func::FuncOp function, DeviceList devices, IntsRef heldBytes)
      : function(function), body(function.front()), devices(std::move(devices)),
        loads(heldBytes) {
    loads.resize(this->devices.size());
    for (BlockArgument argument : body.getArguments())
      if (isa<VariableType>(argument.getType()))
        variables.push_back(argument);
  }

  LogicalResult run() {
    if (!devices.serversAmong(Choices(devices.size(), true)).empty())
      separateUpdates(body);
    if (failed(readVariableNames()) || failed(readOpNames()))
      return failure();
    findUpdates();
    placeVariables();
    for (Operation &op : body)
      followOperands(&op);
    for (Operation &op : llvm::reverse(body))
      followUsers(&op);
    writeNames();
    return success();
  }

private:
  Attribute attrOf(Value variable, StringRef name) {
    return function.getArgAttr(cast<BlockArgument>(variable).getArgNumber(),
                               name);
  }

  std::string describeVariable(Value variable) {
    auto name = dyn_cast_if_present<StringAttr>(attrOf(variable, kNameAttr));
    return name ? "the variable \"" + name.str() + "\"" : "a variable";
  }

  /// Says where a variable has to be.
  std::string describeChoices(Value variable) {
    return devices.nameOf(devices.choose(variableChoices[variable]));
  }

  LogicalResult readVariableNames() {
    for (Value variable : variables) {
      auto blame = [&] {
        return emitError(variable.getLoc())
               << describeVariable(variable) << ' ';
      };
      Attribute name = attrOf(variable, kDeviceAttr),
                home = attrOf(variable, kHomeAttr);
      FailureOr<Choices> wanted = devices.choicesFor(name, blame);
      FailureOr<Choices> present =
          failed(wanted) ? wanted : devices.choicesFor(home, blame);
      if (failed(present))
        return failure();
      if (!wanted->anyCommon(*present))
        return blame() << "is placed on " << name << ", but lives on " << home
                       << devices.listing();
      variableChoices[variable] = *wanted & *present;
      groups.insert(variable);
    }
    return success();
  }

  LogicalResult readOpNames() {
    for (Operation &op : body) {
      Attribute name = op.getAttr(kDeviceAttr);
      FailureOr<Choices> choices =
          devices.choicesFor(name, [&] { return op.emitOpError(); });
      if (failed(choices))
        return failure();
      opChoices[&op] = *choices;
      Value variable = variableOf(&op);
      if (!variable)
        continue;
      if (!variableChoices[variable].anyCommon(*choices))
        return op.emitOpError()
               << "is placed on " << name << ", in conflict with "
               << describeVariable(variable) << ", which is on "
               << describeChoices(variable) << devices.listing();
      variableChoices[variable] &= *choices;
    }
    return success();
  }

  /// Finds the elementwise ops whose results go only into variables.
  void findUpdates() {
    for (Operation &op : llvm::reverse(body)) {
      if (auto assign = dyn_cast<AssignOp>(op)) {
        updates[&op] = assign.getVariable();
      } else if (auto read = dyn_cast<ReadOp>(op)) {
        for (Operation *user : read->getUsers())
          if (Value updated = updates.lookup(user))
            keepTogether(updated, read.getVariable());
      } else if ((op.hasTrait<Elementwise>() || isa<BroadcastOp>(op)) &&
                 !op.use_empty() &&
                 llvm::all_of(op.getUsers(), [&](Operation *user) {
                   return updates.contains(user);
                 })) {
        Value updated = updates.at(*op.user_begin());
        bool servesOne = llvm::all_of(op.getUsers(), [&](Operation *user) {
          return groups.isEquivalent(updates.at(user), updated);
        });
        updates[&op] = servesOne ? updated : nullptr;
      }
    }
  }

  /// A variable and its optimizer's slots have one type.
  void keepTogether(Value a, Value b) {
    Choices common = choicesOfGroup(a) & choicesOfGroup(b);
    if (a.getType() != b.getType() || common.none())
      return;
    groups.unionSets(a, b);
    choicesOfGroup(a) = common;
  }

  Choices &choicesOfGroup(Value variable) {
    return variableChoices[groups.getLeaderValue(variable)];
  }

  /// The largest go first, which evens the servers' loads best.
  void placeVariables() {
    llvm::MapVector<Value, int64_t> newBytes;
    for (Value variable : variables) {
      RankedTensorType type =
          cast<VariableType>(variable.getType()).getContents();
      newBytes[groups.getLeaderValue(variable)] +=
          attrOf(variable, kHomeAttr)
              ? 0
              : type.getNumElements() * bytesOf(type.getElementType());
    }
    std::multimap<std::pair<bool, int64_t>, Value> order;
    for (auto [leader, bytes] : newBytes)
      order.insert({{choicesOfGroup(leader).count() > 1, -bytes}, leader});
    for (auto [key, leader] : order) {
      const Choices &choices = choicesOfGroup(leader);
      SmallVector<int> servers = devices.serversAmong(choices);
      int device = servers.empty()
                       ? devices.choose(choices, firstNamedReader(leader))
                       : *llvm::min_element(servers, [&](int a, int b) {
                           return loads[a] < loads[b];
                         });
      loads[device] += newBytes[leader];
      for (Value variable : groups.members(leader))
        homes[variable] = device;
    }
  }

  std::optional<int> firstNamedReader(Value leader) {
    Operation *first = nullptr;
    for (Value variable : groups.members(leader))
      for (Operation *read : variable.getUsers())
        for (Operation *user : read->getUsers())
          if (user->hasAttr(kDeviceAttr) &&
              (!first || user->isBeforeInBlock(first)))
            first = user;
    return first ? std::optional(devices.choose(opChoices[first]))
                 : std::nullopt;
  }

  /// A gradient is where its source is, unless its op has a place.
  std::optional<int> whereIs(Value value) const {
    while (auto gradient = value.getDefiningOp<GradientOp>()) {
      if (placed.contains(gradient))
        break;
      value = gradient.getSources()[cast<OpResult>(value).getResultNumber()];
    }
    auto found = placed.find(value.getDefiningOp());
    return found == placed.end() ? std::nullopt : std::optional(found->second);
  }

  /// A server gets only updates, and ops that can go nowhere else.
  bool mayFollow(Operation *op, int device) const {
    return !devices.isServer(device) || updates.contains(op) ||
           devices.isServer(devices.choose(opChoices.at(op)));
  }

  void followOperands(Operation *op) {
    const Choices &choices = opChoices[op];
    std::optional<int> near;
    if (Value variable = variableOf(op) ? variableOf(op) : updates.lookup(op)) {
      near = homes.at(variable);
    } else if (choices.count() == 1) {
      near = choices.find_first();
    } else if (auto gradient = dyn_cast<GradientOp>(op)) {
      // Its ops cannot go beside their forward ops if its name rules that out.
      if (std::optional<int> there = whereIs(gradient.getTarget());
          there && !choices[*there])
        near = there;
    } else if (!isa<func::ReturnOp>(op)) {
      int64_t most = -1;
      for (Value operand : op->getOperands())
        if (Value origin = originOf(operand))
          if (std::optional<int> there = whereIs(origin);
              there && mayFollow(op, *there) && bytesOf(origin) > most) {
            most = bytesOf(origin);
            near = there;
          }
    }
    if (near)
      placed[op] = devices.choose(choices, near);
  }

  void followUsers(Operation *op) {
    if (placed.contains(op) || isa<GradientOp>(op))
      return;
    Operation *first = nullptr;
    for (Operation *user : op->getUsers())
      if (placed.contains(user) && !isa<func::ReturnOp>(user) &&
          mayFollow(op, placed.at(user)) &&
          (!first || user->isBeforeInBlock(first)))
        first = user;
    placed[op] = devices.choose(
        opChoices[op], first ? std::optional(placed.at(first)) : std::nullopt);
  }

  void writeNames() {
    auto nameOf = [&](int device) {
      return StringAttr::get(function.getContext(), devices.nameOf(device));
    };
    for (Operation &op : body)
      if (placed.contains(&op))
        op.setAttr(kDeviceAttr, nameOf(placed.at(&op)));
      else
        op.removeAttr(kDeviceAttr);
    SmallVector<DictionaryAttr> all;
    function.getAllArgAttrs(all);
    for (BlockArgument variable : variables) {
      NamedAttrList attrs(all[variable.getArgNumber()]);
      attrs.erase(kHomeAttr);
      attrs.set(kDeviceAttr, nameOf(homes.at(variable)));
      all[variable.getArgNumber()] = attrs.getDictionary(function.getContext());
    }
    function.setAllArgAttrs(all);
  }

  func::FuncOp function;
  Block &body;
  DeviceList devices;
  Ints loads;
  SmallVector<BlockArgument> variables;

  DenseMap<Operation *, Choices> opChoices;
  /// A group's are under its leader.
  DenseMap<Value, Choices> variableChoices;
  /// Variables that stay together.
  llvm::EquivalenceClasses<Value> groups;
  /// The variable that an op updates, or null if it serves several groups.
  DenseMap<Operation *, Value> updates;

  DenseMap<Value, int> homes;
  DenseMap<Operation *, int> placed;
};

struct PlaceOps : impl::PlaceOpsBase<PlaceOps> {
  using Base::Base;

  void runOnOperation() override {
    func::FuncOp function = getOperation();
    if (failed(verifyGraph(function, Need::KnownSizes)))
      return signalPassFailure();
    FailureOr<DeviceList> list = DeviceList::parse(devices, function.getLoc());
    if (failed(list) || failed(Placer(function, *list, heldBytes).run()))
      signalPassFailure();
  }
};

} // namespace
} // namespace weft::ir
