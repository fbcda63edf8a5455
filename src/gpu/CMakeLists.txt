rwheel_layer(gpu USES catalogue)
