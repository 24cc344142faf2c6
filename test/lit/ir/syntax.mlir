// Every op prints as it is written, and survives the generic form and bytecode.
// RUN: weft-opt %s | FileCheck %s
// RUN: weft-opt %s --mlir-print-op-generic | weft-opt | FileCheck %s
// RUN: weft-opt %s --emit-bytecode | weft-opt | FileCheck %s

// CHECK-LABEL: func @unary(
func.func @unary(%x: tensor<4xf32>) {
  // CHECK: weft.neg {{.+}} : tensor<4xf32>
  %neg = weft.neg %x : tensor<4xf32>
  // CHECK: weft.abs {{.+}} : tensor<4xf32>
  %abs = weft.abs %x : tensor<4xf32>
  // CHECK: weft.sqrt {{.+}} : tensor<4xf32>
  %sqrt = weft.sqrt %x : tensor<4xf32>
  // CHECK: weft.exp {{.+}} : tensor<4xf32>
  %exp = weft.exp %x : tensor<4xf32>
  // CHECK: weft.expm1 {{.+}} : tensor<4xf32>
  %expm1 = weft.expm1 %x : tensor<4xf32>
  // CHECK: weft.log {{.+}} : tensor<4xf32>
  %log = weft.log %x : tensor<4xf32>
  // CHECK: weft.log1p {{.+}} : tensor<4xf32>
  %log1p = weft.log1p %x : tensor<4xf32>
  // CHECK: weft.sin {{.+}} : tensor<4xf32>
  %sin = weft.sin %x : tensor<4xf32>
  // CHECK: weft.cos {{.+}} : tensor<4xf32>
  %cos = weft.cos %x : tensor<4xf32>
  // CHECK: weft.tanh {{.+}} : tensor<4xf32>
  %tanh = weft.tanh %x : tensor<4xf32>
  // CHECK: weft.erf {{.+}} : tensor<4xf32>
  %erf = weft.erf %x : tensor<4xf32>
  // CHECK: weft.floor {{.+}} : tensor<4xf32>
  %floor = weft.floor %x : tensor<4xf32>
  // CHECK: weft.round {{.+}} : tensor<4xf32>
  %round = weft.round %x : tensor<4xf32>
  return
}

// CHECK-LABEL: func @binary(
func.func @binary(%x: tensor<4xf32>, %flags: tensor<4xi1>, %key: tensor<4xui64>) {
  // CHECK: weft.add {{.+}} : tensor<4xf32>
  %add = weft.add %x, %x : tensor<4xf32>
  // CHECK: weft.sub {{.+}} : tensor<4xf32>
  %sub = weft.sub %x, %x : tensor<4xf32>
  // CHECK: weft.mul {{.+}} : tensor<4xf32>
  %mul = weft.mul %x, %x : tensor<4xf32>
  // CHECK: weft.div {{.+}} : tensor<4xf32>
  %div = weft.div %x, %x : tensor<4xf32>
  // CHECK: weft.rem {{.+}} : tensor<4xf32>
  %rem = weft.rem %x, %x : tensor<4xf32>
  // CHECK: weft.pow {{.+}} : tensor<4xf32>
  %pow = weft.pow %x, %x : tensor<4xf32>
  // CHECK: weft.atan2 {{.+}} : tensor<4xf32>
  %angle = weft.atan2 %x, %x : tensor<4xf32>
  // CHECK: weft.max {{.+}} : tensor<4xf32>
  %max = weft.max %x, %x : tensor<4xf32>
  // CHECK: weft.min {{.+}} : tensor<4xf32>
  %min = weft.min %x, %x : tensor<4xf32>
  // CHECK: weft.and {{.+}} : tensor<4xi1>
  %and = weft.and %flags, %flags : tensor<4xi1>
  // CHECK: weft.or {{.+}} : tensor<4xi1>
  %or = weft.or %flags, %flags : tensor<4xi1>
  // CHECK: weft.xor {{.+}} : tensor<4xi1>
  %xor = weft.xor %flags, %flags : tensor<4xi1>
  // CHECK: weft.random_bits {{.+}} : tensor<4xui64>
  %bits = weft.random_bits %key, %key : tensor<4xui64>
  return
}

