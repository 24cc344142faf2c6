#include "weft/Variable.h"

#include "frontend/Operands.h"
#include "frontend/Trace.h"

#include "llvm/ADT/StringMap.h"

#include <sys/mman.h>

namespace weft {

using detail::Node;

static std::string newIdentity(const std::string &name) {
  static thread_local llvm::StringMap<std::uint64_t> namesakes;
  return fmt::format("{}#{}", name, namesakes[name]++);
}

/// On the heap, each copy would leave a hole as large where `initial` was, and
/// fault for each of its pages. The largest arrays have huge pages already.
static Array lastingCopy(const Array &initial) {
  constexpr std::size_t kLeast = 64 << 10, kHugePage = 2 << 20;
  std::size_t size = initial.bytes().size();
  if (size < kLeast || size >= kHugePage)
    return initial.clone();
  void *pages = mmap(nullptr, size, PROT_READ | PROT_WRITE,
                     MAP_PRIVATE | MAP_ANONYMOUS | MAP_POPULATE, -1, 0);
  if (pages == MAP_FAILED)
    fail(ErrorCode::ResourceExhausted,
         "out of memory: cannot allocate {} bytes", size);
  Array copy = Array::wrap(initial.type(), pages,
                           {pages, [size](void *all) { munmap(all, size); }});
  std::ranges::copy(initial.bytes(), copy.bytes().begin());
  return copy;
}

Variable::Variable(const Array &initial, std::string name, SourceLocation where)
    : state(new detail::VariableState{std::move(name), where, currentDevice(),
                                      Storage(lastingCopy(initial))}) {
  state->identity = newIdentity(state->name);
}

Variable detail::Access::filled(const ArrayType &type, double initial,
                                std::string name, SourceLocation where) {
  auto fill = [=] { return Array::full(type.shape, initial, type.dtype); };
  Variable made(Array(), std::move(name), where);
  const VariableState &blank = *made.state;
  made.state.reset(new VariableState{blank.name, where, blank.device,
                                     Storage(type, fill), blank.identity});
  return made;
}

const std::string &Variable::name() const { return state->name; }
const ArrayType &Variable::type() const { return state->contents.type(); }

Tensor Variable::assign(const Operand &value) const {
  Call call("assign", value);
  const Array *number = numberOf(value);
  Tensor stored = number
                      ? splat(convertNumber(*number, dtype()), sizesOf(shape()))
                      : tensorOf(value);
  if (stored.dtype() != dtype() || !fits(stored.shape(), shape()))
    reject("cannot put {} in the variable \"{}\", which is {}; cast or reshape "
           "the value to that",
           stored.type().str(), name(), type().str());
  Tensor assignment = addNode(Node::Assign{*this}, type(), {stored});
  Trace::keep(assignment);
  return addNode(Node::Read{*this}, type(), {assignment});
}

Array Variable::value() const {
  auto lock = state->lockForReading();
  return state->contents.read();
}

void Variable::setValue(const Array &value) const {
  if (value.type() != type())
    fail(ErrorCode::InvalidArgument,
         "cannot put {} in the variable \"{}\", which is {}; convert the array "
         "with astype or reshape",
         value.type().str(), name(), type().str());
  auto lock = state->lockForWriting();
  state->contents.write(value.bytes());
}

} // namespace weft
