#pragma once

#include "codegen/Compiler.h"
#include "passes/Passes.h"
#include "weft/Error.h"

#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "mlir/IR/BuiltinOps.h"
#include "mlir/Pass/PassManager.h"

namespace weft::codegen {

/// A graph on its way through the passes, in a context of its own. MLIR reports
/// errors as diagnostics; they are thrown here, clear of its frames.
class Compilation {
public:
  explicit Compilation(const CompileRequest &request);
  Compilation(const Compilation &) = delete;

  mlir::func::FuncOp function() const { return graph; }

  // The stages of passes/Pipeline.cpp. Each runs once, in this order.
  void prepare(bool asWritten = false);
  void optimize(ir::Processor processor);
  void plan(ir::Processor processor);

  /// In place of those: only gives every value its shape.
  void specialize();

  /// In place of those: gives the function of each part, and leaves no
  /// `function`.
  llvm::SmallVector<mlir::func::FuncOp>
  partition(const ir::PlaceOpsOptions &devices, bool asynchronous);

  /// Throws the diagnostics so far, if `result` is a failure.
  void check(mlir::LogicalResult result, ErrorCode code) const;

private:
  void run(llvm::function_ref<void(mlir::OpPassManager &)> addPasses,
           ErrorCode blame);

  ir::SpecializeShapesOptions inputShapes() const;

  std::vector<ArrayType> inputs;
  ir::ReplicateOptions replica;
  std::string errors;
  mlir::MLIRContext context;
  mlir::OwningOpRef<mlir::ModuleOp> module;
  mlir::func::FuncOp graph;
};

/// An error's text, after its file and line. If its location has a name, that
/// is the function which the user called, and it stands in for the op.
std::string describe(const mlir::Diagnostic &diagnostic);

/// A verified op as text. It has source locations only if it is to check its
/// numerics, where they are a part of what it does.
std::string textOf(mlir::Operation *op);

/// For a graph that is to be parsed again, whose errors need their places.
std::string textWithLocations(mlir::Operation *op);

/// The name and type of an argument. For a variable, those of its contents.
Port portOf(mlir::BlockArgument argument);

} // namespace weft::codegen