// CHECK-LABEL: func @mixed_types(
func.func @mixed_types(%x: tensor<4xf32>, %open: tensor<?xf32>) {
  // CHECK: weft.add {{.+}} : (tensor<?xf32>, tensor<4xf32>) -> tensor<4xf32>
  %sum = weft.add %open, %x : (tensor<?xf32>, tensor<4xf32>) -> tensor<4xf32>
  // CHECK: weft.compare lt {{.+}} : (tensor<4xf32>, tensor<4xf32>) -> tensor<4xi1>
  %less = weft.compare lt %x, %sum : (tensor<4xf32>, tensor<4xf32>) -> tensor<4xi1>
  // CHECK: weft.select {{.+}} : (tensor<4xi1>, tensor<4xf32>, tensor<4xf32>) -> tensor<4xf32>
  %chosen = weft.select %less, %x, %sum : (tensor<4xi1>, tensor<4xf32>, tensor<4xf32>) -> tensor<4xf32>
  // CHECK: weft.convert {{.+}} : (tensor<4xf32>) -> tensor<4xui8>
  %bytes = weft.convert %x : (tensor<4xf32>) -> tensor<4xui8>
  return
}

// CHECK-LABEL: func @sources(
func.func @sources(%x: tensor<?x3xbf16>) {
  // CHECK: weft.constant dense<[2, 3, 5]> : tensor<3xi32>
  %primes = weft.constant dense<[2, 3, 5]> : tensor<3xi32>
  // CHECK: weft.dim {{.+}}, 0 : (tensor<?x3xbf16>) -> tensor<i64>
  %rows = weft.dim %x, 0 : (tensor<?x3xbf16>) -> tensor<i64>
  // CHECK: weft.iota : () -> tensor<2x3xi32>
  %fixed = weft.iota : () -> tensor<2x3xi32>
  // CHECK: weft.iota[{{.+}}] : (tensor<i64>) -> tensor<?xi32>
  %open = weft.iota[%rows] : (tensor<i64>) -> tensor<?xi32>
  return
}

// CHECK-LABEL: func @moves(
func.func @moves(%x: tensor<2x3xf32>, %size: tensor<i64>) {
  // CHECK: weft.broadcast {{.+}} to [0, 2] : (tensor<2x3xf32>) -> tensor<2x5x3xf32>
  %tiled = weft.broadcast %x to [0, 2] : (tensor<2x3xf32>) -> tensor<2x5x3xf32>
  // CHECK: weft.broadcast {{.+}}[{{.+}}] to [1, 2] : (tensor<2x3xf32>, tensor<i64>) -> tensor<?x2x3xf32>
  %batch = weft.broadcast %x[%size] to [1, 2] : (tensor<2x3xf32>, tensor<i64>) -> tensor<?x2x3xf32>
  // CHECK: weft.reshape {{.+}} : (tensor<2x3xf32>) -> tensor<6xf32>
  %flat = weft.reshape %x : (tensor<2x3xf32>) -> tensor<6xf32>
  // CHECK: weft.reshape {{.+}}[{{.+}}] : (tensor<2x3xf32>, tensor<i64>) -> tensor<?x2xf32>
  %pairs = weft.reshape %x[%size] : (tensor<2x3xf32>, tensor<i64>) -> tensor<?x2xf32>
  // CHECK: weft.transpose {{.+}} [1, 0] : (tensor<2x3xf32>) -> tensor<3x2xf32>
  %turned = weft.transpose %x [1, 0] : (tensor<2x3xf32>) -> tensor<3x2xf32>
  // CHECK: weft.reverse {{.+}} along [1] : (tensor<2x3xf32>) -> tensor<2x3xf32>
  %mirrored = weft.reverse %x along [1] : (tensor<2x3xf32>) -> tensor<2x3xf32>
  // CHECK: weft.slice {{.+}} from [-1, 0] to [9, 3] by [1, 2] : (tensor<2x3xf32>) -> tensor<1x2xf32>
  %corners = weft.slice %x from [-1, 0] to [9, 3] by [1, 2] : (tensor<2x3xf32>) -> tensor<1x2xf32>
  // CHECK: weft.pad {{.+}} with 5.000000e-01 low [1, 0] high [0, 2] interior [0, 1] : (tensor<2x3xf32>) -> tensor<3x7xf32>
  %padded = weft.pad %x with 5.000000e-01 low [1, 0] high [0, 2] interior [0, 1] : (tensor<2x3xf32>) -> tensor<3x7xf32>
  // CHECK: weft.concat {{.+}} along 1 : (tensor<2x3xf32>, tensor<2x3xf32>) -> tensor<2x6xf32>
  %joined = weft.concat %x, %x along 1 : (tensor<2x3xf32>, tensor<2x3xf32>) -> tensor<2x6xf32>
  return
}

