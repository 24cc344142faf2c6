#include "codegen/cuda/Kernel.h"

#include "codegen/cuda/Parts.h"
#include "passes/Alignment.h"

#include "llvm/ADT/MapVector.h"

using namespace mlir;

namespace weft::codegen::cuda {
namespace {

/// 64-bit arithmetic is several times as slow. The margin leaves room for
/// positions just past a tensor's ends.
bool needsWideIndices(ir::FusionOp fusion) {
  return llvm::any_of(*fusion.getBody(), [](Operation &op) {
    return llvm::any_of(op.getOperands(),
                        [](Value x) { return ir::sizeOf(x) >= 1 << 30; });
  });
}

class KernelEmitter {
public:
  KernelEmitter(ArrayRef<ir::FusionOp> fusions, gpu::GPUModuleOp module)
      : b(module.getLoc(), module.getContext()) {
    llvm::MapVector<Value, Type> buffers;
    for (ir::FusionOp fusion : fusions) {
      for (auto [tensor, type] :
           llvm::zip(tensorsOf(fusion), bufferTypesOf(fusion)))
        buffers.insert({tensor, type});
      chains[fusion->getAttr(ir::kChainAttr)].push_back(
          {fusion, planPart(fusion)});
    }
    tensors = llvm::to_vector(buffers.keys());

    b.setInsertionPointToEnd(module.getBody());
    b.assumeAlignment(ir::kBufferAlignment);
    function = gpu::GPUFuncOp::create(
        b, "kernel", b.getFunctionType(llvm::to_vector(buffers.values()), {}));
    function->setAttr(gpu::GPUDialect::getKernelFuncAttrName(),
                      b.getUnitAttr());
    function->setAttr(
        kIndexBitsAttr,
        b.getI64IntegerAttr(llvm::any_of(fusions, needsWideIndices) ? 64 : 32));
    b.setInsertionPointToEnd(&function.front());
  }

  Kernel emit() {
    int64_t blocks = 0;
    for (const Chain &chain : chains.values())
      blocks += blocksOf(chain);
    Affine block =
        b.counter(gpu::BlockIdOp::create(b, gpu::Dimension::x), 0, blocks - 1);
    thread = b.counter(gpu::ThreadIdOp::create(b, gpu::Dimension::x), 0,
                       kThreadsPerBlock - 1);
    for (const Chain &chain : chains.values()) {
      int64_t own = blocksOf(chain);
      b.ifWithin(block, own, [&] {
        emitChain(chain, b.counter(b.scalar(block), 0, own - 1));
      });
      block = block - own;
    }
    gpu::ReturnOp::create(b);
    function->setAttr("weft.strategy", b.getStrArrayAttr(strategy));
    eraseDeadCode(function);
    return {function, blocks, tensors};
  }

private:
  struct Link {
    ir::FusionOp fusion;
    Part part;
  };
  using Chain = SmallVector<Link, 1>;

  static Values tensorsOf(ir::FusionOp fusion) {
    return llvm::to_vector_of<Value>(
        llvm::concat<Value>(fusion.getInputs(), fusion.getOutputs()));
  }

  static int64_t blocksOf(const Chain &chain) {
    return chain.size() == 1 ? chain.front().part.blocks : 1;
  }

  /// Only the threads of one block can wait for each other, so one block does
  /// all the work of a chain.
  void emitChain(const Chain &chain, const Affine &block) {
    if (chain.size() == 1)
      return emitPart(chain.front(), block);
    strategy.push_back("chain");
    for (const Link &link : chain) {
      if (&link != chain.begin())
        gpu::BarrierOp::create(b);
      b.loop(0, link.part.blocks,
             [&](const Affine &each) { emitPart(link, each); });
    }
  }

  void emitPart(const Link &link, const Affine &block) {
    strategy.push_back(link.part.strategy);
    Values buffers =
        llvm::map_to_vector(tensorsOf(link.fusion), [&](Value tensor) -> Value {
          return function.getArgument(llvm::find(tensors, tensor) -
                                      tensors.begin());
        });
    Elements elements(b, link.fusion, buffers);
    link.part.emit(
        {b, elements, block, thread, [&](Type element, int64_t size) {
           return sharedMemory(element, size);
         }});
  }

  /// Parts never run at once in a block, so they share these.
  Value sharedMemory(Type element, int64_t size) {
    auto space = gpu::AddressSpaceAttr::get(b.getContext(),
                                            gpu::AddressSpace::Workgroup);
    auto type =
        MemRefType::get(size, element, MemRefLayoutAttrInterface(), space);
    for (Value memory : function.getWorkgroupAttributions())
      if (memory.getType() == type)
        return memory;
    return function.addWorkgroupAttribution(type, b.getLoc());
  }

  KernelBuilder b;
  gpu::GPUFuncOp function;
  Values tensors;
  llvm::MapVector<Attribute, Chain> chains;
  Affine thread;
  SmallVector<StringRef> strategy;
};

} // namespace

Kernel emitKernel(ArrayRef<ir::FusionOp> fusions, gpu::GPUModuleOp module) {
  return KernelEmitter(fusions, module).emit();
}

} // namespace weft::codegen::cuda
