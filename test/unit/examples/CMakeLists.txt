# Each example checks its own result.
add_test(NAME linear_regression COMMAND linear_regression)
add_test(NAME fashion_cnn COMMAND fashion_cnn --quick)

weft_add_unit_tests(many_models_tests
  SOURCES ManyModelsTest.cpp ../soak/Usage.cpp
  LIBRARIES weft)