// CHECK-LABEL: func @rows(
func.func @rows(%table: tensor<5x2xf32>, %at: tensor<3xi32>) {
  // CHECK: weft.gather %{{.+}} at %{{.+}} : (tensor<5x2xf32>, tensor<3xi32>) -> tensor<3x2xf32>
  %rows = weft.gather %table at %at : (tensor<5x2xf32>, tensor<3xi32>) -> tensor<3x2xf32>
  // CHECK: weft.scatter sum %{{.+}} at %{{.+}} : (tensor<3x2xf32>, tensor<3xi32>) -> tensor<5x2xf32>
  %sums = weft.scatter sum %rows at %at : (tensor<3x2xf32>, tensor<3xi32>) -> tensor<5x2xf32>
  return
}

// CHECK-LABEL: func @windows(
func.func @windows(%x: tensor<10x2xf32>) {
  // CHECK: weft.unfold {{.+}} <axes = [0], sizes = [3], strides = [2], dilations = [2]> : (tensor<10x2xf32>) -> tensor<3x2x3xf32>
  %taps = weft.unfold %x <axes = [0], sizes = [3], strides = [2], dilations = [2]> : (tensor<10x2xf32>) -> tensor<3x2x3xf32>
  // CHECK: weft.fold {{.+}} <axes = [0], sizes = [3], strides = [2], dilations = [2]> : (tensor<3x2x3xf32>) -> tensor<10x2xf32>
  %back = weft.fold %taps <axes = [0], sizes = [3], strides = [2], dilations = [2]> : (tensor<3x2x3xf32>) -> tensor<10x2xf32>
  return
}

// CHECK-LABEL: func @reductions(
func.func @reductions(%x: tensor<2x3xf32>, %y: tensor<2x3x5xf32>) {
  // CHECK: weft.reduce prod {{.+}} over [1] : (tensor<2x3xf32>) -> tensor<2xf32>
  %rows = weft.reduce prod %x over [1] : (tensor<2x3xf32>) -> tensor<2xf32>
  // CHECK: weft.arg_reduce min {{.+}} over [0, 1] : (tensor<2x3xf32>) -> tensor<i32>
  %where = weft.arg_reduce min %x over [0, 1] : (tensor<2x3xf32>) -> tensor<i32>
  // CHECK: weft.dot {{.+}} batch [0] x [0] contract [1] x [1] : (tensor<2x3xf32>, tensor<2x3x5xf32>) -> tensor<2x5xf32>
  %dot = weft.dot %x, %y batch [0] x [0] contract [1] x [1] : (tensor<2x3xf32>, tensor<2x3x5xf32>) -> tensor<2x5xf32>
  return
}

// CHECK-LABEL: func @convolutions(
func.func @convolutions(%x: tensor<1x6x4xf32>, %filter: tensor<3x2x8xf32>) {
  // CHECK: weft.conv {{.+}} <strides = [2], dilations = [1], low = [0], high = [1], groups = 2> : (tensor<1x6x4xf32>, tensor<3x2x8xf32>) -> tensor<1x3x8xf32>
  %y = weft.conv %x, %filter <strides = [2], dilations = [1], low = [0], high = [1], groups = 2> : (tensor<1x6x4xf32>, tensor<3x2x8xf32>) -> tensor<1x3x8xf32>
  // CHECK: weft.conv_input_grad {{.+}} <strides = [2], dilations = [1], low = [0], high = [1], groups = 2> : (tensor<1x3x8xf32>, tensor<3x2x8xf32>) -> tensor<1x6x4xf32>
  %dx = weft.conv_input_grad %y, %filter <strides = [2], dilations = [1], low = [0], high = [1], groups = 2> : (tensor<1x3x8xf32>, tensor<3x2x8xf32>) -> tensor<1x6x4xf32>
  // CHECK: weft.conv_filter_grad {{.+}} <strides = [2], dilations = [1], low = [0], high = [1], groups = 2> : (tensor<1x6x4xf32>, tensor<1x3x8xf32>) -> tensor<3x2x8xf32>
  %dfilter = weft.conv_filter_grad %x, %y <strides = [2], dilations = [1], low = [0], high = [1], groups = 2> : (tensor<1x6x4xf32>, tensor<1x3x8xf32>) -> tensor<3x2x8xf32>
  return
}

