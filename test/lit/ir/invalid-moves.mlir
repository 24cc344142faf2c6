// Each case is named after the op and the number of the constraint that it breaks.
// RUN: weft-opt %s --split-input-file --verify-diagnostics

func.func @iota_1() {
  // expected-error @+1 {{has 0 sizes for i32[?] (1)}}
  %result = weft.iota : () -> tensor<?xi32>
  return
}

// -----

func.func @iota_past_the_limit() {
  // expected-error @+1 {{would give more than 2^44 elements}}
  %result = weft.iota : () -> tensor<4294967296x4294967296xi32>
  return
}

// -----

func.func @dim_1(%x: tensor<2x3xf32>) {
  // expected-error @+1 {{has axes [2], which are not rising axes of f32[2,3] (1)}}
  %result = weft.dim %x, 2 : (tensor<2x3xf32>) -> tensor<i64>
  return
}

// -----

func.func @broadcast_1(%x: tensor<f32>, %size: tensor<i64>) {
  // expected-error @+1 {{has 1 sizes for f32[4] (1)}}
  %result = weft.broadcast %x[%size] to [] : (tensor<f32>, tensor<i64>) -> tensor<4xf32>
  return
}

// -----

func.func @broadcast_2_order(%x: tensor<2x3xf32>) {
  // expected-error @+1 {{needs a rising axis of the result for each of f32[2,3] (2)}}
  %result = weft.broadcast %x to [1, 0] : (tensor<2x3xf32>) -> tensor<3x2xf32>
  return
}

// -----

func.func @broadcast_2_count(%x: tensor<2x3xf32>) {
  // expected-error @+1 {{needs a rising axis of the result for each of f32[2,3] (2)}}
  %result = weft.broadcast %x to [0] : (tensor<2x3xf32>) -> tensor<2x3xf32>
  return
}

// -----

func.func @broadcast_3(%x: tensor<2x3xf32>) {
  // expected-error @+1 {{cannot stretch f32[2,3] to f32[4,3] (3)}}
  %result = weft.broadcast %x to [0, 1] : (tensor<2x3xf32>) -> tensor<4x3xf32>
  return
}

// -----

func.func @reshape_1(%x: tensor<2x3xf32>) {
  // expected-error @+1 {{has 0 sizes for f32[?] (1)}}
  %result = weft.reshape %x : (tensor<2x3xf32>) -> tensor<?xf32>
  return
}

// -----

func.func @reshape_2(%x: tensor<2x3xf32>) {
  // expected-error @+1 {{cannot make f32[5] from the 6 elements of f32[2,3] (2)}}
  %result = weft.reshape %x : (tensor<2x3xf32>) -> tensor<5xf32>
  return
}

// -----

func.func @transpose_1(%x: tensor<2x3xf32>) {
  // expected-error @+1 {{has the order [1, 1], which does not name each axis of f32[2,3] once (1)}}
  %result = weft.transpose %x [1, 1] : (tensor<2x3xf32>) -> tensor<3x3xf32>
  return
}

// -----

func.func @reverse_1(%x: tensor<2x3xf32>) {
  // expected-error @+1 {{has axes [0, 0], which are not rising axes of f32[2,3] (1)}}
  %result = weft.reverse %x along [0, 0] : (tensor<2x3xf32>) -> tensor<2x3xf32>
  return
}

// -----

func.func @slice_1(%x: tensor<2x3xf32>) {
  // expected-error @+1 {{needs one range for each axis of f32[2,3] (1)}}
  %result = weft.slice %x from [0] to [1] by [1] : (tensor<2x3xf32>) -> tensor<1x3xf32>
  return
}

// -----

func.func @slice_2(%x: tensor<4xf32>) {
  // expected-error @+1 {{has the steps [0], which must be from 1 to 2^44 (2)}}
  %result = weft.slice %x from [0] to [4] by [0] : (tensor<4xf32>) -> tensor<4xf32>
  return
}

// -----

func.func @unfold_1(%x: tensor<4xf32>) {
  // expected-error @+1 {{has axes [1], which are not rising axes of f32[4] (1)}}
  %result = weft.unfold %x <axes = [1], sizes = [2], strides = [1], dilations = [1]> : (tensor<4xf32>) -> tensor<3x2xf32>
  return
}

// -----

func.func @unfold_2_stride(%x: tensor<4xf32>) {
  // expected-error @+1 {{needs a positive size, stride and dilation for each axis (2)}}
  %result = weft.unfold %x <axes = [0], sizes = [2], strides = [0], dilations = [1]> : (tensor<4xf32>) -> tensor<3x2xf32>
  return
}

// -----

