// RUN: weft-opt %s --weft-sink-transposes --weft-simplify | FileCheck %s

// CHECK-LABEL: func @layers_meet_with_channels_last(
//       CHECK:   weft.conv
//   CHECK-NOT:   weft.transpose
//       CHECK:   weft.broadcast {{.*}} to [2]
//   CHECK-NOT:   weft.transpose
//       CHECK:   weft.pad {{.*}} low [0, 1, 0] high [0, 2, 0]
//  CHECK-NEXT:   weft.conv
//  CHECK-NEXT:   weft.reduce sum {{.*}} over [1]
//  CHECK-NEXT:   return
func.func @layers_meet_with_channels_last(%x: tensor<2x6x4xf32>, %filter: tensor<1x4x4xf32>, %bias: tensor<4xf32>) -> tensor<2x4xf32> {
  %first = weft.conv %x, %filter <strides = [1], dilations = [1], low = [0], high = [0], groups = 1> : (tensor<2x6x4xf32>, tensor<1x4x4xf32>) -> tensor<2x6x4xf32>
  %turned = weft.transpose %first [0, 2, 1] : (tensor<2x6x4xf32>) -> tensor<2x4x6xf32>
  %biases = weft.broadcast %bias to [1] : (tensor<4xf32>) -> tensor<2x4x6xf32>
  %biased = weft.add %turned, %biases : tensor<2x4x6xf32>
  %padded = weft.pad %biased with 0.0 low [0, 0, 1] high [0, 0, 2] interior [0, 0, 0] : (tensor<2x4x6xf32>) -> tensor<2x4x9xf32>
  %back = weft.transpose %padded [0, 2, 1] : (tensor<2x4x9xf32>) -> tensor<2x9x4xf32>
  %second = weft.conv %back, %filter <strides = [1], dilations = [1], low = [0], high = [0], groups = 1> : (tensor<2x9x4xf32>, tensor<1x4x4xf32>) -> tensor<2x9x4xf32>
  %turned_again = weft.transpose %second [0, 2, 1] : (tensor<2x9x4xf32>) -> tensor<2x4x9xf32>
  %sums = weft.reduce sum %turned_again over [2] : (tensor<2x4x9xf32>) -> tensor<2x4xf32>
  return %sums : tensor<2x4xf32>
}

// CHECK-LABEL: func @other_transposes_stay(
//  CHECK-NEXT:   weft.transpose
//  CHECK-NEXT:   weft.exp
func.func @other_transposes_stay(%x: tensor<2x6x4xf32>) -> tensor<2x4x6xf32> {
  %turned = weft.transpose %x [0, 2, 1] : (tensor<2x6x4xf32>) -> tensor<2x4x6xf32>
  %y = weft.exp %turned : tensor<2x4x6xf32>
  return %y : tensor<2x4x6xf32>
}