// CHECK-LABEL: func @composites(
func.func @composites(%x: tensor<4xf32>, %valid: tensor<4xi1>) {
  // CHECK: weft.sigmoid {{.+}} : tensor<4xf32>
  %sigmoid = weft.sigmoid %x : tensor<4xf32>
  // CHECK: weft.softplus {{.+}} : tensor<4xf32>
  %softplus = weft.softplus %x : tensor<4xf32>
  // CHECK: weft.stop_gradient {{.+}} : tensor<4xf32>
  %stop_gradient = weft.stop_gradient %x : tensor<4xf32>
  // CHECK: weft.softmax {{.+}} along 0 : tensor<4xf32>
  %softmax = weft.softmax %x along 0 : tensor<4xf32>
  // CHECK: weft.log_softmax {{.+}} along 0 : tensor<4xf32>
  %log_softmax = weft.log_softmax %x along 0 : tensor<4xf32>
  // CHECK: weft.first_max {{.+}} over [0] : (tensor<4xf32>) -> tensor<f32>
  %peak = weft.first_max %x over [0] : (tensor<4xf32>) -> tensor<f32>
  // CHECK: weft.require {{.+}}, "{} is bad" : (tensor<4xf32>, tensor<4xi1>) -> tensor<4xf32>
  %checked = weft.require %x, %valid, "{} is bad" : (tensor<4xf32>, tensor<4xi1>) -> tensor<4xf32>
  // CHECK: weft.gradient {{.+}} by {{.+}} : (tensor<f32>, tensor<4xf32>) -> tensor<4xf32>
  %dx = weft.gradient %peak by %x : (tensor<f32>, tensor<4xf32>) -> tensor<4xf32>
  return
}

// CHECK-LABEL: func @effects(
func.func @effects(%weights: !weft.variable<tensor<4xf32>>, %holds: tensor<i1>, %label: tensor<i32>) {
  // CHECK: weft.read {{.+}} : <tensor<4xf32>>
  %old = weft.read %weights : <tensor<4xf32>>
  // CHECK: weft.assign {{.+}} : <tensor<4xf32>>, tensor<4xf32>
  weft.assign %weights, %old : <tensor<4xf32>>, tensor<4xf32>
  // CHECK: weft.assert {{.+}}, "{} is bad" : tensor<i1>, tensor<i32>
  weft.assert %holds, %label, "{} is bad" : tensor<i1>, tensor<i32>
  return
}

// CHECK-LABEL: func @exchanges(
func.func @exchanges(%x: tensor<4xf32>) {
  // CHECK: weft.all_reduce sum %{{.+}} on <0 of 2> : tensor<4xf32>
  %sum = weft.all_reduce sum %x on <0 of 2> : tensor<4xf32>
  // CHECK: weft.collective_broadcast %{{.+}} from 1 on <0 of 2> : tensor<4xf32>
  %theirs = weft.collective_broadcast %x from 1 on <0 of 2> : tensor<4xf32>
  // CHECK: weft.all_gather %{{.+}} on <0 of 2> : (tensor<4xf32>) -> tensor<8xf32>
  %all = weft.all_gather %x on <0 of 2> : (tensor<4xf32>) -> tensor<8xf32>
  // CHECK: weft.reduce_scatter %{{.+}} on <0 of 2> : (tensor<4xf32>) -> tensor<2xf32>
  %part = weft.reduce_scatter %x on <0 of 2> : (tensor<4xf32>) -> tensor<2xf32>
  // CHECK: weft.barrier %{{.+}} on <0 of 2> : tensor<4xf32>
  %later = weft.barrier %x on <0 of 2> : tensor<4xf32>
  // CHECK: weft.send %{{.+}} as 0 : tensor<4xf32>
  weft.send %x as 0 : tensor<4xf32>
  // CHECK: weft.receive 1 : tensor<4xf32>
  %answer = weft.receive 1 : tensor<4xf32>
  return
}

