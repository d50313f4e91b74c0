tenon_layer(driver tenon_codegen)
