func.func @main(%a: tensor<2xf64>, %b: tensor<2xf64>) -> tensor<f64> {
  %0 = stablehlo.dot_general %a, %b, contracting_dims = [0] x [0] : (tensor<2xf64>, tensor<2xf64>) -> tensor<f64>
  return %0 : tensor<f64>
}