func.func @unfold_2_count(%x: tensor<4xf32>) {
  // expected-error @+1 {{needs a positive size, stride and dilation for each axis (2)}}
  %result = weft.unfold %x <axes = [0], sizes = [2], strides = [1], dilations = []> : (tensor<4xf32>) -> tensor<3x2xf32>
  return
}

// -----

func.func @fold_1(%taps: tensor<3x2xf32>) {
  // expected-error @+1 {{has axes [1], which are not rising axes of f32[4] (1)}}
  %result = weft.fold %taps <axes = [1], sizes = [2], strides = [1], dilations = [1]> : (tensor<3x2xf32>) -> tensor<4xf32>
  return
}

// -----

func.func @fold_2(%taps: tensor<3x2xf32>) {
  // expected-error @+1 {{needs a positive size, stride and dilation for each axis (2)}}
  %result = weft.fold %taps <axes = [0], sizes = [0], strides = [1], dilations = [1]> : (tensor<3x2xf32>) -> tensor<4xf32>
  return
}

// -----

func.func @fold_3(%taps: tensor<3x2xf32>) {
  // expected-error @+1 {{needs an input of f32[4,2], with known sizes (3)}}
  %result = weft.fold %taps <axes = [0], sizes = [2], strides = [1], dilations = [1]> : (tensor<3x2xf32>) -> tensor<5xf32>
  return
}

// -----

func.func @pad_1(%x: tensor<4xf32>) {
  // expected-error @+1 {{needs amounts for each axis of f32[4] (1)}}
  %result = weft.pad %x with 0.0 low [1] high [1] interior [] : (tensor<4xf32>) -> tensor<6xf32>
  return
}

// -----

func.func @pad_2(%x: tensor<4xf32>) {
  // expected-error @+1 {{needs amounts from 0 to 2^44 (2)}}
  %result = weft.pad %x with 0.0 low [-1] high [0] interior [0] : (tensor<4xf32>) -> tensor<3xf32>
  return
}

// -----

func.func @concat_1_no_input() {
  // expected-error @+1 {{needs an input (1)}}
  %result = weft.concat along 0 : () -> tensor<0xf32>
  return
}

// -----

func.func @concat_1_no_axis(%x: tensor<f32>) {
  // expected-error @+1 {{has axes [0], which are not rising axes of f32[] (1)}}
  %result = weft.concat %x, %x along 0 : (tensor<f32>, tensor<f32>) -> tensor<2xf32>
  return
}

// -----

func.func @concat_2_sizes(%x: tensor<2x3xf32>, %y: tensor<2x4xf32>) {
  // expected-error @+1 {{cannot join f32[2,3] and f32[2,4] along axis 0 (2)}}
  %result = weft.concat %x, %y along 0 : (tensor<2x3xf32>, tensor<2x4xf32>) -> tensor<4x3xf32>
  return
}

// -----

func.func @concat_2_ranks(%x: tensor<2x3xf32>, %y: tensor<2xf32>) {
  // expected-error @+1 {{cannot join f32[2,3] and f32[2] along axis 0 (2)}}
  %result = weft.concat %x, %y along 0 : (tensor<2x3xf32>, tensor<2xf32>) -> tensor<4x3xf32>
  return
}

// -----

func.func @concat_2_types(%x: tensor<2xf32>, %y: tensor<2xi32>) {
  // expected-error @+1 {{cannot join f32[2] and i32[2] along axis 0 (2)}}
  %result = weft.concat %x, %y along 0 : (tensor<2xf32>, tensor<2xi32>) -> tensor<4xf32>
  return
}

// -----

func.func @gather_1(%x: tensor<f32>, %at: tensor<3xi32>) -> tensor<3xf32> {
  // expected-error @+1 {{not rising axes of f32[] (1)}}
  %y = weft.gather %x at %at : (tensor<f32>, tensor<3xi32>) -> tensor<3xf32>
  return %y : tensor<3xf32>
}

// -----

func.func @scatter_1(%rows: tensor<4xi32>, %at: tensor<4xi32>) -> tensor<?xi32> {
  // expected-error @+1 {{has 0 sizes for i32[?] (1)}}
  %y = weft.scatter max %rows at %at : (tensor<4xi32>, tensor<4xi32>) -> tensor<?xi32>
  return %y : tensor<?xi32>
}

// -----

func.func @scatter_2(%rows: tensor<4x2xf32>, %at: tensor<3xi32>) -> tensor<5x2xf32> {
  // expected-error @+1 {{needs rows of f32[3,2] (2)}}
  %y = weft.scatter sum %rows at %at : (tensor<4x2xf32>, tensor<3xi32>) -> tensor<5x2xf32>
  return %y : tensor<5x2xf32>
}