// CHECK-LABEL: func @for_a_cpu(
func.func @for_a_cpu(%x: tensor<6xf32>) {
  // CHECK: weft.mix %{{.+}} along [0] {matrix = dense<1.000000e+00> : tensor<2x6xf64>} : (tensor<6xf32>) -> tensor<2xf32>
  %mixed = weft.mix %x along [0] {matrix = dense<1.0> : tensor<2x6xf64>} : (tensor<6xf32>) -> tensor<2xf32>
  // CHECK: weft.map 2(%{{.+}}) inputs 1 : (tensor<6xf32>) -> tensor<6xf32> {
  %same = weft.map 2(%x) inputs 1 : (tensor<6xf32>) -> tensor<6xf32> {
  ^bb0(%tile: tensor<3xf32>):
    weft.yield %tile : tensor<3xf32>
  }
  return
}

// CHECK-LABEL: func @kernels(
func.func @kernels(%x: tensor<4xf32>) {
  // CHECK: weft.fusion loop({{.+}}) {weft.buffers = [#weft.buffer<arena 64>]} : (tensor<4xf32>) -> tensor<4xf32> {
  %y = weft.fusion loop(%x) {weft.buffers = [#weft.buffer<arena 64>]} : (tensor<4xf32>) -> tensor<4xf32> {
  ^bb0(%in: tensor<4xf32>):
    // CHECK: weft.yield {{.+}} : tensor<4xf32>
    weft.yield %in : tensor<4xf32>
  }
  return
}

// CHECK-LABEL: func @control(
//       CHECK:   weft.cond %{{.+}}(%{{.+}}) : (tensor<i1>, tensor<3xf32>) -> tensor<3xf32> {
//       CHECK:   } else {
//       CHECK:   weft.while(%{{.+}}, %{{.+}}) : (tensor<i1>, tensor<3xf32>) -> tensor<i1> {
//       CHECK:   weft.scan -1 by -1(%{{.+}}, %{{.+}}) carries 1 inputs 1 :
func.func @control(%flag: tensor<i1>, %x: tensor<3xf32>, %rows: tensor<?x3xf32>) {
  %either = weft.cond %flag(%x) : (tensor<i1>, tensor<3xf32>) -> tensor<3xf32> {
  ^bb0(%in: tensor<3xf32>):
    weft.yield %in : tensor<3xf32>
  } else {
  ^bb0(%in: tensor<3xf32>):
    %negated = weft.neg %in : tensor<3xf32>
    weft.yield %negated : tensor<3xf32>
  }
  %last = weft.while(%flag, %x) : (tensor<i1>, tensor<3xf32>) -> tensor<i1> {
  ^bb0(%goesOn: tensor<i1>, %in: tensor<3xf32>):
    %stop = weft.constant dense<false> : tensor<i1>
    weft.yield %stop : tensor<i1>
  }
  %total, %sums = weft.scan -1 by -1 (%x, %rows) carries 1 inputs 1
      : (tensor<3xf32>, tensor<?x3xf32>) -> (tensor<3xf32>, tensor<?x3xf32>) {
  ^bb0(%sum: tensor<3xf32>, %row: tensor<3xf32>):
    %next = weft.add %sum, %row : tensor<3xf32>
    weft.yield %next, %next : tensor<3xf32>, tensor<3xf32>
  }
  return
}

// CHECK-LABEL: func @rules_of_their_own(
//       CHECK:   weft.again %{{.+}} : tensor<3xf32>
//       CHECK:   weft.replica_mean %{{.+}} along 0 : tensor<3xf32>
//       CHECK:   weft.custom_gradient %{{.+}} from %{{.+}} gives %{{.+}} the %{{.+}} :
func.func @rules_of_their_own(%x: tensor<3xf32>) {
  %same = weft.again %x : tensor<3xf32>
  %mean = weft.replica_mean %same along 0 : tensor<3xf32>
  %seed = weft.stop_gradient %mean : tensor<3xf32>
  %y = weft.custom_gradient %mean from %seed gives %x the %seed
      : (tensor<3xf32>, tensor<3xf32>, tensor<3xf32>, tensor<3xf32>) -> tensor<3xf32>
  return
}
